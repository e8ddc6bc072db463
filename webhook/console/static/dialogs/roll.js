// One Maintenance or policy in full, live.

import { h, update } from "../parts/dom.js";
import { describeOptions } from "../parts/form.js";
import { badge, facts, quoted, section, time, trouble, unbroken } from "../parts/pieces.js";
import {
  blockedView, inFocus, lastWindowView, membersOf, memberView, otherWaits, stateView, storyOf,
  tallyView,
} from "../parts/pool.js";
import { awaitedNote } from "../parts/requests.js";
import { zonesView } from "../parts/zones.js";
import { whyNotRoll } from "../rights.js";
import { current, isForbidden, store } from "../store.js";
import { words } from "../text/language.js";
import { uncordonButton } from "./actions.js";
import { changeButton, unskipButton } from "./change.js";
import { detailButton } from "./detail.js";
import { closeButton, keepLive, openDialog } from "./dialog.js";
import { rerunButton } from "./rerun.js";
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
  const { kind, name, state, ended, message, options, steered } = roll;
  const members = membersOf(roll);
  const first = inFocus(members);
  const rest = members.filter((each) => !each.out && !each.stuck);
  const why = whyNotRoll("patch", roll);
  const inFull = (each) => memberView(roll, each, actionsOf(roll, each, why));
  const waits = otherWaits(roll, first);
  const request = facts([
    [kind === "policies" ? said.actsFor : words.columns.requester, roll.requestedBy],
    [words.columns.created, time(roll.requestedAt)],
    [words.cancelledBy, roll.cancelledBy],
    ...describeOptions(options, store.fields[kind]),
  ]);
  return [
    h("div.headline", {}, stateView(roll), tallyView(roll, members)),
    roll.awaited && awaitedNote(roll),
    state === "missed" && h("p.note.warn", { "data-key": "missed" }, said.whyMissed),
    lastWindowView(roll),
    blockedView(roll, (remedies) => changeButton(roll, remedies)),
    first.length > 0 && section("out", h("ul.members", {}, first.map(inFull))),
    waits.length > 0 && section("waits", h("div.lines", {}, waits)),
    ended && h("details", { "data-key": "past" }, h("summary", {}, said.past), quoted(message)),
    rest.length > 0 && section("nodes", zonesView("tiles", rest, (each) => tile(roll, each, why))),
    steered.length > 0 && section("steered", h("ol.timeline", {}, steered.map(steering))),
    h("p", { "data-key": "history" }, h("a", { href: `#history?roll=${name}` }, said.toHistory)),
    section("request", request),
  ];
}

function actionsOf(roll, member, why) {
  const { name, state, record, cordon } = member;
  const node = store.nodes.get(name);
  const isRelease = !roll.ended && state === "drained" && roll.options.then === "AwaitRelease";
  const canUncordon = cordon && node && !node.unfinished.length;
  return [
    canUncordon && uncordonButton(node, isRelease ? said.release : undefined),
    rerunButton(record),
    skipButton(roll, member, why),
    unskipButton(roll, member, why),
    record && detailButton(record),
  ];
}

function tile(roll, member, why) {
  const { name, state, signal } = member;
  return h(
    `li.${state}`,
    { "data-key": name },
    h("b", {}, unbroken(name)),
    badge(state, said.steps),
    signal && quoted(signal),
    storyOf(roll, member),
    h("div.actions", {}, actionsOf(roll, member, why)),
  );
}

function steering({ time: seconds, user, action, details, previousRequester }) {
  const title = h("strong", {}, said.steered[action] ?? action);
  const lines = [
    h("p", {}, [user, ...details].join(" · ")),
    previousRequester && h("p", {}, said.actedFor(previousRequester)),
  ];
  return h("li", {}, title, time(seconds), lines);
}
