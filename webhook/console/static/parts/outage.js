// An outage as its status tells it: what it waits for, who is at work on it, and how long it is.

import {
  briefTime, chinese, formatDuration, inBothZones, reasonName, words,
} from "../text/language.js";
import { h } from "./dom.js";
import { original, whole } from "./pieces.js";

// The command's own line says what these would.
const ABOUT_THE_COMMAND = ["CommandRunning"];

/** An entry of `waitingFor`. `window` is that of its roll, and `node` may lead the line. */
export function waitView({ reason, object, message, until, stuck }, window, node) {
  const label = [stuck && [words.stuck, words.colon], reasonName(reason)];
  const opens = reason === "Window" && until && words.opens(inBothZones(until, window?.timeZone));
  const line = [
    node && h("b", {}, whole(node)),
    h(`span.tag.${stuck ? "bad" : "info"}`, {}, label),
    // In English, the message names the object.
    chinese && object && h("code", {}, object),
    opens || (until && !stuck && h("span.muted", {}, words.until(briefTime(until)))),
  ];
  return h("div.wait", {}, h("div.summary", {}, line), !opens && original(message));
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

export function outageView({ waits, command }, window) {
  const news = waits.filter((each) => !(command && ABOUT_THE_COMMAND.includes(each.reason)));
  return [commandView(command), news.map((each) => waitView(each, window))];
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
