// One input for each kind of field. Each can read and write its value, and show a mistake.

import { choiceName, fieldWords, words } from "../text/language.js";
import { h, update } from "./dom.js";
import { nodePicker } from "./picker.js";

/** `field` is as the server describes it. */
export function input(field) {
  const { label, help } = fieldWords(field);
  const id = `field-${field.name}`;
  const { control, read, write } = CONTROLS[field.kind](field);
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-mistake ${id}-help`);
  const mistake = h("p.mistake", { id: `${id}-mistake`, "aria-live": "polite" });
  const notes = [mistake, h("p.muted", { id: `${id}-help` }, help)];
  return {
    element: h("div.field", {}, labelled(control, label), notes),
    read,
    write,
    focus: () => (control.querySelector("input") ?? control).focus(),
    showMistake(text) {
      update(mistake, text);
      control.setAttribute("aria-invalid", Boolean(text));
    },
  };
}

function labelled(control, text) {
  if (control.type === "fieldset") {
    control.prepend(h("legend", {}, text));
    return control;
  }
  const label = h("label", { for: control.id }, text);
  return control.type === "checkbox" ? [control, label] : [label, control];
}

const holding = (control, property) => ({
  control,
  read: () => control[property],
  write: (value) => (control[property] = value),
});

// No `maxlength` and no `type="number"`: a browser enforces those by dropping what was typed.
function line(placeholder) {
  return holding(h("input", { placeholder, spellcheck: "false", autocomplete: "off" }), "value");
}

const CONTROLS = {
  boolean: () => holding(h("input", { type: "checkbox" }), "checked"),
  seconds: () => line(words.durationExample),
  names: () => line(),
  nodes: nodePicker,
  text({ name }) {
    if (name === "reason") return holding(h("textarea", { rows: 2 }), "value");
    const input = line();
    if (name === "topologyKey") input.control.setAttribute("list", "topology-keys");
    return input;
  },
  choice(field) {
    const option = (value) =>
      h("option", { value, selected: value === field.default }, choiceName(value));
    return holding(h("select", {}, field.choices.map(option)), "value");
  },
  choices(field) {
    const boxes = field.choices.map((value) => h("input", { type: "checkbox", value }));
    const labels = boxes.map((box) => h("label", {}, box, choiceName(box.value)));
    return {
      control: h("fieldset", {}, labels),
      read: () => boxes.filter((box) => box.checked).map((box) => box.value),
      write: (values) => boxes.forEach((box) => (box.checked = values.includes(box.value))),
    };
  },
};
