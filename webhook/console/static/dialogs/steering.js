// Pausing, resuming and cancelling a roll, and skipping a node: the buttons and confirmations.

import * as api from "../api.js";
import { h, update } from "../parts/dom.js";
import { commandView } from "../parts/outage.js";
import { badge, whole } from "../parts/pieces.js";
import { membersOf } from "../parts/pool.js";
import { awaitingSidecar } from "../parts/requests.js";
import { whyNotRoll } from "../rights.js";
import { current, store } from "../store.js";
import { words } from "../text/language.js";
import { button } from "./actions.js";
import { openConfirmation } from "./confirm.js";

const said = words.roll;

// The cordon of a failed node outlives its Drainage, should that be deleted.
const isCordoned = ({ name, out, state }) =>
  (out || state === "failed") && store.nodes.get(name)?.cordoned;

// `isNamed` picks the nodes that a confirmation names.
const WISHES = {
  pause: { isAsked: (now) => now.pauseAsked, isNamed: (each) => each.state === "draining" },
  resume: {
    isAsked: (now, opened) => now.resumes > opened.resumes,
    isNamed: (each) => each.state === "failed",
  },
  cancel: { isAsked: (now) => now.cancelAsked, isNamed: isCordoned },
  skip: {
    isAsked: (now, opened, node) => now.options.skip?.includes(node),
    isNamed: (each, node) => each.name === node && isCordoned(each),
  },
};

/** Pause and Resume share a key, so that the focus stays as one turns into the other. */
export function steeringButtons(roll) {
  if (roll.ended) return null;
  const isResumable = roll.awaited === "resume" || roll.paused;
  return [
    !roll.cancelAsked && steerButton(roll, isResumable ? "resume" : "pause"),
    roll.kind === "maintenances" && steerButton(roll, "cancel"),
  ];
}

export function steerButton(roll, wish) {
  const key = wish === "cancel" ? "end" : "pause";
  if (wish === roll.awaited) return button(key, said[wish].busy, words.alreadyAsked);
  return button(key, said[wish].label, whyNotRoll("patch", roll), () => openSteering(wish, roll));
}

/** A policy's spec belongs in Git, and whoever changes it becomes the user that it acts for. */
export const canChange = (roll) => roll.kind === "maintenances" && !roll.ended && !roll.cancelAsked;

export function skipButton(roll, { name, state }, why) {
  const isOver = ["done", "skipped"].includes(state) || roll.options.skip?.includes(name);
  const open = () => openSteering("skip", roll, name);
  return canChange(roll) && !isOver && button("skip", said.skip.label, why, open);
}

/** Why a roll can no longer be steered, if so. */
export function steeringObstacle(now) {
  if (!now) return said.deleted;
  if (now.ended) return said.hasEnded(now.name, said.phases[now.state]);
  return now.cancelAsked && said.cancel.asked(now.name);
}

function openSteering(wish, opened, node) {
  const { isAsked, isNamed } = WISHES[wish];
  const { title, effect, nodes: aboutNodes, label, busy, dismiss, asked, done } = said[wish];
  const subject = node ?? opened.name;
  const latest = () => current(opened);
  const happened = () => latest() && isAsked(latest(), opened, node);
  const named = () => (latest() ? membersOf(latest()).filter((each) => isNamed(each, node)) : []);
  const giveBack = h("input", { type: "checkbox", oninput: () => refresh() });
  const choice = h("div.field", {}, h("label", {}, giveBack, said.cancel.giveBack));
  const lines = h("div.lines");

  function render() {
    const members = named().filter((each) => !(giveBack.checked && each.record?.canGiveBack));
    const item = ({ name, state, outage }) => [
      h("div.summary", {}, h("b", {}, whole(name)), badge(state, said.steps)),
      commandView(outage.command),
      ["cancel", "skip"].includes(wish) && h("code.muted", {}, `kubectl drainage uncordon ${name}`),
    ];
    const items = h("ul.members", {}, members.map((each) => h("li", {}, item(each))));
    const listed = members.length > 0 && [h("p.note.warn", {}, aboutNodes), items];
    update(lines, h("p", {}, effect), listed);
    choice.hidden = wish !== "cancel" || !named().length;
    // A resume drains the failed nodes again, so one that has only just failed must be read.
    const terms = wish === "resume" && members.map((each) => each.name).join();
    const isLate = happened() && !latest().ended;
    return { obstacle: isLate ? words.alreadyAsked : steeringObstacle(latest()), terms };
  }

  function progress() {
    const now = latest();
    if (wish === "cancel" && now?.state === "cancelled") {
      // Followed until the last of them has been given back.
      const left = named().map((each) => each.name);
      const text = `${done(subject)} ${said.leftCordoned(left.join(", "))}`;
      if (left.length) return { tone: "warn", text, pending: true };
    } else if (!now || (now.ended && wish !== "skip")) {
      return { tone: "warn", text: steeringObstacle(now) };
    } else if (!happened() || now.awaited) return awaitingSidecar(now, asked(subject));
    else if (wish === "resume" && now.paused) return { tone: "warn", text: said.stillHeld(subject) };
    return { tone: "good", text: done(subject) };
  }

  const { refresh } = openConfirmation({
    kind: "small",
    title: title(subject),
    subject,
    body: h("div.body", {}, lines, choice),
    labels: { dismiss, confirm: label, busy },
    render,
    prepare: () => ({
      send: () => api.steer(wish, opened, { node, uncordon: giveBack.checked }),
      happened,
      progress,
    }),
  });
}
