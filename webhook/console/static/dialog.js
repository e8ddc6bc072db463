// Modal dialogs. The browser traps the focus, closes on Escape and gives the focus back.

import { h } from "./dom.js";
import { words } from "./language.js";

/** `kind` is a class. The dialog leaves the page when it closes. */
export function openDialog(kind, title, body, ...buttons) {
  const head = h("h2", {}, title);
  const dialog = h(`dialog.${kind}`, { "aria-label": title }, head, body, h("footer", {}, buttons));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeButton(label, autofocus = true) {
  const onclick = (event) => event.target.closest("dialog").close();
  return h("button", { type: "button", autofocus, onclick }, label);
}

export function tell(title, content) {
  openDialog("small", title, h("div.body", {}, content), closeButton(words.close));
}

/** Unlike `disabled`, this leaves a button in the tab order and lets it keep the focus. */
export const setBusy = (button, busy) => button.setAttribute("aria-disabled", busy);
export const isBusy = (button) => button.getAttribute("aria-disabled") === "true";
