// The Maintenances and the policies. The stuck ones come first, and the ended ones last.

import { button } from "../dialogs/actions.js";
import { changeButton, unskipButton } from "../dialogs/change.js";
import { rerunButton } from "../dialogs/rerun.js";
import { rollButton } from "../dialogs/roll.js";
import { openStart } from "../dialogs/start.js";
import { skipButton, steeringButtons } from "../dialogs/steering.js";
import { h } from "../parts/dom.js";
import { byName } from "../parts/filters.js";
import { windowText } from "../parts/form.js";
import { list } from "../parts/list.js";
import { readable } from "../parts/membership.js";
import { nameList, time, unbroken } from "../parts/pieces.js";
import {
  blockedView, inFocus, lastWindowView, marksView, membersOf, memberView, otherWaits, stateView,
  tallyView,
} from "../parts/pool.js";
import { awaitedTag } from "../parts/requests.js";
import { tasksText } from "../parts/tasks.js";
import { whyNotRoll } from "../rights.js";
import { isForbidden, store } from "../store.js";
import { choiceName, words } from "../text/language.js";

// More would push the next roll out of view. The details have them all.
const LINES_IN_A_ROW = 3;

const said = words.roll;

const rank = ({ state, ended }) => (state === "stuck" ? 0 : 1 + ended);
const inOrder = (a, b) => rank(a) - rank(b) || b.created - a.created || byName(b.name, a.name);
const nodeNames = (roll) => roll.nodes.map((each) => each.name);

function rollList(kind, column, states, action) {
  const view = list({
    key: kind,
    states,
    stateNames: said.phases,
    // A roll that a failure has paused is also stuck.
    statesOf: ({ state, paused }) => [state, paused && "paused"],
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
  ["pending", "running", "stuck", "paused", "succeeded", "missed", "failed", "cancelled"],
  () => button("create", said.create, whyNotRoll("create", { kind: "maintenances" }), openStart),
);

export const policies = rollList("policies", "policy", ["watching", "running", "stuck", "paused"]);

function row(roll) {
  const { name, ended, options } = roll;
  const members = membersOf(roll);
  const first = inFocus(members);
  const more = first.length - LINES_IN_A_ROW;
  const isShown = ({ name, stuck }) => stuck || roll.blocked?.nodes.includes(name);
  const signalling = members.filter((e) => e.signal && e.state === "waiting" && !isShown(e));
  const why = first.some((each) => each.stuck) && whyNotRoll("patch", roll);
  const waysOn = (each) => [
    rerunButton(each.record),
    skipButton(roll, each, why),
    unskipButton(roll, each, why),
  ];
  const line = (each) => memberView(roll, each, each.stuck && waysOn(each));
  const progress = [
    roll.awaited && h("p", {}, awaitedTag(roll)),
    tallyView(roll, members),
    lastWindowView(roll),
    blockedView(roll, (remedies) => changeButton(roll, remedies)),
    h("ul.members", {}, first.slice(0, LINES_IN_A_ROW).map(line)),
    more > 0 && h("p", {}, rollButton(roll, said.more(more))),
    otherWaits(roll, first).slice(0, LINES_IN_A_ROW),
    roll.kind === "maintenances" && !ended && marksView(members),
    signalling.length > 0 &&
      h("div.summary", {}, said.steps.waiting, nameList(signalling.map((each) => each.name))),
  ];
  const about = [
    options.reason && h("p.clipped", { title: options.reason }, options.reason),
    options.when && rule(roll),
    options.window && h("p.muted", {}, windowText(options.window)),
    h("p.muted", {}, unbroken(roll.requestedBy), " · ", time(roll.requestedAt)),
  ];
  return [
    h("th", { scope: "row" }, unbroken(name), about),
    h("td", {}, stateView(roll)),
    h("td.wide", {}, h("div.lines", {}, progress)),
    h("td", {}, h("div.actions", {}, rollButton(roll), steeringButtons(roll))),
  ];
}

const rule = ({ options: { nodeSelector, when, then, tasks }, breaker }) => [
  h("p", {}, h("code", {}, nodeSelector)),
  when.map((signal) => h("p", {}, h("code", {}, signal))),
  h("p", {}, "→ ", choiceName(then)),
  tasks && h("p.muted", {}, tasksText(tasks)),
  breaker && h("p.muted", {}, said.breaker(breaker)),
];
