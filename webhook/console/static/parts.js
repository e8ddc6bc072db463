// The pieces that several views show in the same way.

import { h } from "./dom.js";
import { formatTime, reasonName, words } from "./language.js";

// These end a drain, so "stuck" would mislead.
const REFUSALS = ["DaemonSet", "EmptyDir", "NoController"];

export const badge = (state) => h(`span.badge.${state}`, {}, words.states[state]);

export const time = (seconds) =>
  h("time", { datetime: new Date(seconds * 1000).toISOString() }, formatTime(seconds));

/** The cluster's words are English in either language, which a screen reader needs to know. */
export const quoted = (message) => h("p", { lang: "en" }, message);

export const refusal = (message) =>
  h("div.note.bad", { role: "alert" }, h("strong", {}, words.refused), quoted(message));

export function progress({ pods, state }) {
  if (!pods) return null;
  const total = pods.removed + pods.remaining;
  if (!total) return h("span.muted", {}, words.nothingToRemove);
  const text = words.removed(pods.removed, total);
  const bar = { max: total, value: pods.removed, "aria-label": text };
  return h(`div.progress.${state}`, {}, h("progress", bar), h("span", {}, text));
}

/** A blocker, a pod left behind or a plan's finding, with the pods that it is about. */
export function note({ reason, stuck, message }, pods, ...more) {
  return h(
    `li.note.${stuck ? "bad" : "warn"}`,
    {},
    h("strong", {}, reasonName(reason)),
    stuck && !REFUSALS.includes(reason) && h("span.tag.bad", {}, words.stuck),
    h("p.pods", {}, pods.map((pod) => [h("code", {}, pod), " "])),
    quoted(message),
    more,
  );
}

export function table(label, columns, rows) {
  const heads = columns.map((key) => h(`th.${key}`, { scope: "col" }, words.columns[key]));
  const head = h("thead", {}, h("tr", {}, heads));
  return h("table", { "aria-label": label }, head, h("tbody", {}, rows));
}
