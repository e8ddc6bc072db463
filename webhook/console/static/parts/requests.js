// What has been asked of the sidecar, and has had no answer yet.

import { h } from "./dom.js";
import { words } from "../text/language.js";
import { notify } from "../store.js";

// A sidecar that is running answers within a second or so.
const ANSWER_MILLISECONDS = 5000;

const isOverdue = new Map();

/** Whether this page has seen the request of a Drainage or a Maintenance wait for too long. */
export function overdue({ uid, awaited, resumes }) {
  if (!awaited) return false;
  const key = [uid, awaited, resumes].join(); // a Maintenance can be paused more than once
  if (!isOverdue.has(key)) {
    isOverdue.set(key, false);
    setTimeout(() => {
      isOverdue.set(key, true);
      notify();
    }, ANSWER_MILLISECONDS);
  }
  return isOverdue.get(key);
}

/** For a row. */
export function awaitedTag(record) {
  const text = words.awaiting[record.awaited];
  if (!overdue(record)) return h("span.tag.info", {}, text);
  return h("span.tag.bad", { title: words.sidecarSilent }, text, words.colon, words.noSidecar);
}

/** For the details. */
export function awaitedNote(record) {
  const late = overdue(record);
  const title = h("strong", {}, words.awaiting[record.awaited]);
  const text = [title, late ? words.sidecarSilent : words.unanswered];
  return h(`p.note.${late ? "warn" : "info"}`, { "data-key": "awaited" }, text);
}

/** The notice for a write that the API server has taken, and the sidecar has yet to answer. */
export function awaitingSidecar(record, text) {
  const late = record && overdue(record);
  if (late) return { tone: "warn", text: `${text} ${words.sidecarSilent}`, pending: true };
  return { tone: "info", text, pending: true };
}
