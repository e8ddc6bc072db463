// What the user may do, asked only for the nodes that are on show.

import * as api from "./api.js";
import { words } from "./language.js";
import { notify } from "./store.js";

// So that a role that is granted or taken away shows without a reload.
const REFRESH_MILLISECONDS = 30_000;
// Keeps a request under the server's size limit, even with the longest names.
const NODES_AT_ONCE = 200;

let rights = null;
let asking = false;
const mayDrain = new Map();
const asked = new Set();
const wanted = new Set();

export const isViewer = () => rights?.drain === false;

/** Why the user may not `verb` a Drainage of this node, or "" if nothing is known against it. */
export function whyNot(verb, node) {
  if (!asked.has(node)) {
    asked.add(node);
    wanted.add(node);
    queueMicrotask(ask);
  }
  if (rights?.[verb] === false) return words.needsEditor;
  return mayDrain.get(node) === false ? words.notYourNode(node) : "";
}

async function ask() {
  if (asking || !wanted.size) return;
  asking = true;
  const nodes = [...wanted].slice(0, NODES_AT_ONCE);
  for (const node of nodes) wanted.delete(node);
  try {
    rights = await api.access(nodes);
    const allowed = rights.drain === true ? nodes : rights.drain || [];
    for (const node of nodes) mayDrain.set(node, allowed.includes(node));
  } catch {
    // The next refresh asks again. Until then the API server refuses what it must.
  }
  asking = false;
  notify();
  ask();
}

setInterval(() => {
  asked.clear();
  notify();
}, REFRESH_MILLISECONDS);
