// The nodes, each with its state, what holds its drain, and what can be done next.

import { cancelButton, drainButton, uncordonButton } from "../dialogs/actions.js";
import { detailButton } from "../dialogs/detail.js";
import { rollButton } from "../dialogs/roll.js";
import { h } from "../parts/dom.js";
import { byName } from "../parts/filters.js";
import { list } from "../parts/list.js";
import { entriesIn, stepOf } from "../parts/membership.js";
import { isStuck, outageView } from "../parts/outage.js";
import { badge, progress, quoted, unbroken } from "../parts/pieces.js";
import { awaitedTag } from "../parts/requests.js";
import { isForbidden, rebootsOn, store, unfinishedOn } from "../store.js";
import { reasonName, words } from "../text/language.js";

const OF_RECORDS_ONLY = ["done", "skipped", "putOff"];

export const nodes = list({
  key: "nodes",
  states: Object.keys(words.states).filter((state) => !OF_RECORDS_ONLY.includes(state)),
  flags: {
    out: (node) => node.state !== "schedulable",
    stuck: (node) => isStuck(outageOf(node)),
    notReady: (node) => !node.ready,
  },
  barred: () => isForbidden("nodes") && words.nodesForbidden,
  columns: ["node", "zone", "readiness", "state", "drain", "actions"],
  // By name and never by state, so that a row does not move away under the pointer.
  items: () => [...store.nodes.values()].sort((a, b) => byName(a.name, b.name)),
  texts: (node) => [node.name, node.zone],
  nodeOf: (node) => node.name,
  survey: () => new Map([...entriesIn("policies"), ...entriesIn("maintenances")]),
  row,
});

const outageOf = (node) => store.drainages.get(node.drainage)?.outage;

function row(node, entries) {
  const drainage = store.drainages.get(node.drainage);
  const active = unfinishedOn(node.name);
  const toCancel = active.find((each) => !each.cancelAsked) ?? active[0];
  const actions = [
    node.cordoned && !toCancel && uncordonButton(node),
    drainage && detailButton(drainage),
    toCancel ? cancelButton(toCancel, { wholeNode: true }) : drainButton(node),
  ];
  const behind = active.slice(1);
  const queued = behind.length > 0 && detailButton(behind[0], words.queued(behind.length), "next");
  const roll = membership(entries.get(node.name));
  const about = [drainage && summary(node, drainage), queued, roll].filter(Boolean);
  // While the drain runs, and if it failed, its blockers say what holds it.
  const hasNoBlockers = drainage?.state === "queued" || drainage?.outcome === "Succeeded";
  const outage = hasNoBlockers && drainage.outage?.open && drainage.outage;
  const reboots = rebootsOn(node.name).map((each) => pendingReboot(each, each === drainage));
  const lines = [h("div.summary", {}, about), outage && outageView(outage), reboots];
  return [
    h("th", { scope: "row" }, unbroken(node.name)),
    h("td.zone.muted", {}, node.zone),
    h("td", {}, node.ready ? words.ready : h("span.tag.bad", {}, words.notReady)),
    h("td", {}, badge(node.state)),
    h("td.wide", {}, about.length + reboots.length > 0 && h("div.lines", {}, lines)),
    h("td", {}, h("div.actions", {}, actions)),
  ];
}

/** A reboot stays in view, with its Cancel, even when a later drain has taken the node's row. */
function pendingReboot(drainage, isShown) {
  const tag = !isShown && [warning(reasonName("Reboot")), detailButton(drainage, drainage.name)];
  return h("div.summary", { "data-key": drainage.name }, tag, cancelButton(drainage));
}

function membership({ roll, entry } = {}) {
  const label = roll && [roll.name, words.colon, words.roll.steps[stepOf(entry)]];
  return roll && rollButton(roll, label, "maintenance");
}

const warning = (text) => h("span.tag.warn", {}, text);

function summary(node, drainage) {
  const { state, blockers, leftBehind, attachedVolumes, options } = drainage;
  if (drainage.awaited) return [progress(drainage), awaitedTag(drainage)];
  if (state === "queued") {
    const isTold = drainage.outage?.waits.length > 0;
    return [node.cordoned && warning(words.states.cordoned), !isTold && quoted(drainage.message)];
  }
  const failure = state === "failed" && reasonName(drainage.failure);
  if (node.source !== drainage.name) {
    if (state === "recovering") return warning(words.cordonedAgain);
    return warning(failure ? words.lastFailed(failure) : words.noLongerDrained);
  }
  const reasons = [...new Set(blockers.map((each) => each.reason))];
  return [
    progress(drainage),
    failure ? h("span.tag.bad", {}, failure) : reasons.map((reason) => holds(reason, blockers)),
    leftBehind.length > 0 && warning(words.sections.leftBehind),
    attachedVolumes.length > 0 && warning(words.sections.attachedVolumes),
    options.podSelector && warning(words.selectedPods),
  ];
}

function holds(reason, blockers) {
  const causes = blockers.filter((each) => each.reason === reason);
  const stuck = causes.some((each) => each.stuck);
  const count = causes.reduce((sum, each) => sum + each.count, 0);
  const name = [stuck && [words.stuck, words.colon], reasonName(reason)];
  const title = causes.map((each) => each.message).join("\n");
  return h(`span.tag.${stuck ? "bad" : "warn"}`, { title }, name, " · ", words.podCount(count));
}
