// One Drainage in full, live.

import { cancelButton, uncordonButton } from "./actions.js";
import { closeButton, openDialog } from "./dialog.js";
import { h, update } from "./dom.js";
import { describeOptions } from "./form.js";
import { reasonName, words } from "./language.js";
import { badge, note, progress, quoted, time } from "./parts.js";
import { store, subscribe } from "./store.js";

export function detailButton(drainage) {
  const onclick = () => openDetail(drainage);
  return h("button.link", { "data-key": "detail", onclick }, words.details);
}

function openDetail({ name, node }) {
  const body = h("div.body", { tabindex: 0 });
  const actions = h("div.actions");
  const close = closeButton(words.close);
  const dialog = openDialog("detail", words.detailTitle(node), body, actions, close);
  const stop = subscribe(() => {
    const drainage = store.drainages.get(name);
    const trouble = store.trouble && h("p.note.bad", { "data-key": "trouble" }, store.trouble);
    update(body, trouble, drainage ? sections(drainage) : h("p", {}, words.deleted));
    update(actions, drainage && action(drainage));
  });
  dialog.addEventListener("close", stop);
}

function action(drainage) {
  if (!drainage.ended) return cancelButton(drainage);
  const node = store.nodes.get(drainage.node);
  return node?.uncordonThrough === drainage.name && uncordonButton(node);
}

function sections(drainage) {
  const { pods, state, options } = drainage;
  return [
    h("div.headline", {}, badge(state), h("code.muted", {}, drainage.name)),
    section("progress", [
      progress(drainage),
      pods?.ignored > 0 && h("p.muted", {}, words.ignored(pods.ignored)),
      drainage.message ? quoted(drainage.message) : h("p", {}, words.unanswered),
      state === "partial" && options.podSelector && h("p.note.warn", {}, words.onlySelected),
    ]),
    notes("blockers", drainage.blockers),
    notes("leftBehind", drainage.leftBehind),
    section("timeline", timeline(drainage)),
    section("request", request(drainage)),
  ];
}

function section(key, content) {
  const title = words.sections[key];
  return h("section", { "data-key": key, "aria-label": title }, h("h3", {}, title), content);
}

/** One budget may hold fifty pods, and is shown once. */
function notes(key, entries) {
  const groups = new Map();
  for (const entry of entries) {
    const cause = `${entry.reason} ${entry.message}`;
    if (!groups.has(cause)) groups.set(cause, [entry, []]);
    groups.get(cause)[1].push(`${entry.namespace}/${entry.name}`);
  }
  const items = [...groups.values()].map(([entry, pods]) => note(entry, pods));
  return items.length > 0 && section(key, h("ul.notes", {}, items));
}

function timeline({ created, timeline, message: shownAbove }) {
  const step = (seconds, title, message) => {
    const said = message && message !== shownAbove && quoted(message);
    return h("li", {}, h("strong", {}, title), time(seconds), said);
  };
  const steps = timeline.map((each) => step(each.time, reasonName(each.reason), each.message));
  return h("ol.timeline", {}, step(created, words.requested), steps);
}

function request({ requestedBy, cancelledBy, options }) {
  const facts = [
    [words.columns.requester, requestedBy],
    ...describeOptions(options),
    [words.cancelledBy, cancelledBy],
  ];
  const given = facts.filter(([, value]) => value);
  return h("dl", {}, given.map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]));
}
