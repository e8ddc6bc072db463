// The Maintenances and the policies. Those that go on come first, and then the newest.

import { button } from "../dialogs/actions.js";
import { rollButton } from "../dialogs/roll.js";
import { openStart } from "../dialogs/start.js";
import { skipButton, steeringButtons } from "../dialogs/steering.js";
import { h } from "../parts/dom.js";
import { byName } from "../parts/filters.js";
import { list } from "../parts/list.js";
import { readable } from "../parts/membership.js";
import { badge, nameList, time, whole } from "../parts/pieces.js";
import { inFocus, marksView, membersOf, memberView, otherWaits, tallyView } from "../parts/pool.js";
import { awaitedTag } from "../parts/requests.js";
import { whyNotRoll } from "../rights.js";
import { isForbidden, store } from "../store.js";
import { choiceName, words } from "../text/language.js";

// More would push the next roll out of view. The details have them all.
const LINES_IN_A_ROW = 3;

const said = words.roll;

const inOrder = (a, b) => a.ended - b.ended || b.created - a.created || byName(b.name, a.name);
const nodeNames = (roll) => roll.nodes.map((each) => each.name);

function rollList(kind, column, states, action) {
  const view = list({
    key: kind,
    states,
    stateNames: said.phases,
    barred: () => isForbidden(kind) && said.forbidden[kind],
    action,
    columns: [column, "state", "progress", "actions"],
    items: () => [...store[kind].values()].sort(inOrder),
    texts: ({ name, options, requestedBy, nodes }) =>
      [name, options.reason, options.nodeSelector, requestedBy, ...nodeNames({ nodes })],
    nodeOf: nodeNames,
    row,
  });
  view.element.classList.add("rolls");
  return { ...view, stuck: () => readable(kind).filter((each) => each.state === "stuck").length };
}

export const maintenances = rollList(
  "maintenances",
  "maintenance",
  ["pending", "running", "stuck", "paused", "succeeded", "failed", "cancelled"],
  () => button("create", said.create, whyNotRoll("create", { kind: "maintenances" }), openStart),
);

export const policies = rollList("policies", "policy", ["watching", "running", "stuck", "paused"]);

function row(roll) {
  const { name, state, ended, options } = roll;
  const members = membersOf(roll);
  const first = inFocus(members);
  const more = first.length - LINES_IN_A_ROW;
  const signalling = members.filter((each) => each.signal && each.state === "waiting");
  const wayOut = (each) => each.stuck && skipButton(roll, each, whyNotRoll("patch", roll));
  const line = (each) => memberView(roll, each, wayOut(each));
  const progress = [
    roll.awaited && h("p", {}, awaitedTag(roll)),
    tallyView(roll, members),
    h("ul.members", {}, first.slice(0, LINES_IN_A_ROW).map(line)),
    more > 0 && h("p", {}, rollButton(roll, said.more(more))),
    otherWaits(roll, first).slice(0, LINES_IN_A_ROW),
    roll.kind === "maintenances" && !ended && marksView(members),
    signalling.length > 0 && nameList(signalling.map((each) => each.name)),
  ];
  const about = [
    options.reason && h("p.clipped", { title: options.reason }, options.reason),
    options.when && rule(options),
    h("p.muted", {}, whole(roll.requestedBy), " · ", time(roll.created)),
  ];
  return [
    h("th", { scope: "row" }, whole(name), about),
    h("td", {}, badge(state, said.phases)),
    h("td.wide", {}, h("div.lines", {}, progress)),
    h("td", {}, h("div.actions", {}, rollButton(roll), steeringButtons(roll))),
  ];
}

const rule = ({ nodeSelector, when, then, maxMatching }) => [
  h("p", {}, h("code", {}, nodeSelector)),
  when.map((signal) => h("p", {}, h("code", {}, signal))),
  h("p", {}, "→ ", choiceName(then)),
  h("p.muted", {}, said.breaker(maxMatching)),
];
