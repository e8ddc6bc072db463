// The form for a drain or a Maintenance. The server describes its fields, and reads what is typed.

import * as api from "../api.js";
import { store } from "../store.js";
import { choiceName, fieldWords, words } from "../text/language.js";
import { h } from "./dom.js";
import { input } from "./inputs.js";

// Long enough that a word being typed asks for one plan, not one for each letter.
const TYPING_MILLISECONDS = 200;

// With room for every text that a field takes. The server refuses a request that is far longer.
const MOST_CHARACTERS = 4096;

/**
 * The `layout` of a form has its `fields`, the names of those `inView` while the rest are folded,
 * and the request that will `read` them.
 */
export const drainLayout = () => ({
  fields: store.fields,
  // Those of CCE's own dialog, and what whoever enables scheduling will read.
  inView: ["timeout", "force", "reason"],
  read: api.options,
});

/**
 * Starts with the options `given`. Calls `onEdit()` at each change, and then `onRead(options)`,
 * or `onRead(null, labels)` with the labels of the fields that have a mistake.
 */
export function optionsForm({ layout = drainLayout(), given = {}, onEdit, onRead }) {
  const { fields, inView } = layout;
  const inputs = new Map(fields.map((field) => [field.name, input(field)]));
  const typed = () => Object.fromEntries([...inputs].map(([name, each]) => [name, each.read()]));
  const elements = (names) => names.map((name) => inputs.get(name).element);
  const others = [...inputs.keys()].filter((name) => !inView.includes(name));
  const fold = h("details", {}, h("summary", {}, words.moreOptions), elements(others));
  // Enter in a field starts nothing.
  const onsubmit = (event) => event.preventDefault();
  const element = h("form", { oninput: edited, onsubmit }, elements(inView), fold);
  for (const [name, value] of Object.entries(given)) inputs.get(name).write(value);
  fold.open = others.some((name) => name in given);
  element.querySelector("input, select, textarea").autofocus = true;
  let timer = setTimeout(read);

  function edited() {
    clearTimeout(timer);
    timer = setTimeout(read, TYPING_MILLISECONDS);
    onEdit();
  }

  async function read() {
    const turn = timer;
    const answer = overlong() ?? (await layout.read(typed()).catch(() => null));
    if (turn !== timer || !element.isConnected) return;
    if (!answer) {
      timer = setTimeout(read, api.RETRY_MILLISECONDS);
      return;
    }
    for (const name of inputs.keys()) showMistake(name, answer.mistakes[name]);
    const mistaken = fields.filter((field) => field.name in answer.mistakes);
    onRead(answer.options, mistaken.map((field) => fieldWords(field).label));
  }

  /** Like the server's answer, for texts that are too long to send. */
  function overlong() {
    const mistakes = {};
    for (const { name, kind, most } of fields) {
      const value = inputs.get(name).read();
      const length = typeof value === "string" ? [...value.trim()].length : 0;
      const detail = { length, most: kind === "text" ? most : MOST_CHARACTERS };
      if (length > MOST_CHARACTERS) mistakes[name] = { key: "tooLong", detail };
    }
    return Object.keys(mistakes).length ? { options: null, mistakes } : null;
  }

  function showMistake(name, mistake) {
    const text = mistake && (words.mistakes[mistake.key]?.(mistake.detail) ?? mistake.message);
    inputs.get(name).showMistake(text);
    if (mistake && others.includes(name)) fold.open = true;
  }

  /** Puts at their field those of the webhook's causes for a refusal that only it can know. */
  function showCauses(causes) {
    for (const { reason, field, message } of causes) {
      let name = field.split(".").at(-1);
      if (name === "nodeNames" && typed().nodeSelector) name = "nodeSelector";
      if (inputs.has(name)) showMistake(name, { key: reason, message });
    }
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
export function describeOptions(options, fields = store.fields) {
  const given = fields.filter((field) => field.name in options);
  return given.map((field) => [fieldWords(field).label, inWords(field, options[field.name])]);
}

function inWords({ kind, choices }, value) {
  if (kind === "boolean") return words.yes;
  if (kind === "seconds") return words.duration(value);
  return [value].flat().map((each) => (choices.length ? choiceName(each) : each)).join(", ");
}
