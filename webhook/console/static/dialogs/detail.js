// One Drainage in full, live.

import { cancelButton, retryButton, uncordonButton } from "./actions.js";
import { closeButton, keepLive, openDialog } from "./dialog.js";
import { h, update } from "../parts/dom.js";
import { evictedPods } from "../parts/evicted.js";
import { describeOptions } from "../parts/form.js";
import { reasonName, words } from "../text/language.js";
import { maintenanceButton } from "./maintenance.js";
import { maintenanceOf } from "../parts/membership.js";
import { badge, facts, note, progress, quoted, section, time, trouble } from "../parts/pieces.js";
import { awaitedNote } from "../parts/requests.js";
import { current, store, unfinishedOn } from "../store.js";

// More names than this under one cause would push the next cause out of view.
const NAMES_IN_VIEW = 5;

export function detailButton(drainage, label = words.details, key = "detail") {
  return h("button.link", { "data-key": key, onclick: () => openDetail(drainage) }, label);
}

function openDetail(opened) {
  const body = h("div.body", { tabindex: 0 });
  const actions = h("div.actions");
  const close = closeButton(words.close);
  const dialog = openDialog("detail", words.detailTitle(opened.node), body, actions, close);
  const evicted = evictedPods();
  keepLive(dialog, () => {
    const drainage = current(opened);
    update(body, trouble(), drainage ? sections(drainage, evicted) : h("p", {}, words.deleted));
    update(actions, drainage && action(drainage));
  });
}

function action(drainage) {
  if (!drainage.ended) return cancelButton(drainage);
  const node = store.nodes.get(drainage.node);
  const holdsCordon = node?.uncordonThrough === drainage.name && !node.unfinished.length;
  return holdsCordon && uncordonButton(node);
}

function sections(drainage, evicted) {
  const { pods, state, options, attachedVolumes } = drainage;
  const since = whatChanged(drainage);
  // What a drain said of its node as it ended may no longer be so.
  const message = !since && drainage.message;
  const others = unfinishedOn(drainage.node).filter((each) => each.uid !== drainage.uid);
  return [
    h("div.headline", {}, badge(state), h("code.muted", {}, drainage.name)),
    since && h("p.note.info", { "data-key": "since" }, since),
    drainage.awaited && awaitedNote(drainage),
    drainage.maintenanceUid && section("maintenance", membership(drainage)),
    section("progress", [
      progress(drainage),
      pods?.ignored > 0 && h("p.muted", {}, words.ignored(pods.ignored)),
      message && quoted(message),
      state === "partial" && options.podSelector && h("p.note.warn", {}, words.onlySelected),
    ]),
    causes("blockers", drainage, drainage.blockedPods),
    causes("leftBehind", drainage, pods?.remaining),
    attachedVolumes.length > 0 && section("attachedVolumes", names(attachedVolumes)),
    others.length > 0 && section("others", others.map(other)),
    section("timeline", timeline(drainage, message)),
    section("request", request(drainage)),
    drainage.evictions > 0 && section("evicted", evicted(drainage)),
  ];
}

/** What has become of the node since a drain ended, if that outdates it. */
function whatChanged({ name, node: nodeName, nodeUid, ended, touchedNode }) {
  if (!ended) return null;
  if (store.nodesForbidden) return words.nodeUnknown;
  const node = store.nodes.get(nodeName);
  if (!node || (nodeUid && node.uid !== nodeUid)) return words.nodeDeleted;
  return touchedNode && node.source !== name && words.nodeIsNow(words.states[node.state]);
}

function membership(drainage) {
  const maintenance = maintenanceOf(drainage);
  if (maintenance) return h("p", {}, maintenanceButton(maintenance, maintenance.name));
  const { unreadable, deleted } = words.maintenance;
  return h("p.muted", {}, store.maintenancesBarred ? unreadable : deleted);
}

/** A status has room for only so much, so the causes may not account for all `podsInAll`. */
function causes(key, drainage, podsInAll = 0) {
  const item = (cause) => {
    const remedies = cause.remedies.map((remedy) => retryButton(drainage, remedy));
    return note(cause, remedies, names(cause.pods, cause.count));
  };
  const rest = drainage[key].reduce((left, cause) => left - cause.count, podsInAll);
  const cut = rest > 0 && h("p.muted", {}, words.notListed(rest));
  const items = drainage[key].map(item);
  return items.length > 0 && section(key, [h("ul.notes", {}, items), cut]);
}

/** Says so if there are `count` in all, and not each has its name here. */
function names(listed, count = listed.length) {
  const cut = count > listed.length && h("span.muted", {}, words.notListed(count - listed.length));
  const all = h("p.pods", {}, listed.map((name) => [h("code", {}, name), " "]), cut);
  if (listed.length <= NAMES_IN_VIEW) return all;
  return h("details", {}, h("summary", {}, words.showNames(listed.length, count)), all);
}

const other = (drainage) =>
  h("p", {}, badge(drainage.state), " ", detailButton(drainage, drainage.name));

function timeline({ created, timeline }, shownAbove) {
  const step = (seconds, title, message) => {
    const said = message && message !== shownAbove && quoted(message);
    return h("li", {}, h("strong", {}, title), time(seconds), said);
  };
  const steps = timeline.map((each) => step(each.time, reasonName(each.reason), each.message));
  return h("ol.timeline", {}, step(created, words.requested), steps);
}

function request({ requestedBy, cancelledBy, uncordonedBy, options }) {
  return facts([
    [words.columns.requester, requestedBy],
    ...describeOptions(options),
    [words.cancelledBy, cancelledBy],
    [words.uncordonedBy, uncordonedBy],
  ]);
}
