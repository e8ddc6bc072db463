// A Maintenance's plan: the verdict, each node's findings, and the nodes by zone with their turns.

import { words } from "../text/language.js";
import { h } from "./dom.js";
import { concerns, findingsView, verdictOf } from "./plan.js";
import { zonesView } from "./zones.js";

// A finding names no more pods than this, but its message counts them all.
const PODS_NAMED = 10;
const TONES = { safe: "good", notSafe: "bad", unchecked: "warn", skipped: "plain" };

const said = words.maintenance;

/** Every node of the Maintenance, in the order of their turns, with its `verdict`. */
function lineUp(plan) {
  const plans = new Map(plan.nodes.map((each) => [each.node, each]));
  const skipped = new Map(plan.skipped.map((each) => [each.node, each.message]));
  const turns = new Map(plan.order.map((name, index) => [name, index + 1]));
  const verdict = (name) => {
    if (skipped.has(name)) return "skipped";
    // A plan that is too long leaves nodes out.
    const isSafe = plans.get(name)?.safe ?? plan.safe;
    if (isSafe) return "safe";
    return plans.has(name) ? "notSafe" : "unchecked";
  };
  return [...new Set([...plan.order, ...plan.nodeNames])].map((name) => ({
    name,
    zone: plans.get(name)?.zone,
    turn: turns.get(name),
    verdict: verdict(name),
    findings: plans.get(name)?.findings ?? [],
    outlook: plans.has(name) && words.verdicts[verdictOf(plans.get(name))],
  }));
}

export function rollPlanView(plan, apply) {
  const nodes = lineUp(plan);
  const having = (verdict) => nodes.filter((each) => each.verdict === verdict);
  const tally = (verdict) => having(verdict).length > 0 && tag(verdict, having(verdict).length);
  const findings = (node) => nodeFindings(node, apply);
  const drained = nodes.length - having("skipped").length;
  const [tone, text] = headline(drained, having("notSafe").length, plan.safe);
  return [
    h(`p.verdict.${tone}`, { role: "status" }, text),
    h("p", {}, said.extent(drained, plan.maxUnavailable)),
    h("p.tallies", {}, Object.keys(TONES).map(tally)),
    having("skipped").length > 0 && h("p.note.warn", {}, said.whySkipped),
    plan.truncated && h("p.note.warn", {}, said.truncated),
    having("notSafe").map(findings),
    zonesView("tiles", nodes, tile),
    having("safe").map(findings),
  ];
}

function nodeFindings({ name, outlook, findings }, apply) {
  const parts = [h("h4", {}, name), h("p.muted", {}, outlook), findingsView(findings, apply)];
  return findings.length > 0 && h("div.findings", { "data-key": name }, parts);
}

function headline(drained, notSafe, isSafe) {
  if (notSafe) return ["bad", said.verdicts.notSafe];
  if (!drained) return ["warn", said.verdicts.nothing];
  return isSafe ? ["good", said.verdicts.safe] : ["warn", said.verdicts.unchecked];
}

const tag = (verdict, count) =>
  h(`span.tag.${TONES[verdict]}`, {}, said.nodeVerdicts[verdict], count && ` ${count}`);

function tile({ name, turn, verdict }) {
  const place = turn && h("span.muted", {}, `${turn}. `);
  return h(`li.${TONES[verdict]}`, { "data-key": name }, h("b", {}, place, name), tag(verdict));
}

/** What a user must have seen before it starts: just these nodes, and the harm on each. */
export function rollConcerns(plan) {
  const about = ({ name, verdict, findings }) => {
    const isCut = plan.truncated || findings.some((each) => each.pods.length >= PODS_NAMED);
    const texts = [...concerns({ findings }), ...concerns({ findings, truncated: isCut })];
    if (verdict !== "skipped") texts.push("is drained");
    return texts.map((text) => `${name} ${text}`);
  };
  const nodes = lineUp(plan);
  const unchecked = nodes.some((each) => each.verdict === "unchecked") ? ["unchecked"] : [];
  return [plan.nodeNames.join(), ...unchecked, ...nodes.flatMap(about)];
}
