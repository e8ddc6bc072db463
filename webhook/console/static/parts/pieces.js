// The pieces that several views show in the same way.

import { isSidecarDown, store } from "../store.js";
import { chinese, formatTime, meaningOf, reasonName, words } from "../text/language.js";
import { h } from "./dom.js";

// These end a drain, so "stuck" would mislead.
const REFUSALS = ["DaemonSet", "EmptyDir", "NoController"];

export const badge = (state, names = words.states) => h(`span.badge.${state}`, {}, names[state]);

export const time = (seconds) =>
  h("time", { datetime: new Date(seconds * 1000).toISOString() }, formatTime(seconds));

/** The cluster's words are English in either language, which a screen reader needs to know. */
export const quoted = (message) => h("p", { lang: "en" }, message);

/** In another language than English, what the reason means comes before the cluster's words. */
function explained(reason, message) {
  return meaningOf(reason) ? [h("p", {}, meaningOf(reason)), original(message)] : quoted(message);
}

/** A message whose gist the page has given in its own words, and so folds unless it is English. */
export const original = (message) =>
  chinese ? h("details", {}, h("summary", {}, words.original), quoted(message)) : quoted(message);

/** A name or an address, which is broken only if it is longer than a line. */
export const unbroken = (name) => h("span.name", {}, name);

export const failure = (title, message) =>
  h("div.note.bad", { role: "alert" }, h("strong", {}, title), quoted(message));

/** Why what is shown may be out of date. A dialog repeats it, as it covers the page's banner. */
export function trouble() {
  const text = isSidecarDown() ? words.nothingIsCurrent : store.trouble;
  return text && h("p.note.bad", { "data-key": "trouble" }, text);
}

export function section(key, content) {
  const title = words.sections[key];
  return h("section", { "data-key": key, "aria-label": title }, h("h3", {}, title), content);
}

/** Labels with their values. Those without a value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return h("dl", {}, given.map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]));
}

export const podName = (pod) => `${pod.namespace}/${pod.name}`;

export function progress({ pods, state }) {
  if (!pods) return null;
  const total = pods.removed + pods.remaining;
  if (!total) return h("span.muted", {}, words.nothingToRemove);
  return bar(state, pods.removed, total, words.removed(pods.removed, total));
}

export function bar(state, value, max, text) {
  const drawn = h("progress", { max, value, "aria-label": text });
  return h(`div.progress.${state}`, {}, drawn, h("span", {}, text));
}

/** Whether a finding is stuck, or does harm that nobody has accepted. */
export const isDanger = ({ stuck, harm, accepted }) => stuck || (harm && !accepted);

/** A cause that holds pods or left them behind, or a plan's finding. `more` goes beneath it. */
export function note({ reason, stuck, harm, accepted, count, message, isPast }, ...more) {
  return h(
    `li.note.${isPast ? "plain" : isDanger({ stuck, harm, accepted }) ? "bad" : "warn"}`,
    {},
    h("strong", {}, reasonName(reason)),
    count > 0 && h("b.count", {}, words.podCount(count)),
    stuck && !isPast && !REFUSALS.includes(reason) && h("span.tag.bad", {}, words.stuck),
    harm && h("span.tag.bad", {}, words.harm),
    accepted && h("span.tag.plain", {}, words.accepted),
    explained(reason, message),
    more,
  );
}

export function table(label, columns, rows) {
  const heads = columns.map((key) => h(`th.${key}`, { scope: "col" }, words.columns[key]));
  const head = h("thead", {}, h("tr", {}, heads));
  return h("table", { "aria-label": label }, head, h("tbody", {}, rows));
}

/** Who asked for a Drainage's cordon to be lifted, as a label and a value that tell how it went. */
export function uncordoning({ uncordonedBy, uncordonAnswer: answer }) {
  if (!uncordonedBy || answer?.reason === "Uncordoned") return [words.uncordonedBy, uncordonedBy];
  const outcome = answer ? reasonName(answer.reason) : words.notAnswered;
  return [words.uncordonAskedBy, `${uncordonedBy} (${outcome})`];
}

// More names than this under one cause would push the next cause out of view.
const NAMES_IN_VIEW = 5;

/** Says so if there are `count` in all, and not each has its name here. */
export function nameList(listed, count = listed.length) {
  const cut = count > listed.length && h("span.muted", {}, words.notListed(count - listed.length));
  const all = h("p.pods", {}, listed.map((name) => [h("code", {}, name), " "]), cut);
  if (listed.length <= NAMES_IN_VIEW) return all;
  return h("details", {}, h("summary", {}, words.showNames(listed.length, count)), all);
}

/** For names that are themselves the news, so that a long list still shows its first ones. */
export function leadingNames(listed) {
  const [first, rest] = [listed.slice(0, NAMES_IN_VIEW), listed.slice(NAMES_IN_VIEW)];
  const names = (some) => h("p.pods", {}, some.map((name) => [h("code", {}, name), " "]));
  const more = h("details", {}, h("summary", {}, words.roll.more(rest.length)), names(rest));
  return [names(first), rest.length > 0 && more];
}
