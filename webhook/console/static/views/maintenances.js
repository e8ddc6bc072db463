// Every Maintenance that the cluster has, newest first.

import { button } from "../dialogs/actions.js";
import { maintenanceButton, nodesDone } from "../dialogs/maintenance.js";
import { openRoll } from "../dialogs/roll.js";
import { steeringButtons } from "../dialogs/steering.js";
import { h } from "../parts/dom.js";
import { byName } from "../parts/filters.js";
import { list } from "../parts/list.js";
import { nodeNames } from "../parts/membership.js";
import { badge, quoted, time } from "../parts/pieces.js";
import { awaitedTag } from "../parts/requests.js";
import { zonesView } from "../parts/zones.js";
import { whyNotMaintain } from "../rights.js";
import { store } from "../store.js";
import { words } from "../text/language.js";

const said = words.maintenance;

const newestFirst = (a, b) => b.created - a.created || byName(b.name, a.name);

export const maintenances = list({
  key: "maintenances",
  states: Object.keys(said.phases),
  stateNames: said.phases,
  barred: () => store.maintenancesBarred && said.forbidden,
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
