// The form for a drain's options. The server describes its fields, and reads what is typed.

import * as api from "./api.js";
import { h } from "./dom.js";
import { input } from "./inputs.js";
import { choiceName, fieldWords, words } from "./language.js";
import { store } from "./store.js";

// Those of CCE's own dialog, and what whoever enables scheduling will read. The rest are folded.
const IN_VIEW = ["timeout", "force", "reason"];
// Long enough that a word being typed asks for one plan, not one for each letter.
const TYPING_MILLISECONDS = 200;

/**
 * Starts with the options `given`. Calls `onEdit()` at each change, and then `onRead(options)`,
 * or `onRead(null, labels)` with the labels of the fields that have a mistake.
 */
export function optionsForm({ given = {}, onEdit, onRead }) {
  const inputs = new Map(store.fields.map((field) => [field.name, input(field)]));
  const elements = (names) => names.map((name) => inputs.get(name).element);
  const others = [...inputs.keys()].filter((name) => !IN_VIEW.includes(name));
  const fold = h("details", {}, h("summary", {}, words.moreOptions), elements(others));
  // Enter in a field starts nothing.
  const onsubmit = (event) => event.preventDefault();
  const element = h("form", { oninput: edited, onsubmit }, elements(IN_VIEW), fold);
  for (const [name, value] of Object.entries(given)) inputs.get(name).write(value);
  fold.open = others.some((name) => name in given);
  let timer = setTimeout(read);

  function edited() {
    clearTimeout(timer);
    timer = setTimeout(read, TYPING_MILLISECONDS);
    onEdit();
  }

  async function read() {
    const turn = timer;
    const typed = Object.fromEntries([...inputs].map(([name, each]) => [name, each.read()]));
    const answer = await api.options(typed).catch(() => null);
    if (turn !== timer || !element.isConnected) return;
    if (!answer) {
      timer = setTimeout(read, api.RETRY_MILLISECONDS);
      return;
    }
    for (const name of inputs.keys()) showMistake(name, answer.mistakes[name]);
    const mistaken = store.fields.filter((field) => field.name in answer.mistakes);
    onRead(answer.options, mistaken.map((field) => fieldWords(field).label));
  }

  function showMistake(name, mistake) {
    inputs.get(name).showMistake(mistake && words.mistakes[mistake.key](mistake.detail));
    if (mistake && others.includes(name)) fold.open = true;
  }

  /** Puts at their field those of the webhook's causes for a refusal that only it can know. */
  function showCauses(causes) {
    if (causes.includes("SurgeUnavailable")) showMistake("strategy", { key: "noSurge" });
  }

  /** Unfolds the form and goes to the input, so that the user sees what was changed. */
  function apply({ field, value }) {
    inputs.get(field).write(value);
    fold.open = true;
    inputs.get(field).focus();
    edited();
  }

  return { element, apply, showCauses };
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
