// The form for a Drainage's spec. Each input is named after its field.

import { h } from "./dom.js";
import { words } from "./language.js";

export const STRATEGIES = ["Parallel", "Rolling", "Surge"];
const INT32_MAX = 2 ** 31 - 1;

export function fields() {
  const seconds = (min) => ({ type: "number", min, max: INT32_MAX });
  const strategies = STRATEGIES.map((value) => h("option", { value }, words.strategies[value]));
  return [
    field("timeout", h("input", { ...seconds(0), value: 0, required: true, autofocus: true })),
    checkbox("force"),
    h(
      "details",
      {},
      h("summary", {}, words.moreOptions),
      field("strategy", h("select", {}, strategies)),
      checkbox("ignoreDaemonSets"),
      checkbox("deleteEmptyDirData"),
      field("gracePeriodSeconds", h("input", seconds(1))),
      field("podSelector", h("input", { maxlength: 4096, spellcheck: "false" })),
      field("reason", h("textarea", { maxlength: 1024, rows: 2 })),
    ),
  ];
}

/** Leaves out what is empty, so that the record shows only what the user chose. */
export function readSpec(form) {
  const spec = {};
  for (const input of form.querySelectorAll("[name]")) {
    const value = input.type === "checkbox" ? input.checked : input.value.trim();
    if (value) spec[input.name] = input.type === "number" ? Number(value) : value;
  }
  if (spec.strategy === STRATEGIES[0]) delete spec.strategy;
  return spec;
}

/** Unfolds the form and goes to the input, so that the user sees what was changed. */
export function setField(form, name, value) {
  const input = form.elements[name];
  input[input.type === "checkbox" ? "checked" : "value"] = value;
  form.querySelector("details").open = true;
  input.focus();
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

const checkbox = (name) => field(name, h("input", { type: "checkbox" }));

function field(name, input) {
  const { label, help } = words.fields[name];
  Object.assign(input, { name, id: `field-${name}` });
  input.setAttribute("aria-describedby", `help-${name}`);
  const parts = [h("label", { for: input.id }, label), input];
  return h(
    "div.field",
    {},
    input.type === "checkbox" ? parts.reverse() : parts,
    h("p.muted", { id: `help-${name}` }, help),
  );
}
