// Pausing, resuming and cancelling a Maintenance: the buttons, and their confirmations.

import * as api from "../api.js";
import { h, update } from "../parts/dom.js";
import { nodeNames } from "../parts/membership.js";
import { awaitingSidecar } from "../parts/requests.js";
import { whyNotMaintain } from "../rights.js";
import { current, store } from "../store.js";
import { words } from "../text/language.js";
import { button } from "./actions.js";
import { openConfirmation } from "./confirm.js";

const said = words.maintenance;

const isDraining = (entry) => entry.state === "draining";
const hasFailed = (entry) => entry.state === "failed";

function staysCordoned(entry) {
  const hasOurCordon = store.nodes.get(entry.name)?.uncordonThrough === entry.drainage;
  const isLeft = entry.state === "drained" || (hasFailed(entry) && hasOurCordon);
  return isDraining(entry) || isLeft;
}

// `isNamed` picks the nodes that a confirmation names.
const WISHES = {
  pause: { isAsked: (now) => now.pauseAsked, isNamed: isDraining },
  resume: { isAsked: (now, opened) => now.resumes > opened.resumes, isNamed: hasFailed },
  cancel: { isAsked: (now) => now.cancelAsked, isNamed: staysCordoned },
};

/** Pause and Resume share a key, so that the focus stays as one turns into the other. */
export function steeringButtons(maintenance) {
  const { ended, state, awaited, cancelAsked } = maintenance;
  if (ended) return null;
  const why = whyNotMaintain("patch", nodeNames(maintenance));
  const steer = (key, wish) =>
    wish === awaited
      ? button(key, said[wish].busy, words.alreadyAsked)
      : button(key, said[wish].label, why, () => openSteering(wish, maintenance));
  const isResumable = awaited === "resume" || state === "paused";
  return [!cancelAsked && steer("pause", isResumable ? "resume" : "pause"), steer("end", "cancel")];
}

function openSteering(wish, opened) {
  const { name } = opened;
  const { isAsked, isNamed } = WISHES[wish];
  const { title, effect, nodes: aboutNodes, label, busy, dismiss } = said[wish];
  const latest = () => current(opened, store.maintenances);
  const body = h("div.body");

  function render() {
    const names = (latest()?.nodes ?? []).filter(isNamed).map((each) => each.name);
    const listed = names.length > 0 && h("p.note.warn", {}, aboutNodes(names.join(", ")));
    update(body, h("p", {}, effect), listed);
    // A resume drains the failed nodes again, so one that has only just failed must be read.
    return { obstacle: obstacle(latest()), terms: wish === "resume" && names.join() };
  }

  function obstacle(now) {
    if (!now) return said.deleted;
    if (now.ended) return said.hasEnded(name, said.phases[now.state]);
    if (isAsked(now, opened)) return words.alreadyAsked;
    return now.cancelAsked && said.cancel.asked(name);
  }

  function progress() {
    const now = latest();
    if (!now) return { tone: "warn", text: said.deleted };
    const done = { tone: "good", text: said[wish].done(name) };
    if (wish === "cancel" && now.state === "cancelled") return done;
    if (now.ended) return { tone: "warn", text: said.hasEnded(name, said.phases[now.state]) };
    const isAnswered = isAsked(now, opened) && !now.awaited;
    return isAnswered ? done : awaitingSidecar(now, said[wish].asked(name));
  }

  openConfirmation({
    kind: "small",
    title: title(name),
    subject: name,
    body,
    labels: { dismiss, confirm: label, busy },
    render,
    prepare: () => ({
      send: () => api.maintenances.steer(wish, opened),
      happened: () => latest() && isAsked(latest(), opened),
      progress,
    }),
  });
}
