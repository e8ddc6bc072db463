// What has been asked of the sidecar, and has had no answer yet.

import { nextRead, notify, store, subscribe } from "../store.js";
import { words } from "../text/language.js";
import { h } from "./dom.js";

// A sidecar that is running answers within a second or so.
const ANSWER_MILLISECONDS = 5000;

const waits = new Map();
subscribe(() => store.trouble && waits.clear());

/**
 * Whether an answer is overdue that has been awaited since the first call with this `key`. Only
 * time in which the page can read the cluster counts, or it would blame others for its own link.
 */
export function hasLasted(key) {
  if (store.trouble) return false;
  if (!waits.has(key)) {
    const wait = { isOver: false };
    waits.set(key, wait);
    setTimeout(async () => {
      await nextRead();
      wait.isOver = true;
      notify();
    }, ANSWER_MILLISECONDS);
  }
  return waits.get(key).isOver;
}

// A roll can be paused or changed more than once.
const overdue = ({ uid, awaited, resumes, generation }) =>
  awaited && hasLasted([uid, awaited, resumes, generation].join());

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
  const text = [title, late ? words.sidecarSilent : !store.trouble && words.unanswered];
  return h(`p.note.${late ? "warn" : "info"}`, { "data-key": "awaited" }, text);
}

/** The notice for a write that the API server has taken, and the sidecar has yet to answer. */
export function awaitingSidecar(record, text) {
  const late = record && overdue(record);
  if (late) return { tone: "warn", text: `${text} ${words.sidecarSilent}`, pending: true };
  return { tone: "info", text, pending: true };
}
