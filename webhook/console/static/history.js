// Every Drainage that the cluster still has, newest first.

import { detailButton } from "./detail.js";
import { h } from "./dom.js";
import { words } from "./language.js";
import { list } from "./list.js";
import { badge, progress, time } from "./parts.js";
import { store } from "./store.js";

const OF_NODES_ONLY = ["schedulable", "cordoned"];
const newestFirst = (a, b) => b.created - a.created || b.order - a.order;

export const history = list({
  key: "history",
  states: Object.keys(words.states).filter((state) => !OF_NODES_ONLY.includes(state)),
  columns: ["created", "node", "state", "progress", "requester", "reason", "actions"],
  items: () => [...store.drainages.values()].sort(newestFirst),
  text: (each) => [each.name, each.node, each.requestedBy, each.reason].join("\n"),
  row: (each) => [
    h("td", {}, time(each.created)),
    h("th", { scope: "row" }, each.node),
    h("td", {}, badge(each.state)),
    h("td", {}, progress(each)),
    h("td", {}, each.requestedBy),
    h("td", {}, h("p.clipped", { title: each.reason }, each.reason)),
    h("td", {}, h("div.actions", {}, detailButton(each))),
  ],
});
