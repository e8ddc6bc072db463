// One Drainage in full, live.

import { h, update } from "../parts/dom.js";
import { evictedPods } from "../parts/evicted.js";
import { describeOptions } from "../parts/form.js";
import { relyingOn, rollOf } from "../parts/membership.js";
import { failureView, outageView, timeOut, timeOutText } from "../parts/outage.js";
import {
  badge, facts, nameList, note, progress, quoted, section, time, trouble, uncordoning,
} from "../parts/pieces.js";
import { awaitedNote } from "../parts/requests.js";
import { taskView, versionsView } from "../parts/tasks.js";
import { unsafeFindings } from "../parts/unsafe.js";
import { current, isForbidden, rebootsOn, store, unfinishedOn } from "../store.js";
import { reasonName, words } from "../text/language.js";
import { cancelButton, retryButton, uncordonButton } from "./actions.js";
import { changeButton } from "./change.js";
import { closeButton, keepLive, openDialog } from "./dialog.js";
import { rerunButton } from "./rerun.js";
import { steerButton } from "./steering.js";

export function detailButton(drainage, label = words.details, key = "detail") {
  return h("button.link", { "data-key": key, onclick: () => openDetail(drainage) }, label);
}

function openDetail(opened) {
  const body = h("div.body", { tabindex: 0 });
  const actions = h("div.actions");
  const close = closeButton(words.close);
  const dialog = openDialog("detail", words.detailTitle(opened.node), body, actions, close);
  const fetched = { evicted: evictedPods(), unsafe: unsafeFindings() };
  keepLive(dialog, () => {
    const drainage = current(opened);
    update(body, trouble(), drainage ? sections(drainage, fetched) : h("p", {}, words.deleted));
    update(actions, drainage && action(drainage));
  });
}

function action(drainage) {
  if (!drainage.ended) return cancelButton(drainage);
  const roll = relyingOn(drainage);
  const node = store.nodes.get(drainage.node);
  const holdsCordon = node?.uncordonThrough === drainage.name && !node.unfinished.length;
  return [
    holdsCordon && uncordonButton(node),
    drainage.awaitsReboot && cancelButton(drainage),
    rerunButton(drainage),
    roll?.paused && steerButton(roll, "resume"),
  ];
}

function sections(drainage, { evicted, unsafe }) {
  const { pods, state, options, attachedVolumes } = drainage;
  const tasks = drainage.outage?.tasks ?? [];
  const since = whatChanged(drainage);
  // What a drain said of its node as it ended may no longer be so.
  const message = !since && drainage.message;
  const blockers = drainage.blockers.map((each) => (since ? { ...each, isPast: true } : each));
  const onNode = [...rebootsOn(drainage.node), ...unfinishedOn(drainage.node)];
  const others = onNode.filter((each) => each.uid !== drainage.uid);
  return [
    h("div.headline", {}, badge(drainage.result), h("code.muted", {}, drainage.name)),
    since && h("p.note.info", { "data-key": "since" }, since),
    drainage.awaited && awaitedNote(drainage),
    drainage.roll && section(drainage.roll.kind, membership(drainage)),
    outageSection(drainage, since),
    unsafe(drainage, (remedy) => remedyOffer(drainage, remedy)),
    tasks.length > 0 && section("tasks", h("ul.members", {}, tasks.map(taskView))),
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
  if (isForbidden("nodes")) return words.nodeUnknown;
  const node = store.nodes.get(nodeName);
  if (!node || (nodeUid && node.uid !== nodeUid)) return words.nodeDeleted;
  return touchedNode && node.source !== name && words.nodeIsNow(words.states[node.state]);
}

function membership(drainage) {
  const { kind, name } = drainage.roll;
  const isRetried = drainage.state === "failed" && relyingOn(drainage)?.paused;
  const link = rollOf(drainage) ? h("a", { href: `#${kind}?q=${name}` }, name) : name;
  return [h("p", {}, link), isRetried && h("p.note.info", {}, words.roll.wayOn(name))];
}

/** What follows the drain. While that runs, its blockers say what it waits for. */
function outageSection(drainage, isOutdated) {
  const { outage, blockers, state, message } = drainage;
  if (!outage) return null;
  const waits = outage.open && !(state === "draining" && blockers.length) ? outage.waits : [];
  const isTold = waits.length || outage.message === message || (!outage.open && blockers.length);
  const isOld = isOutdated && outage.state === "recovering";
  const lines = [
    timeOut(drainage) && h("p", {}, words.columns.out, words.colon, timeOutText(drainage)),
    failureView(drainage),
    outageView({ waits, command: outage.command }),
    outage.versions && versionsView(outage.versions),
    !isTold && !isOld && outage.message && quoted(outage.message),
  ].flat(Infinity);
  return lines.some(Boolean) && section("outage", h("div.lines", {}, lines));
}

/** A roll makes its own Drainages, so there the remedy is a change of the roll. */
function remedyOffer(drainage, remedy) {
  const roll = relyingOn(drainage);
  return roll ? changeButton(roll, [remedy]) : retryButton(drainage, remedy);
}

/** A status has room for only so much, so the causes may not account for all `podsInAll`. */
function causes(key, listed, drainage, podsInAll = 0) {
  const item = (cause) => {
    const remedies = cause.remedies.map((each) => remedyOffer(drainage, each));
    return note(cause, remedies, nameList(cause.pods, cause.count));
  };
  const rest = listed.reduce((left, cause) => left - cause.count, podsInAll);
  const cut = rest > 0 && h("p.muted", {}, words.notListed(rest));
  const items = listed.map(item);
  return items.length > 0 && section(key, [h("ul.notes", {}, items), cut]);
}

function other(drainage) {
  const reboot = drainage.awaitsReboot && h("span.tag.warn", {}, reasonName("Reboot"));
  return h("p", {}, badge(drainage.state), " ", detailButton(drainage, drainage.name), reboot);
}

function timeline({ created, timeline, ending, outcome, blockers, options }, shownAbove) {
  const step = (seconds, title, message) => {
    const said = message && message !== shownAbove && quoted(message);
    return h("li", {}, h("strong", {}, title), seconds && time(seconds), said);
  };
  // The message of a drain's end repeats its blockers.
  const news = ({ reason, message }) => !(reason === outcome && blockers.length) && message;
  // Where more follows the drain, its success is not that of the whole.
  const title = ({ reason }) =>
    options.then && reason === "Succeeded" ? words.drainEnded : reasonName(reason);
  const steps = timeline.map((each) => step(each.time, title(each), news(each)));
  const last = ending && step(ending.time, title(ending));
  return h("ol.timeline", {}, step(created, words.requested), steps, last);
}

function request(drainage) {
  const { requestedBy, cancelledBy, options } = drainage;
  return facts([
    [words.columns.requester, requestedBy],
    [words.signal, drainage.signal],
    ...describeOptions(options),
    [words.cancelledBy, cancelledBy],
    uncordoning(drainage),
  ]);
}
