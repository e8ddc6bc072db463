// Every Drainage that the cluster still has, newest first.

import { detailButton } from "../dialogs/detail.js";
import { h } from "../parts/dom.js";
import { day, exact } from "../parts/filters.js";
import { list } from "../parts/list.js";
import { commandView, failureView, timeOut, timeOutText } from "../parts/outage.js";
import { badge, progress, quoted, time, uncordoning, unbroken } from "../parts/pieces.js";
import { taskLine } from "../parts/tasks.js";
import { store } from "../store.js";
import { formatTime, reasonName, words } from "../text/language.js";

const OF_NODES_ONLY = ["schedulable", "cordoned"];

function newestFirst(a, b) {
  if (a.created !== b.created) return b.created - a.created;
  return b.order.map((number, place) => number - a.order[place]).find(Boolean) ?? 0;
}

export const records = list({
  key: "history",
  states: Object.keys(words.states).filter((state) => !OF_NODES_ONLY.includes(state)),
  statesOf: (each) => [each.result],
  filters: [
    exact("node", (each) => [each.node]),
    exact("user", (each) => each.users),
    exact("roll", (each) => [each.roll?.name]),
    // As in `kubectl drainage history`, an outage counts on each day that any part of it lies in.
    day("from", (each, start) => (each.overAt ?? Infinity) >= start),
    day("to", (each, start, end) => each.created <= end),
  ],
  columns: ["created", "node", "state", "out", "progress", "requester", "reason", "actions"],
  items: () => [...store.drainages.values()].sort(newestFirst),
  texts: (each) => [each.name, each.node, each.reason, ...each.users, each.roll?.name, each.signal],
  nodeOf: (each) => each.node,
  survey: axisOf,
  caption: (axis) =>
    axis && h("div.caption", {}, words.axis(formatTime(axis.from), formatTime(axis.to))),
  row: (each, axis) => [
    h("td", {}, time(each.created)),
    h("th", { scope: "row" }, unbroken(each.node), inRoll(each)),
    h("td", {}, badge(each.result)),
    h("td.wide", {}, timeOut(each) && [timeline(each, axis), h("p", {}, timeOutText(each))]),
    h("td", {}, progress(each), workOf(each), whyNotDone(each)),
    h("td", {}, unbroken(each.requestedBy), others(each)),
    h("td.wide", {}, reasonOf(each)),
    h("td", {}, h("div.actions", {}, detailButton(each))),
  ],
});

const workOf = ({ outage }) => outage && [commandView(outage.command), outage.tasks.map(taskLine)];

const reasonOf = ({ reason, signal }) => [
  reason && h("p.clipped", { title: reason }, reason),
  signal && h("p.muted", {}, signal),
];

/** Why the work that was to follow the drain was not done. */
function whyNotDone(drainage) {
  const { ending, outage, result } = drainage;
  if (!ending || ending.reason === "Done" || !outage.message) return null;
  const isNews = ending.reason.toLowerCase() !== result.toLowerCase();
  const tag = isNews && h("span.tag.warn", {}, reasonName(ending.reason));
  return h("div.why", { title: outage.message }, tag, failureView(drainage), quoted(outage.message));
}

const inRoll = ({ roll }) => roll && h("p.muted", {}, unbroken(roll.name));
const by = (act, user) => user && h("p.muted", {}, act, words.colon, unbroken(user));
const others = (each) => [by(words.cancelledBy, each.cancelledBy), by(...uncordoning(each))];

/** From the first cordon of the rows on show to their last return. */
function axisOf(shown) {
  const spans = shown.map((each) => timeOut(each)).filter(Boolean);
  const [starts, ends] = [spans.map(({ from }) => from), spans.map(({ to }) => to)];
  return spans.length > 0 && { from: Math.min(...starts), to: Math.max(...ends) };
}

/** The node's time out of service, with the drain at its start. */
function timeline(drainage, axis) {
  const { from, to } = timeOut(drainage, axis.to);
  const share = (seconds) => (100 * seconds) / Math.max(1, axis.to - axis.from);
  const x = `${Math.min(99, share(from - axis.from))}%`;
  // However short, it must be seen.
  const until = (end) => ({ x, width: `${Math.max(1, share(end - from))}%`, height: "100%" });
  const bars = [
    h("rect.drained", until(to)),
    h("rect.draining", until(drainage.outage.drainedAt ?? to)),
  ];
  const label = `${formatTime(from)} – ${formatTime(to)}`;
  return h("div", { title: label }, h("svg.span", { role: "img", "aria-label": label }, bars));
}
