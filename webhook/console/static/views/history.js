// Every Drainage that the cluster still has, newest first.

import { detailButton } from "../dialogs/detail.js";
import { h } from "../parts/dom.js";
import { day, exact } from "../parts/filters.js";
import { list } from "../parts/list.js";
import { maintenanceOf } from "../parts/membership.js";
import { badge, progress, time, uncordoning, whole } from "../parts/pieces.js";
import { store } from "../store.js";
import { words } from "../text/language.js";

const OF_NODES_ONLY = ["schedulable", "cordoned"];

const users = (each) => [each.requestedBy, each.cancelledBy, each.uncordonedBy];

const maintenanceName = (each) => (each.maintenanceUid && maintenanceOf(each)?.name) || "";

function newestFirst(a, b) {
  if (a.created !== b.created) return b.created - a.created;
  return b.order.map((number, place) => number - a.order[place]).find(Boolean) ?? 0;
}

export const records = list({
  key: "history",
  states: Object.keys(words.states).filter((state) => !OF_NODES_ONLY.includes(state)),
  filters: [
    exact("node", (each) => [each.node]),
    exact("user", users),
    day("from", (each, start) => each.created >= start),
    day("to", (each, start, end) => each.created <= end),
  ],
  columns: ["created", "node", "state", "progress", "requester", "reason", "actions"],
  items: () => [...store.drainages.values()].sort(newestFirst),
  texts: (each) => [each.name, each.node, each.reason, ...users(each), maintenanceName(each)],
  nodeOf: (each) => each.node,
  row: (each) => [
    h("td", {}, time(each.created)),
    h("th", { scope: "row" }, whole(each.node)),
    h("td", {}, badge(each.state)),
    h("td", {}, progress(each)),
    h("td", {}, whole(each.requestedBy), others(each)),
    h("td.wide", {}, each.reason && h("p.clipped", { title: each.reason }, each.reason)),
    h("td", {}, h("div.actions", {}, detailButton(each))),
  ],
});

const by = (act, user) => user && h("p.muted", {}, act, words.colon, whole(user));
const others = (each) => [by(words.cancelledBy, each.cancelledBy), by(...uncordoning(each))];
