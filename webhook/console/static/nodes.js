// The nodes, each with its state, what holds its drain, and what can be done next.

import { cancelButton, drainButton, uncordonButton } from "./actions.js";
import { detailButton } from "./detail.js";
import { h } from "./dom.js";
import { reasonName, words } from "./language.js";
import { list } from "./list.js";
import { badge, progress, quoted } from "./parts.js";
import { store } from "./store.js";

// By name and never by state, so that a row does not move away under the pointer.
const { compare } = new Intl.Collator("en", { numeric: true });

export const nodes = list({
  key: "nodes",
  states: Object.keys(words.states),
  flags: { notReady: (node) => !node.ready },
  columns: ["node", "readiness", "state", "drain", "actions"],
  items: () => [...store.nodes.values()].sort((a, b) => compare(a.name, b.name)),
  text: (node) => node.name,
  row,
});

function row(node) {
  const drainage = store.drainages.get(node.drainage);
  const active = drainage && !drainage.ended;
  const actions = [
    node.cordoned && !active && uncordonButton(node),
    drainage && detailButton(drainage),
    active ? cancelButton(drainage) : drainButton(node),
  ];
  return [
    h("th", { scope: "row" }, node.name),
    h("td", {}, node.ready ? words.ready : h("span.tag.bad", {}, words.notReady)),
    h("td", {}, badge(node.state)),
    h("td", {}, drainage && summary(node, drainage)),
    h("td", {}, h("div.actions", {}, actions)),
  ];
}

function summary(node, drainage) {
  const { state, blockers, leftBehind, options, timeline } = drainage;
  if (state === "queued") return drainage.message ? quoted(drainage.message) : words.unanswered;
  const failure = state === "failed" && reasonName(timeline.at(-1)?.reason);
  if (failure && node.state !== state) return h("span.tag.warn", {}, words.lastFailed(failure));
  const reasons = [...new Set(blockers.map((each) => each.reason))];
  const tags = [
    failure ? h("span.tag.bad", {}, failure) : reasons.map((reason) => holds(reason, blockers)),
    leftBehind.length > 0 && h("span.tag.warn", {}, words.sections.leftBehind),
    options.podSelector && h("span.tag.warn", {}, words.selectedPods),
  ];
  return h("div.summary", {}, progress(drainage), tags);
}

function holds(reason, blockers) {
  const held = blockers.filter((each) => each.reason === reason);
  const stuck = held.some((each) => each.stuck);
  const text = [stuck && words.stuck, reasonName(reason)].filter(Boolean).join(words.colon);
  return h(`span.tag.${stuck ? "bad" : "warn"}`, { title: held[0].message }, text);
}
