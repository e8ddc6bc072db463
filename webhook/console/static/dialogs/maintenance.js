// One Maintenance in full, live.

import { h, update } from "../parts/dom.js";
import { describeOptions } from "../parts/form.js";
import { badge, bar, facts, quoted, section, time, trouble } from "../parts/pieces.js";
import { awaitedNote } from "../parts/requests.js";
import { zonesView } from "../parts/zones.js";
import { current, store } from "../store.js";
import { words } from "../text/language.js";
import { uncordonButton } from "./actions.js";
import { detailButton } from "./detail.js";
import { closeButton, keepLive, openDialog } from "./dialog.js";
import { steeringButtons } from "./steering.js";

const said = words.maintenance;

export function maintenanceButton(maintenance, label = words.details, key = "detail") {
  return h("button.link", { "data-key": key, onclick: () => openMaintenance(maintenance) }, label);
}

export function nodesDone({ state, nodes }) {
  const count = (wanted) => nodes.filter((each) => each.state === wanted).length;
  const total = nodes.length - count("skipped");
  return total > 0 && bar(state, count("done"), total, said.done(count("done"), total));
}

/** Gives a button only for a node that waits to be released. */
function releaseButton(maintenance, entry) {
  const awaitsRelease = maintenance.options.then === "AwaitRelease" && entry.state === "drained";
  const node = awaitsRelease && !maintenance.ended && cordonedFor(entry);
  return node && uncordonButton(node, said.release);
}

/** The node, while it has the cordon of the entry's Drainage. */
function cordonedFor(entry) {
  const node = store.nodes.get(entry.name);
  const isHeld = node?.cordoned && node.uncordonThrough === entry.drainage;
  return isHeld && !node.unfinished.length ? node : null;
}

function openMaintenance(opened) {
  const [body, actions] = [h("div.body", { tabindex: 0 }), h("div.actions")];
  const dialog = openDialog("detail.broad", opened.name, body, actions, closeButton(words.close));
  keepLive(dialog, () => {
    const barred = store.maintenancesBarred && said.forbidden;
    const maintenance = !barred && current(opened, store.maintenances);
    const gone = h("p", {}, barred || said.deleted);
    update(body, trouble(), maintenance ? sections(maintenance) : gone);
    update(actions, maintenance && steeringButtons(maintenance));
  });
}

function sections(maintenance) {
  const { state, ended, message, nodes, options } = maintenance;
  const request = facts([
    [words.columns.requester, maintenance.requestedBy],
    [words.columns.created, time(maintenance.created)],
    [words.cancelledBy, maintenance.cancelledBy],
    [said.selector, options.nodeSelector],
    ...describeOptions(options, store.maintenanceFields.filter(isSetting)),
  ]);
  return [
    h("div.headline", {}, badge(state, said.phases), nodesDone(maintenance)),
    maintenance.awaited && awaitedNote(maintenance),
    ended && h("p.note.info", { "data-key": "past" }, said.past),
    message && quoted(message),
    section("nodes", zonesView("tiles", nodes, (entry) => tile(maintenance, entry))),
    section("request", request),
  ];
}

// The form's label for the selector reads only beneath the list of nodes.
const isSetting = (field) => field.name !== "nodeSelector";

function tile(maintenance, entry) {
  const { name, state, message } = entry;
  const drainage = store.drainages.get(entry.drainage);
  // Nothing else will lift these cordons.
  const isLeft = state === "failed" || (state === "drained" && maintenance.ended);
  const left = isLeft && cordonedFor(entry);
  const actions = [
    left ? uncordonButton(left) : releaseButton(maintenance, entry),
    drainage?.maintenanceUid === maintenance.uid && detailButton(drainage),
  ];
  return h(
    `li.${state}`,
    { "data-key": name },
    h("b", {}, name),
    badge(state, said.steps),
    message && quoted(message),
    h("div.actions", {}, actions),
  );
}
