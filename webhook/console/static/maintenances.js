// Every Maintenance that the cluster has, newest first.

import { button } from "./actions.js";
import { h } from "./dom.js";
import { byName } from "./filters.js";
import { words } from "./language.js";
import { list } from "./list.js";
import { maintenanceButton, nodesDone } from "./maintenance.js";
import { nodeNames } from "./membership.js";
import { badge, quoted, time } from "./parts.js";
import { awaitedTag } from "./requests.js";
import { whyNotMaintain } from "./rights.js";
import { openRoll } from "./roll.js";
import { steeringButtons } from "./steering.js";
import { store } from "./store.js";
import { zonesView } from "./zones.js";

const said = words.maintenance;

const newestFirst = (a, b) => b.created - a.created || byName(b.name, a.name);

export const maintenances = list({
  key: "maintenances",
  states: Object.keys(said.phases),
  stateNames: said.phases,
  barred: () => said.barred[store.maintenancesBarred],
  action: () => button("create", said.create, whyNotMaintain("create"), openRoll),
  columns: ["maintenance", "state", "progress", "requester", "actions"],
  items: () => [...store.maintenances.values()].sort(newestFirst),
  texts: (each) => [each.name, each.options.reason, each.requestedBy, ...nodeNames(each)],
  nodeOf: nodeNames,
  row,
});

function row(maintenance) {
  const { name, state, ended, message, nodes } = maintenance;
  const { reason } = maintenance.options;
  const why = reason && h("p.clipped.muted", { title: reason }, reason);
  const hasMoreToTell = !ended || nodes.some((each) => each.state !== "done");
  const progress = [
    h("div.summary", {}, nodesDone(maintenance), maintenance.awaited && awaitedTag(maintenance)),
    hasMoreToTell && [zonesView("marks", nodes, mark), message && quoted(message)],
  ];
  const actions = [maintenanceButton(maintenance), steeringButtons(maintenance)];
  return [
    h("th", { scope: "row" }, name, why),
    h("td", {}, badge(state, said.phases)),
    h("td.wide", {}, h("div.lines", {}, progress)),
    h("td", {}, h("p", {}, maintenance.requestedBy), time(maintenance.created)),
    h("td", {}, h("div.actions", {}, actions)),
  ];
}

function mark({ name, state }) {
  const label = name + words.colon + said.steps[state];
  return h(`li.${state}`, { title: label, "aria-label": label });
}
