// The dialog that changes a Maintenance under way.

import * as api from "../api.js";
import { h } from "../parts/dom.js";
import { optionsForm } from "../parts/form.js";
import { remedyLabel } from "../parts/remedies.js";
import { awaitingSidecar } from "../parts/requests.js";
import { whyNotRoll } from "../rights.js";
import { current, store } from "../store.js";
import { words } from "../text/language.js";
import { button } from "./actions.js";
import { openConfirmation } from "./confirm.js";
import { canChange, steeringObstacle } from "./steering.js";

const said = words.roll.change;

/** With a `remedy`, the form opens with that change made. */
export function changeButton(roll, remedy) {
  const label = remedy ? said.withRemedy(remedyLabel(remedy), roll.name) : said.label;
  const open = () => openChange(roll, remedy);
  return canChange(roll) && button(label, label, whyNotRoll("patch", roll), open);
}

/** The merge patch between two specs, which leaves alone what a colleague has changed meanwhile. */
function difference(before, after) {
  const isNested = (value) => value?.constructor === Object;
  const differs = (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]);
  const change = (old, now) => (isNested(old) && isNested(now) ? difference(old, now) : now);
  const keys = Object.keys({ ...before, ...after }).filter(differs);
  return Object.fromEntries(keys.map((key) => [key, change(before[key], after[key]) ?? null]));
}

function openChange(opened, remedy) {
  const { name, uid, generation, options: given } = opened;
  let specs = null; // before and after, once the form has been read
  const form = optionsForm({
    layout: {
      fields: store.fields.maintenances.filter((field) => !field.fixed),
      inView: ["maxUnavailable", "onFailure", "window"],
      async read(typed) {
        const answers = [form.first, typed].map(api.maintenances.options);
        const [before, after] = await Promise.all(answers);
        return { ...after, options: after.options && [before.options, after.options] };
      },
    },
    given,
    draft: `${uid} ${generation}`,
    onEdit: () => show(null),
    onRead: show,
  });

  function show(read) {
    specs = read;
    refresh();
  }

  const { dialog, refresh } = openConfirmation({
    kind: "small",
    title: said.title(name),
    subject: name,
    body: h("div.body", {}, h("p.note.info", {}, said.effect), form.element),
    labels: { dismiss: words.discard, confirm: said.confirm, busy: said.busy },
    render: () => ({
      obstacle: steeringObstacle(current(opened)),
      waiting: !specs || !Object.keys(difference(...specs)).length,
    }),
    prepare: () => write(opened, difference(...specs)),
  });
  form.keepDraft(dialog);
  if (remedy) form.apply(remedy);
}

function write(opened, spec) {
  const { name } = opened;
  // Until the reply has come, a later generation may be a colleague's.
  let generation = Infinity;
  return {
    send: async () => ({ generation } = await api.steer("change", opened, { spec })),
    happened: () => current(opened)?.generation >= generation,
    otherwise: said.unknown,
    progress() {
      const now = current(opened);
      if (!now || now.ended) return { tone: "warn", text: steeringObstacle(now) };
      if (now.generation < generation || now.awaited) return awaitingSidecar(now, said.asked(name));
      return { tone: "good", text: said.done(name) };
    },
  };
}
