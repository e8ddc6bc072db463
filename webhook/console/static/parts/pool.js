// A roll's nodes: how many are in each state, and those that are out or need a person.

import { isSidecarDown, store } from "../store.js";
import { briefTime, inBothZones, meaningOf, reasonName, words } from "../text/language.js";
import { h } from "./dom.js";
import { cordonOf, stepOf } from "./membership.js";
import { failureView, outageView, waitView } from "./outage.js";
import { badge, bar, leadingNames, nameList, quoted, unbroken } from "./pieces.js";
import { zonesView } from "./zones.js";

const OUT = ["queued", "draining", "drained", "returning", "recovering"];
// More marks than this cannot be taken in at a glance, which leaves the counts.
const MOST_MARKS = 200;

/** The roll's entries, each with its `record` and `outage`, and whether it is `out` or `stuck`. */
export function membersOf(roll) {
  const waitsOf = Map.groupBy(roll.waits, (each) => each.node);
  return roll.nodes.map((entry) => {
    const [latest, cordon] = [store.drainages.get(entry.drainage), cordonOf(roll, entry)];
    const record = cordon ?? (latest?.roll?.uid === roll.uid ? latest : null);
    const open = record?.outage?.open ? record.outage : null;
    // A roll lists only so many, and stops at its end. An outage goes on, and has them all.
    const waits = open?.waits.length ? open.waits : (waitsOf.get(entry.name) ?? []);
    const goesOn = !roll.ended || Boolean(open);
    return {
      ...entry,
      state: stepOf(entry),
      record,
      cordon,
      outage: { waits: goesOn ? waits : [], command: open?.command, tasks: open?.tasks },
      out: Boolean(cordon) || (goesOn && OUT.includes(entry.state)),
      stuck: goesOn && waits.some((each) => each.stuck),
    };
  });
}

const urgency = ({ stuck, state }) => 2 * stuck + OUT.includes(state);

/** Those that need a person, then those at work, and then those that are left cordoned. */
export const inFocus = (members) =>
  members.filter((each) => each.stuck || each.out).sort((a, b) => urgency(b) - urgency(a));

/** What holds the roll as a whole, or nodes of it other than those `shown`. Each cause once. */
export function otherWaits(roll, shown) {
  const names = new Set(shown.map((each) => each.name));
  const waits = roll.ended ? [] : roll.waits.filter((each) => !names.has(each.node));
  return waitsByCause(waits, roll.options.window);
}

function waitsByCause(waits, window) {
  // Each unsafe plan's wait is a cause of its own, and names no object.
  const cause = ({ reason, object, message }) =>
    reason === "NotSafe" ? message : `${reason} ${object}`;
  const causes = Map.groupBy(waits, cause).values();
  return [...causes].map(([first, ...alike]) => {
    const node = first.node && [first.node, alike.length > 0 && ` +${alike.length}`];
    return waitView(first, window, node);
  });
}

/** A node that is out or needs a person. `actions` are its buttons. */
export function memberView(roll, member, actions) {
  const { name, state, signal, stuck, outage, cordon } = member;
  const isLeft = cordon && (roll.ended || !OUT.includes(state));
  const head = [
    h("b", {}, unbroken(name)),
    badge(state, words.roll.steps),
    isLeft && h("span.tag.warn", {}, words.roll.stillCordoned),
    cordon && !isLeft && state === "queued" && h("span.tag.warn", {}, words.states.cordoned),
    signal && h("code.muted", {}, signal),
    actions && h("div.actions", {}, actions),
  ];
  const isTold = outage.waits.length > 0 && state !== "skipped";
  const lines = [
    h("div.summary", {}, head),
    member.record && failureView(member.record),
    outageView(outage, roll.options.window),
    !OUT.includes(state) && storyOf(roll, member, isTold),
  ];
  return h(`li.member.${stuck ? "stuck" : state}`, { "data-key": name }, lines);
}

/** Why a node is in its state, and since when it signals. Its waits may have told the first. */
export function storyOf(roll, member, isTold = false) {
  const { state, message, record, since, retries, retryAt, skippedBy } = member;
  const said = words.roll;
  // Of a node that was at work when its roll ended, the message is no longer so.
  const isPast = record && roll.ended && !["failed", "skipped"].includes(state);
  const facts = [
    skippedBy && said.skippedBy(skippedBy),
    since && said.signalsSince(briefTime(since)),
    retries > 0 && said.tries(retries),
    retryAt && !isTold && words.retryAt(briefTime(retryAt)),
  ].filter(Boolean);
  return [
    message && !isTold && !isPast && quoted(message),
    facts.length > 0 && h("p.muted", {}, facts.join(" · ")),
  ];
}

/** With no sidecar, a roll does nothing, whatever its status last said. */
export function stateView({ state, ended, paused }) {
  const { phases } = words.roll;
  if (isSidecarDown() && !ended) return badge("halted", phases);
  return [badge(state, phases), state === "stuck" && paused && h("p.muted", {}, phases.paused)];
}

/** The nodes that the roll cannot drain, and what stands in their way. `remedy` is a button. */
export function blockedView({ blocked, ended }, remedy) {
  if (!blocked || ended) return null;
  const { nodeCount, nodes, workloads, remedies, unresolved } = blocked;
  const said = words.roll.blocked;
  return h(
    "div.note.bad",
    { "data-key": "blocked" },
    h("strong", {}, said.title(nodeCount)),
    nameList(nodes, nodeCount),
    workloads.length > 0 && [h("p", {}, said.because), leadingNames(workloads)],
    remedies.length > 0 && [h("p", {}, said.ifAcceptable), remedy(remedies)],
    unresolved.length > 0 && h("p", {}, said.unresolved(unresolved.map(reasonName).join(", "))),
    unresolved.map(meaningOf).map((meaning) => meaning && h("p", {}, meaning)),
  );
}

/** The nodes that the last window left undone, and what held the roll as it closed. */
export function lastWindowView({ lastWindow, blocked, options }) {
  if (!lastWindow?.nodeCount) return null;
  const { closedAt, reason, nodeCount, nodes, waits, workloads } = lastWindow;
  const said = words.roll.lastWindow;
  const tag = (each) => h("span.tag.warn", {}, reasonName(each));
  const because = workloads.length > 0 && [
    h("p", {}, words.roll.blocked.because),
    leadingNames(workloads),
  ];
  // While nodes are still blocked, the note on those names the workloads, so these are folded.
  const inFull = [blocked && because, h("div.lines", {}, waitsByCause(waits, options.window))];
  return h(
    "div.note.warn",
    { "data-key": "lastWindow" },
    h("strong", {}, said.title(nodeCount)),
    h("span.muted", {}, inBothZones(closedAt, options.window?.timeZone)),
    nameList(nodes, nodeCount),
    h("p", {}, said.reasons[reason], " ", [...new Set(waits.map((each) => each.reason))].map(tag)),
    !blocked && because,
    waits.length > 0 && h("details", {}, h("summary", {}, said.waits), inFull),
  );
}

/** How far it has come, and the count of each state, which is also the legend of the marks. */
export function tallyView(roll, members) {
  const said = words.roll;
  const byState = Map.groupBy(members, (each) => each.state);
  const count = (state) => byState.get(state)?.length ?? 0;
  const item = (state) => badge(state, { [state]: `${said.steps[state]} ${count(state)}` });
  const [done, out] = [count("done"), members.filter((each) => each.out).length];
  const extent =
    roll.kind === "policies"
      ? roll.counts && !isSidecarDown() && h("span", {}, said.signalling(roll.counts))
      : bar(roll.state, done, members.length, said.done(done, members.length));
  const legend = Object.keys(said.steps).filter(count).map(item);
  return h("div.summary.tally", {}, extent, out > 0 && h("b", {}, said.out(out)), legend);
}

export function marksView(members) {
  const mark = ({ name, state, stuck, out }) => {
    const label = [name, stuck && words.stuck, words.roll.steps[state]].filter(Boolean);
    const title = label.join(words.colon);
    const tag = ["li", state, out && "out", stuck && "held"].filter(Boolean).join(".");
    return h(tag, { title, "aria-label": title });
  };
  return members.length <= MOST_MARKS && zonesView("marks", members, mark);
}
