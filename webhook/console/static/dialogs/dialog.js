// Modal dialogs. The browser traps the focus, closes on Escape and gives the focus back.

import { h } from "../parts/dom.js";
import { subscribe } from "../store.js";
import { words } from "../text/language.js";

/** `kind` is a class. It leaves the page on closing, with no `returnValue` by Escape or Back. */
export function openDialog(kind, title, body, ...buttons) {
  const head = h("h2", {}, title);
  const dialog = h(`dialog.${kind}`, { "aria-label": title }, head, body, h("footer", {}, buttons));
  dialog.addEventListener("close", () => {
    dialog.remove();
    matchHistory();
  });
  document.body.append(dialog);
  dialog.showModal();
  matchHistory();
  return dialog;
}

/** Calls `render` now, and after each change in the cluster for as long as the dialog is open. */
export function keepLive(dialog, render) {
  dialog.addEventListener("close", subscribe(render));
}

export function closeButton(label, autofocus = true) {
  const onclick = (event) => event.target.closest("dialog").close("dismissed");
  return h("button", { type: "button", autofocus, onclick }, label);
}

export function tell(title, content) {
  openDialog("small", title, h("div.body", {}, content), closeButton(words.close));
}

// Each open dialog has an entry in the browser's history, so that Back closes it.

const openDialogs = () => [...document.querySelectorAll("dialog[open]")];
const entries = () => history.state?.dialogs ?? 0;
let goingBack = false;

function matchHistory() {
  if (goingBack) return;
  const open = openDialogs().length;
  while (entries() < open) history.pushState({ dialogs: entries() + 1 }, "");
  goingBack = entries() > open;
  if (goingBack) history.go(open - entries());
}

addEventListener("popstate", () => {
  if (!goingBack) for (const dialog of openDialogs().slice(entries()).reverse()) dialog.close();
  goingBack = false;
  matchHistory();
});
matchHistory(); // a reload closes every dialog
