// The drain dialog: the options, and beside them the plan for exactly those options.

import * as api from "./api.js";
import { closeButton, isBusy, openDialog, setBusy } from "./dialog.js";
import { h, update } from "./dom.js";
import { optionsForm } from "./form.js";
import { words } from "./language.js";
import { refusal } from "./parts.js";
import { planView } from "./plan.js";

export function openDrain(nodeName) {
  const form = optionsForm({ onEdit, onRead: showPlan });
  const preview = h("div", {}, h("p.muted", { role: "status" }, words.planning));
  const outcome = h("div");
  const confirm = h("button.primary", { "aria-disabled": "true", onclick: submit }, words.confirmDrain);
  const aside = { "aria-label": words.plan, tabindex: 0 };
  const plan = h("section", aside, h("h3", {}, words.plan), preview);
  const buttons = [outcome, closeButton(words.dismiss, false), confirm];
  const body = h("div.body", {}, form.element, plan);
  const dialog = openDialog("drain", words.drainTitle(nodeName), body, buttons);

  let wanted;
  let sending = false;

  function onEdit() {
    wanted = null;
    setPlanning(true);
  }

  async function showPlan(options) {
    const spec = (wanted = options && { nodeName, ...options });
    update(outcome);
    if (!spec) return;
    const answer = await api.plan(spec).catch((error) => ({ refusal: error.message }));
    if (spec !== wanted) return; // the options have changed since
    update(preview, answer.refusal ? refusal(answer.refusal) : planView(answer.plan, form.apply));
    setPlanning(false);
  }

  /** Nobody confirms one set of options while looking at the plan for another. */
  function setPlanning(planning) {
    plan.setAttribute("aria-busy", planning);
    setBusy(confirm, planning);
  }

  async function submit() {
    if (sending || isBusy(confirm)) return;
    sending = true;
    update(outcome);
    try {
      await api.drain(wanted);
      dialog.close();
    } catch (error) {
      update(outcome, refusal(error.message));
      sending = false;
    }
  }
}
