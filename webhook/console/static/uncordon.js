// The confirmation of "Enable scheduling".

import * as api from "./api.js";
import { openConfirmation } from "./confirm.js";
import { h } from "./dom.js";
import { reasonName, words } from "./language.js";
import { facts, time } from "./parts.js";
import { awaitingSidecar } from "./requests.js";
import { current, store } from "./store.js";

/** `drainage` is the one whose cordon it is. */
export function openUncordon(drainage) {
  const { node } = drainage;
  const why = facts([
    [words.columns.reason, drainage.reason || words.noReason],
    [words.columns.requester, drainage.requestedBy],
    [words.columns.created, time(drainage.created)],
  ]);
  const found = drainage.foundCordoned && h("p.note.warn", {}, words.foundCordoned);
  openConfirmation({
    kind: "small",
    title: words.uncordonTitle(node),
    subject: node,
    body: h("div.body", {}, h("p", {}, words.uncordonEffect(node)), why, found),
    labels: { dismiss: words.keepCordoned, confirm: words.uncordon, busy: words.uncordoning },
    render: () => ({ obstacle: obstacle(drainage) }),
    prepare: () => ({
      send: () => api.uncordon(drainage),
      happened: () => current(drainage)?.uncordonAsked,
      progress: () => progress(node, current(drainage)),
    }),
  });
}

function obstacle(drainage) {
  const node = store.nodes.get(drainage.node);
  const isAsRead = node?.cordoned && node.uncordonThrough === drainage.name && current(drainage);
  if (!isAsRead || node.unfinished.length) return words.nodeChanged(drainage.node);
  return current(drainage).uncordonAsked && words.alreadyAsked;
}

function progress(node, drainage) {
  if (!drainage) return { tone: "warn", text: words.deleted };
  const answer = drainage.uncordonAnswer;
  if (!answer) return awaitingSidecar(drainage, words.uncordonAsked(node));
  if (answer.done) return { tone: "good", text: words.uncordonDone(node) };
  return { tone: "bad", text: words.uncordonFailed(node, reasonName(answer.reason)) };
}
