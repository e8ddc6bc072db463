// An outage as its status tells it: what it waits for, who is at work on it, and how long it is.

import {
  briefTime, chinese, failureMeaning, formatDuration, inBothZones, meaningOf, reasonName, words,
} from "../text/language.js";
import { h } from "./dom.js";
import { nameList, original, quoted, unbroken } from "./pieces.js";
import { taskLine } from "./tasks.js";

// The command's own line says what these would.
const ABOUT_THE_COMMAND = ["CommandRunning"];
// These are worth a person's notice before they are stuck.
const TROUBLE = ["NotSafe", "Backoff", "Inhibited", "Error", "TaskPending"];

/** An entry of `waitingFor`. `window` is that of its roll, and `node` may lead the line. */
export function waitView(wait, window, node) {
  const { reason, object, message, until, stuck, stuckAfter } = wait;
  const label = [stuck && [words.stuck, words.colon], reasonName(reason)];
  const opens = reason === "Window" && until && words.opens(inBothZones(until, window?.timeZone));
  const line = [
    node && h("b", {}, unbroken(node)),
    h(`span.tag.${stuck ? "bad" : "info"}`, {}, label),
    // In English, the message names the object.
    chinese && object && h("code", {}, object),
    opens || (until && h("span.muted", {}, untilText(wait))),
    stuckAfter && !stuck && h("span.muted", {}, words.stuckAfter(briefTime(stuckAfter))),
  ];
  const isTrouble = stuck || TROUBLE.includes(reason);
  const meaning = isTrouble && meaningOf(reason) && h("p", {}, meaningOf(reason));
  // With no object, only the cluster's own message says what the trouble is about.
  const cause = isTrouble && !object ? quoted(message) : original(message);
  return h("div.wait", {}, h("div.summary", {}, line), meaning, !opens && cause);
}

function untilText({ reason, until, stuck }) {
  if (reason === "Backoff") return words.retryAt(briefTime(until));
  return !stuck && words.until(briefTime(until));
}

/** The cause of a failure and the objects behind it, for those who do not read its message. */
export function failureView({ failure, blockers, leftBehind, attachedVolumes }) {
  if (!chinese || !failure) return null;
  const tag = (reason) => h("span.tag.bad", {}, reasonName(reason));
  const cause = ({ reason, pods, count }) => [tag(reason), nameList(pods, count)];
  const volumes = attachedVolumes.length > 0 && nameList(attachedVolumes);
  const line = [tag(failure), [...blockers, ...leftBehind].map(cause), volumes];
  return [h("div.summary", {}, line), h("p", {}, failureMeaning(failure))];
}

/** Who runs or ran `--exec` on the node, since when, and how it ended. */
export function commandView(command) {
  if (!command) return null;
  const { user, host, startedAt, endedAt, exitCode, failed, rerun } = command;
  const state = failed ? "failed" : exitCode !== null ? "ended" : rerun ? "givenUp" : "running";
  const tone = { failed: "bad", ended: "good", givenUp: "plain", running: "warn" }[state];
  const when = [startedAt, endedAt].filter(Boolean).map(briefTime);
  const tag = h(`span.tag.${tone}`, {}, words.command[state](exitCode));
  return h("div.summary", {}, tag, h("span", {}, words.command.by(user, host, ...when)));
}

export function outageView({ waits, command, tasks = [] }, window) {
  const news = waits.filter((each) => !(command && ABOUT_THE_COMMAND.includes(each.reason)));
  return [commandView(command), tasks.map(taskLine), news.map((each) => waitView(each, window))];
}

export const isStuck = (outage) => Boolean(outage?.open && outage.waits.some((each) => each.stuck));

/** When its node went out of service and came back, or else now. Null if it never went. */
export function timeOut({ outage }, now = Date.now() / 1000) {
  const from = outage?.cordonedAt;
  return from ? { from, to: Math.max(from, outage.endedAt ?? now) } : null;
}

export function timeOutText(drainage) {
  const out = timeOut(drainage);
  const length = out && formatDuration(out.to - out.from);
  return out && (drainage.outage.endedAt ? length : words.soFar(length));
}
