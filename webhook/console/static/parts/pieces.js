// The pieces that several views show in the same way.

import { h } from "./dom.js";
import { formatTime, reasonName, words } from "../text/language.js";
import { store } from "../store.js";

// These end a drain, so "stuck" would mislead.
const REFUSALS = ["DaemonSet", "EmptyDir", "NoController"];

export const badge = (state, names = words.states) => h(`span.badge.${state}`, {}, names[state]);

export const time = (seconds) =>
  h("time", { datetime: new Date(seconds * 1000).toISOString() }, formatTime(seconds));

/** The cluster's words are English in either language, which a screen reader needs to know. */
export const quoted = (message) => h("p", { lang: "en" }, message);

export const failure = (title, message) =>
  h("div.note.bad", { role: "alert" }, h("strong", {}, title), quoted(message));

/** Why what is shown may be out of date. A dialog repeats it, as it covers the page's banner. */
export const trouble = () =>
  store.trouble && h("p.note.bad", { "data-key": "trouble" }, store.trouble);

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

/** A cause that holds pods or left them behind, or a plan's finding. `more` goes beneath it. */
export function note({ reason, stuck, harm, count, message }, ...more) {
  return h(
    `li.note.${stuck || harm ? "bad" : "warn"}`,
    {},
    h("strong", {}, reasonName(reason)),
    count > 0 && h("b.count", {}, words.podCount(count)),
    stuck && !REFUSALS.includes(reason) && h("span.tag.bad", {}, words.stuck),
    harm && h("span.tag.bad", {}, words.harm),
    quoted(message),
    more,
  );
}

export function table(label, columns, rows) {
  const heads = columns.map((key) => h(`th.${key}`, { scope: "col" }, words.columns[key]));
  const head = h("thead", {}, h("tr", {}, heads));
  return h("table", { "aria-label": label }, head, h("tbody", {}, rows));
}
