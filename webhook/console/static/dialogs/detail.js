// One Drainage in full, live.

import { h, update } from "../parts/dom.js";
import { evictedPods } from "../parts/evicted.js";
import { describeOptions } from "../parts/form.js";
import { maintenanceOf } from "../parts/membership.js";
import {
  badge, facts, nameList, note, progress, quoted, section, time, trouble, uncordoning,
} from "../parts/pieces.js";
import { awaitedNote } from "../parts/requests.js";
import { current, store, unfinishedOn } from "../store.js";
import { reasonName, words } from "../text/language.js";
import { cancelButton, retryButton, uncordonButton } from "./actions.js";
import { closeButton, keepLive, openDialog } from "./dialog.js";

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
  const blockers = drainage.blockers.map((each) => (since ? { ...each, isPast: true } : each));
  const others = unfinishedOn(drainage.node).filter((each) => each.uid !== drainage.uid);
  return [
    h("div.headline", {}, badge(state), h("code.muted", {}, drainage.name)),
    since && h("p.note.info", { "data-key": "since" }, since),
    drainage.awaited && awaitedNote(drainage),
    drainage.maintenanceUid && section("maintenance", membership(drainage)),
    section("progress", [
      progress(drainage),
      pods?.ignored > 0 && h("p.muted", {}, words.ignored(pods.ignored)),
      message && !(drainage.ended && blockers.length) && quoted(message),
      state === "partial" && options.podSelector && h("p.note.warn", {}, words.onlySelected),
    ]),
    causes(since ? "pastBlockers" : "blockers", blockers, drainage, drainage.blockedPods),
    causes("leftBehind", drainage.leftBehind, drainage, pods?.remaining),
    attachedVolumes.length > 0 && section("attachedVolumes", nameList(attachedVolumes)),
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
  if (maintenance) return h("a", { href: `#maintenances?q=${maintenance.name}` }, maintenance.name);
  const { unreadable, deleted } = words.maintenance;
  return h("p.muted", {}, store.maintenancesBarred ? unreadable : deleted);
}

/** A status has room for only so much, so the causes may not account for all `podsInAll`. */
function causes(key, listed, drainage, podsInAll = 0) {
  const item = (cause) => {
    const remedies = cause.remedies.map((remedy) => retryButton(drainage, remedy));
    return note(cause, remedies, nameList(cause.pods, cause.count));
  };
  const rest = listed.reduce((left, cause) => left - cause.count, podsInAll);
  const cut = rest > 0 && h("p.muted", {}, words.notListed(rest));
  const items = listed.map(item);
  return items.length > 0 && section(key, [h("ul.notes", {}, items), cut]);
}

const other = (drainage) =>
  h("p", {}, badge(drainage.state), " ", detailButton(drainage, drainage.name));

function timeline({ created, timeline, outcome, blockers }, shownAbove) {
  const step = (seconds, title, message) => {
    const said = message && message !== shownAbove && quoted(message);
    return h("li", {}, h("strong", {}, title), time(seconds), said);
  };
  // The message of a drain's end repeats its blockers.
  const news = ({ reason, message }) => !(reason === outcome && blockers.length) && message;
  const steps = timeline.map((each) => step(each.time, reasonName(each.reason), news(each)));
  return h("ol.timeline", {}, step(created, words.requested), steps);
}

function request(drainage) {
  const { requestedBy, cancelledBy, options } = drainage;
  return facts([
    [words.columns.requester, requestedBy],
    ...describeOptions(options),
    [words.cancelledBy, cancelledBy],
    uncordoning(drainage),
  ]);
}
