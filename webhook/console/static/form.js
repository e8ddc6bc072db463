// The form for a drain's options. The server describes its fields, and reads what is typed.

import * as api from "./api.js";
import { h } from "./dom.js";
import { input } from "./inputs.js";
import { choiceName, fieldWords, words } from "./language.js";
import { store } from "./store.js";

// Those of CCE's own dialog. The others are folded away.
const IN_VIEW = ["timeout", "force"];
// Long enough that a word being typed asks for one plan, not one for each letter.
const TYPING_MILLISECONDS = 200;

/**
 * Calls `onEdit()` at each change, and then `onRead(options)`, with null if there is a mistake.
 */
export function optionsForm({ onEdit, onRead }) {
  const inputs = new Map(store.fields.map((field) => [field.name, input(field)]));
  const elements = (names) => names.map((name) => inputs.get(name).element);
  const others = [...inputs.keys()].filter((name) => !IN_VIEW.includes(name));
  const fold = h("details", {}, h("summary", {}, words.moreOptions), elements(others));
  // Enter in a field starts nothing.
  const onsubmit = (event) => event.preventDefault();
  const element = h("form", { oninput: edited, onsubmit }, elements(IN_VIEW), fold);
  let timer = setTimeout(read);

  function edited() {
    clearTimeout(timer);
    timer = setTimeout(read, TYPING_MILLISECONDS);
    onEdit();
  }

  async function read() {
    const turn = timer;
    const typed = Object.fromEntries([...inputs].map(([name, each]) => [name, each.read()]));
    const { options, mistakes } = await api.options(typed);
    if (turn !== timer) return;
    for (const [name, each] of inputs) {
      each.showMistake(mistakes[name] && words.mistakes[mistakes[name].key](mistakes[name].detail));
    }
    onRead(options);
  }

  /** Unfolds the form and goes to the input, so that the user sees what was changed. */
  function apply({ field, value }) {
    inputs.get(field).write(value);
    fold.open = true;
    inputs.get(field).focus();
    edited();
  }

  return { element, apply };
}

/** The label and the value, in words, of each option that was given. */
export function describeOptions(options) {
  const given = store.fields.filter((field) => field.name in options);
  return given.map((field) => [fieldWords(field).label, inWords(field, options[field.name])]);
}

function inWords({ kind, choices }, value) {
  if (kind === "boolean") return words.yes;
  if (kind === "seconds") return words.duration(value);
  return [value].flat().map((each) => (choices.length ? choiceName(each) : each)).join(", ");
}
