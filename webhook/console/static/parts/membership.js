// Which roll a node or a Drainage belongs to, and what acting on it does to that.

import { current, isForbidden, store } from "../store.js";
import { words } from "../text/language.js";

// Once the right to read them has gone, the copy falls behind.
export const readable = (kind) => (isForbidden(kind) ? [] : [...store[kind].values()]);

export const rollOf = ({ roll }) => roll && !isForbidden(roll.kind) && current(roll);

/** A roll lists a node as Draining once it has a slot, though its Drainage may still be queued. */
export function stepOf({ state, drainage }) {
  const isQueued = state === "draining" && store.drainages.get(drainage)?.state === "queued";
  return isQueued ? "queued" : state;
}

/** By node, the unfinished `roll` of this kind that has it, and the node's `entry` there. */
export function entriesIn(kind) {
  const entries = (roll) => roll.nodes.map((entry) => [entry.name, { roll, entry }]);
  return new Map(readable(kind).filter((roll) => !roll.ended).flatMap(entries));
}

/** The Drainage's roll, if that goes on and is at this very Drainage. */
export function relyingOn(drainage) {
  const roll = rollOf(drainage);
  const goesOn = roll && !roll.ended && !roll.cancelAsked;
  return goesOn && roll.nodes.some((each) => each.drainage === drainage.name) ? roll : null;
}

/** The Drainage of the roll whose cordon the entry's node has, if any. */
export function cordonOf(roll, entry) {
  // For a user who may not read nodes, the outage says whether its node has returned.
  const { cordonedAt, endedAt } = store.drainages.get(entry.drainage)?.outage ?? {};
  const onRecord = cordonedAt && !endedAt && entry.drainage;
  const name = isForbidden("nodes") ? onRecord : store.nodes.get(entry.name)?.cordonedBy;
  const owner = store.drainages.get(name);
  return owner?.roll?.uid === roll.uid ? owner : null;
}

export function cancelEffect(drainage) {
  const said = words.roll.onCancelDrain;
  if (isForbidden(drainage.roll?.kind)) return { text: said.unknown };
  const roll = relyingOn(drainage);
  const onFailure = roll?.options.onFailure ?? "Pause";
  return roll && { text: said[onFailure](roll.name), liftsCordon: onFailure === "Continue" };
}

export function uncordonEffect(drainage) {
  const said = words.roll.onUncordon;
  const { then } = drainage.options;
  const [roll, state] = [relyingOn(drainage), drainage.outage?.state];
  const { name } = drainage.roll ?? drainage;
  if (then === "StayCordoned") return { tone: "warn", text: said.retired(name) };
  if (roll && state === "failed") return { tone: "info", text: said.failed(roll.name) };
  if (!then || !["drained", "returning"].includes(state)) return null;
  if (then !== "AwaitRelease") return { tone: "warn", text: said.early };
  return roll && { tone: "info", text: said[roll.paused ? "paused" : "released"](roll.name) };
}
