// What the user may do, asked only for the nodes that are on show.

import * as api from "./api.js";
import { notify, store, subscribe } from "./store.js";
import { words } from "./text/language.js";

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

/** Why the user may not `verb` a Drainage of this node, or "" if they may. */
export function whyNot(verb, node) {
  const why = whyNotDrain(node);
  return rights?.drainages[verb] === false ? words.needsEditor : why;
}

/** The same for a roll of this kind, over these nodes. */
export function whyNotRoll(verb, { kind, nodes = [] }) {
  want(""); // the rights that concern no node
  if (!rights) return words.checkingRights;
  if (isViewer() || !rights[kind][verb]) return words.roll.needsEditor;
  if (rights.drain === true) return "";
  const existing = nodes.map(({ name }) => name).filter((name) => store.nodes.has(name));
  return existing.map(whyNotDrain).find(Boolean) ?? "";
}

function whyNotDrain(node) {
  want(node);
  if (rights?.drain === true || mayDrain.get(node)) return "";
  return mayDrain.has(node) ? words.notYourNode(node) : words.checkingRights;
}

function want(node) {
  if (asked.has(node)) return;
  asked.add(node);
  wanted.add(node);
  queueMicrotask(ask);
}

async function ask() {
  if (asking || !wanted.size || store.trouble) return;
  asking = true;
  const nodes = [...wanted].slice(0, NODES_AT_ONCE);
  for (const node of nodes) wanted.delete(node);
  try {
    rights = await api.access(nodes);
    const allowed = rights.drain === true ? nodes : rights.drain || [];
    for (const node of nodes) mayDrain.set(node, allowed.includes(node));
  } catch {
    for (const node of nodes) wanted.add(node);
    await new Promise((resolve) => setTimeout(resolve, api.RETRY_MILLISECONDS));
  }
  asking = false;
  notify();
  ask();
}

subscribe(ask);
setInterval(() => {
  asked.clear();
  notify();
}, REFRESH_MILLISECONDS);
