// How the user's writes are going, and how they ended. They float, so that no row moves.

import { subscribe } from "../store.js";
import { words } from "../text/language.js";
import { h, update } from "./dom.js";

// Time to read a sentence twice. Only good news leaves by itself.
const GOOD_NEWS_MILLISECONDS = 8000;

const notices = new Map();

/**
 * Replaces the last notice on `subject`. `describe()` gives `{ tone, text, pending }`, and is
 * asked again after each change in the cluster for as long as it says `pending`.
 */
export function announce(subject, describe) {
  notices.set(subject, { describe, said: { pending: true } });
  render();
}

function render() {
  update(document.getElementById("notices"), [...notices].map(view));
}

function view([subject, notice]) {
  const remove = () => {
    if (notices.get(subject) === notice) notices.delete(subject);
    render();
  };
  if (notice.said.pending) {
    notice.said = notice.describe();
    if (notice.said.tone === "good") setTimeout(remove, GOOD_NEWS_MILLISECONDS);
  }
  const { tone, text } = notice.said;
  const close = h("button.link", { "aria-label": words.dismiss, onclick: remove }, "✕");
  return h(`div.note.${tone}`, { "data-key": subject }, h("p", {}, text), close);
}

subscribe(render);
