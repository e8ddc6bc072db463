// The buttons that change something: drain, cancel and enable scheduling.

import * as api from "./api.js";
import { closeButton, isBusy, openDialog, setBusy, tell } from "./dialog.js";
import { h, update } from "./dom.js";
import { openDrain } from "./drain.js";
import { words } from "./language.js";
import { refusal } from "./parts.js";
import { whyNot } from "./rights.js";
import { store } from "./store.js";

// Drain and Cancel share a key, so that the focus stays as one turns into the other. Each opens
// a dialog first. Enable scheduling acts at once, so it never takes another button's place.

export function drainButton(node) {
  return button("drain", words.drain, whyNot("create", node.name), () => openDrain(node.name));
}

export function cancelButton(drainage) {
  const why = whyNot("patch", drainage.node) || (drainage.cancelAsked && words.alreadyAsked);
  return button("drain", words.cancel, why, () => confirmCancel(drainage));
}

export function uncordonButton(node) {
  const owner = store.drainages.get(node.uncordonThrough);
  const why =
    whyNot("patch", node.name) ||
    (owner ? owner.uncordonAsked && words.alreadyAsked : words.notOurCordon(node.name));
  const act = () =>
    api.uncordon(owner).catch((error) => tell(words.uncordon, refusal(error.message)));
  return button("uncordon", words.uncordon, why, act);
}

/** A disabled one gives its reason on hover, and also when pressed, for those with no mouse. */
function button(key, label, why, act) {
  const onclick = why ? () => tell(label, h("p", {}, why)) : act;
  const attributes = { "data-key": key, "aria-disabled": why && "true", title: why, onclick };
  return h("button", attributes, label);
}

function confirmCancel(drainage) {
  const outcome = h("div");
  const confirm = h("button.primary", { onclick: cancel }, words.confirmCancel);
  const body = h("div.body", {}, words.cancelEffects.map((line) => h("p", {}, line)), outcome);
  const title = words.cancelTitle(drainage.node);
  const dialog = openDialog("small", title, body, closeButton(words.keepDraining), confirm);

  async function cancel() {
    if (isBusy(confirm)) return;
    setBusy(confirm, true);
    try {
      await api.cancel(drainage);
      dialog.close();
    } catch (error) {
      update(outcome, refusal(error.message));
      setBusy(confirm, false);
    }
  }
}
