// Why a queued Drainage is not safe to start. Its status has only a sentence, so a plan is asked for.

import * as api from "../api.js";
import { whyNot } from "../rights.js";
import { notify } from "../store.js";
import { words } from "../text/language.js";
import { h } from "./dom.js";
import { failure, isDanger, nameList, note, section } from "./pieces.js";

const awaitsSafety = ({ state, outage }) =>
  state === "queued" && outage?.waits.some((each) => each.reason === "NotSafe");

/** Gives the function that draws the findings for one Drainage. `offer` makes a remedy's button. */
export function unsafeFindings() {
  let content = () => h("p.muted", {}, words.planning);
  let fetchedFor = null;

  async function fetchPlan({ node, options: { tasks, ...options } }) {
    try {
      const { plan, refusal } = await api.plan({ ...options, nodeName: node });
      content = (offer) => (plan ? view(plan, offer) : refusal && failure(words.noData, refusal));
    } catch (error) {
      content = () => failure(words.noData, error.message);
    }
    notify();
  }

  return (drainage, offer) => {
    // A plan is a dry run, which takes the right to drain.
    if (!awaitsSafety(drainage) || whyNot("create", drainage.node)) return null;
    const cause = drainage.outage.waits.map((each) => each.message).join();
    if (cause !== fetchedFor) fetchPlan(drainage);
    fetchedFor = cause;
    const shown = content(offer);
    return shown && section("blockers", shown);
  };
}

function view({ findings }, offer) {
  const dangers = findings.filter(isDanger);
  const item = (each) => note(each, each.remedies.map(offer), nameList(each.pods));
  return dangers.length > 0 && h("ul.notes", {}, dangers.map(item));
}
