// A plan: the verdict, the findings with a button for their remedy, and what happens to each pod.

import { h } from "./dom.js";
import { words } from "./language.js";
import { note, table } from "./parts.js";
import { remedyButtons } from "./remedies.js";

// What cannot be undone comes first.
const ACTIONS = ["Abandon", "Delete", "Evict", "Wait", "Ignore"];
const TONES = { Abandon: "bad", Delete: "bad", Evict: "info", Wait: "warn", Ignore: "plain" };
const OUTCOME_TONES = { Clear: "good", Warned: "warn", Blocked: "bad", Abandoned: "bad" };

/** `apply(remedy)` changes an option. */
export function planView(plan, apply) {
  if (!plan) return h("p.note.warn", {}, words.noPlan);
  const groups = ACTIONS.map((action) => plan.pods.filter((pod) => pod.action === action));
  const tallies = groups.filter((pods) => pods.length).map((pods) => tag(pods[0], pods.length));
  const outcome = plan.outcome === "Clear" && plan.findings.length ? "Warned" : plan.outcome;
  const findings = plan.findings.map((each) => note(each, [], remedyButtons(each, apply)));
  return [
    h(`p.verdict.${OUTCOME_TONES[outcome]}`, { role: "status" }, words.outcomes[outcome]),
    h("p.tallies", {}, tallies.length ? tallies : words.noPods),
    plan.truncated && h("p.note.warn", {}, words.truncated),
    findings.length > 0 && h("ul.notes", {}, findings),
    tallies.length > 0 && table(words.pods, ["pod", "owner", "action"], groups.flat().map(row)),
  ];
}

function tag({ action }, count) {
  return h(`span.tag.${TONES[action]}`, {}, words.actions[action], count && ` ${count}`);
}

function row(pod) {
  return h(
    "tr",
    {},
    h("td", {}, h("code", {}, `${pod.namespace}/${pod.name}`)),
    h("td.muted", {}, pod.owner || words.noOwner),
    h("td", {}, tag(pod)),
  );
}
