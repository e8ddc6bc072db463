// The dialog that starts a Maintenance.

import * as api from "../api.js";
import { optionsForm } from "../parts/form.js";
import { nodeNames } from "../parts/membership.js";
import { awaitingSidecar } from "../parts/requests.js";
import { rollConcerns, rollPlanView } from "../parts/rollplan.js";
import { store } from "../store.js";
import { words } from "../text/language.js";
import { objection } from "./drain.js";
import { openPlanned } from "./planning.js";

const said = words.maintenance;

export function openRoll() {
  openPlanned({
    title: said.create,
    subject: said.create,
    labels: { confirm: said.start, busy: words.starting },
    makeForm: (handlers) => optionsForm({ layout: layout(), ...handlers }),
    // As for a single drain, a reason and `onHarm` change no plan.
    question: ({ drain: { reason, onHarm, ...drain }, ...spec }) => ({ ...spec, drain }),
    ask: api.maintenances.plan,
    view: rollPlanView,
    concerns: rollConcerns,
    objection: (spec, plan) => objection(spec.drain, plan),
    write,
  });
}

const layout = () => ({
  fields: store.maintenanceFields,
  inView: ["nodeNames", "nodeSelector", "maxUnavailable", "topologyKey", "then", "reason"],
  read: api.maintenances.options,
});

/** With the plan's names beside a selector, the webhook refuses if that now matches others. */
function write(spec, plan) {
  const every = () => [...store.maintenances.values()];
  const earlier = new Set(every().map((each) => each.uid));
  const sorted = (names) => names.toSorted().join();
  const isAlike = (each) =>
    !earlier.has(each.uid) && sorted(nodeNames(each)) === sorted(plan.nodeNames);
  let uid = null;
  const created = () => every().find((each) => (uid ? each.uid === uid : isAlike(each)));
  return {
    async send() {
      ({ uid } = await api.maintenances.create({ ...spec, nodeNames: plan.nodeNames }));
    },
    happened: created,
    progress: () => progress(created()),
  };
}

function progress(maintenance) {
  if (!maintenance || maintenance.state === "pending") {
    return awaitingSidecar(maintenance, said.asked);
  }
  const { name, state, message } = maintenance;
  if (state === "failed") return { tone: "bad", text: said.failed(name, message) };
  return { tone: "good", text: said.started(name) };
}
