// What has been asked of the sidecar, and has had no answer yet.

import { words } from "./language.js";
import { notify } from "./store.js";

// A sidecar that is running answers within a second or so.
const ANSWER_MILLISECONDS = 5000;

const isOverdue = new Map();

/** "start", "cancel", "uncordon" or null. */
export function awaited(drainage) {
  if (drainage.cancelAsked && drainage.state !== "cancelled") return "cancel";
  if (drainage.uncordonAsked && !drainage.uncordonAnswer) return "uncordon";
  return drainage.answered ? null : "start";
}

/** Whether this page has seen the request wait for longer than it should. */
export function overdue(drainage) {
  if (!awaited(drainage)) return false;
  const key = `${drainage.uid} ${awaited(drainage)}`;
  if (!isOverdue.has(key)) {
    isOverdue.set(key, false);
    setTimeout(() => {
      isOverdue.set(key, true);
      notify();
    }, ANSWER_MILLISECONDS);
  }
  return isOverdue.get(key);
}

/** The notice for a write that the API server has taken, and the sidecar has yet to answer. */
export function awaitingSidecar(drainage, text) {
  const late = drainage && overdue(drainage);
  if (late) return { tone: "warn", text: `${text} ${words.sidecarSilent}`, pending: true };
  return { tone: "info", text, pending: true };
}
