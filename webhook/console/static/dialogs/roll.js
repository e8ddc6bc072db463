// One Maintenance or policy in full, live.

import { h, update } from "../parts/dom.js";
import { describeOptions } from "../parts/form.js";
import { badge, facts, quoted, section, time, trouble, whole } from "../parts/pieces.js";
import { inFocus, membersOf, memberView, otherWaits, tallyView } from "../parts/pool.js";
import { awaitedNote } from "../parts/requests.js";
import { zonesView } from "../parts/zones.js";
import { whyNotRoll } from "../rights.js";
import { current, isForbidden, store } from "../store.js";
import { words } from "../text/language.js";
import { uncordonButton } from "./actions.js";
import { changeButton } from "./change.js";
import { detailButton } from "./detail.js";
import { closeButton, keepLive, openDialog } from "./dialog.js";
import { skipButton, steeringButtons } from "./steering.js";

const said = words.roll;

export function rollButton(roll, label = words.details, key = "detail") {
  return h("button.link", { "data-key": key, onclick: () => openRoll(roll) }, label);
}

function openRoll(opened) {
  const [body, actions] = [h("div.body", { tabindex: 0 }), h("div.actions")];
  const dialog = openDialog("detail.broad", opened.name, body, actions, closeButton(words.close));
  keepLive(dialog, () => {
    const barred = isForbidden(opened.kind) && said.forbidden[opened.kind];
    const roll = !barred && current(opened);
    update(body, trouble(), roll ? sections(roll) : h("p", {}, barred || said.deleted));
    update(actions, roll && [changeButton(roll), steeringButtons(roll)]);
  });
}

function sections(roll) {
  const { kind, state, ended, message, options, steered } = roll;
  const members = membersOf(roll);
  const first = inFocus(members);
  const rest = members.filter((each) => !each.out && !each.stuck);
  const why = whyNotRoll("patch", roll);
  const inFull = (each) => memberView(roll, each, actionsOf(roll, each, why));
  const waits = otherWaits(roll, first);
  const request = facts([
    [kind === "policies" ? said.actsFor : words.columns.requester, roll.requestedBy],
    [words.columns.created, time(roll.created)],
    [words.cancelledBy, roll.cancelledBy],
    ...describeOptions(options, store.fields[kind]),
  ]);
  return [
    h("div.headline", {}, badge(state, said.phases), tallyView(roll, members)),
    roll.awaited && awaitedNote(roll),
    first.length > 0 && section("out", h("ul.members", {}, first.map(inFull))),
    waits.length > 0 && section("waits", h("div.lines", {}, waits)),
    ended && h("details", { "data-key": "past" }, h("summary", {}, said.past), quoted(message)),
    rest.length > 0 && section("nodes", zonesView("tiles", rest, (each) => tile(roll, each, why))),
    steered.length > 0 && section("steered", h("ol.timeline", {}, steered.map(steering))),
    section("request", request),
  ];
}

function actionsOf(roll, member, why) {
  const { name, state, record, cordon } = member;
  const node = store.nodes.get(name);
  const isRelease = !roll.ended && state === "drained" && roll.options.then === "AwaitRelease";
  return [
    cordon && !node.unfinished.length && uncordonButton(node, isRelease ? said.release : undefined),
    skipButton(roll, member, why),
    record && detailButton(record),
  ];
}

function tile(roll, member, why) {
  const { name, state, message, signal, record } = member;
  // Of a node that it has given up, the message tells how it was left, which is no longer so.
  const isPast = record && state !== "failed" && (roll.ended || state === "skipped");
  return h(
    `li.${state}`,
    { "data-key": name },
    h("b", {}, whole(name)),
    badge(state, said.steps),
    signal && quoted(signal),
    message && !isPast && quoted(message),
    h("div.actions", {}, actionsOf(roll, member, why)),
  );
}

function steering({ time: seconds, user, action, what }) {
  const title = h("strong", {}, said.steered[action] ?? action);
  return h("li", {}, title, time(seconds), h("p", {}, [user, ...what].join(" · ")));
}
