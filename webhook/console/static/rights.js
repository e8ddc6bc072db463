// What the user may do, asked only for the nodes that are on show.

import * as api from "./api.js";
import { words } from "./text/language.js";
import { notify, store } from "./store.js";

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
  const why = whyNotDrain(node);
  return rights?.drainages[verb] === false ? words.needsEditor : why;
}

/** The same for a Maintenance of these nodes. */
export function whyNotMaintain(verb, nodes = []) {
  want(""); // the rights that concern no node
  if (isViewer() || rights?.maintenances[verb] === false) return words.maintenance.needsEditor;
  if (!rights || rights.drain === true) return "";
  const existing = nodes.filter((node) => store.nodes.has(node));
  return existing.map(whyNotDrain).find(Boolean) ?? "";
}

function whyNotDrain(node) {
  want(node);
  return mayDrain.get(node) === false ? words.notYourNode(node) : "";
}

function want(node) {
  if (asked.has(node)) return;
  asked.add(node);
  wanted.add(node);
  queueMicrotask(ask);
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
