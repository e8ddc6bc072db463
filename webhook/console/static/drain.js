// The drain dialog: the options, and beside them the plan for exactly those options.

import * as api from "./api.js";
import { closeButton, isBusy, openDialog, setBusy } from "./dialog.js";
import { h, update } from "./dom.js";
import { fields, readSpec, setField } from "./fields.js";
import { words } from "./language.js";
import { refusal } from "./parts.js";
import { planView } from "./plan.js";

// Long enough that a word being typed asks for one plan, not one for each letter.
const TYPING_MILLISECONDS = 200;

export function openDrain(nodeName) {
  const form = h("form", { id: "drain", oninput: replan, onsubmit: submit }, fields());
  const preview = h("div", {}, h("p.muted", { role: "status" }, words.planning));
  const outcome = h("div");
  const confirm = h("button.primary", { form: form.id }, words.confirmDrain);
  const aside = { "aria-label": words.plan, tabindex: 0 };
  const plan = h("section", aside, h("h3", {}, words.plan), preview);
  const buttons = [outcome, closeButton(words.dismiss, false), confirm];
  const body = h("div.body", {}, form, plan);
  const dialog = openDialog("drain", words.drainTitle(nodeName), body, buttons);
  // The browser cannot point at a bad value that is folded away.
  const unfold = (event) => event.target.closest("details")?.setAttribute("open", "");
  form.addEventListener("invalid", unfold, true);
  // The Enter that opened the dialog, if it is held down, must not go on to start the drain.
  form.onkeydown = (event) => !(event.key === "Enter" && event.repeat);

  let wanted, timer;
  let sending = false;
  replan();

  function replan() {
    const { reason, timeout, ...options } = readSpec(form); // these two change no plan
    const spec = { nodeName, ...options };
    if (JSON.stringify(spec) === JSON.stringify(wanted)) return;
    clearTimeout(timer);
    timer = setTimeout(showPlan, wanted ? TYPING_MILLISECONDS : 0, spec);
    wanted = spec;
    update(outcome);
    setPlanning(true);
  }

  async function showPlan(spec) {
    const answer = await api.plan(spec).catch((error) => ({ refusal: error.message }));
    if (spec !== wanted) return; // the options have changed since
    const apply = (name, value) => setField(form, name, value);
    update(preview, answer.refusal ? refusal(answer.refusal) : planView(answer.plan, apply));
    setPlanning(false);
  }

  /** Nobody confirms one set of options while looking at the plan for another. */
  function setPlanning(planning) {
    plan.setAttribute("aria-busy", planning);
    setBusy(confirm, planning);
  }

  async function submit(event) {
    event.preventDefault();
    if (sending || isBusy(confirm)) return;
    sending = true;
    update(outcome);
    try {
      await api.drain({ nodeName, ...readSpec(form) });
      dialog.close();
    } catch (error) {
      update(outcome, refusal(error.message));
      sending = false;
    }
  }
}
