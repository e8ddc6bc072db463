// A roll's nodes: how many are in each state, and those that are out or need a person.

import { store } from "../store.js";
import { words } from "../text/language.js";
import { h } from "./dom.js";
import { cordonOf } from "./membership.js";
import { outageView, waitView } from "./outage.js";
import { badge, bar, whole } from "./pieces.js";
import { zonesView } from "./zones.js";

const OUT = ["draining", "drained", "returning", "recovering"];
// More marks than this cannot be taken in at a glance, which leaves the counts.
const MOST_MARKS = 200;

/** The roll's entries, each with its `record` and `outage`, and whether it is `out` or `stuck`. */
export function membersOf(roll) {
  const waitsOf = Map.groupBy(roll.waits, (each) => each.node);
  return roll.nodes.map((entry) => {
    const [latest, cordon] = [store.drainages.get(entry.drainage), cordonOf(roll, entry.name)];
    const record = cordon ?? (latest?.roll?.uid === roll.uid ? latest : null);
    const open = record?.outage?.open ? record.outage : null;
    // A roll lists only so many, and stops at its end. An outage goes on, and has them all.
    const waits = open?.waits.length ? open.waits : (waitsOf.get(entry.name) ?? []);
    const goesOn = !roll.ended || Boolean(open);
    return {
      ...entry,
      record,
      cordon,
      outage: { waits: goesOn ? waits : [], command: open?.command },
      out: Boolean(cordon) || (goesOn && OUT.includes(entry.state)),
      stuck: goesOn && waits.some((each) => each.stuck),
    };
  });
}

const urgency = ({ stuck, state }) => 2 * stuck + OUT.includes(state);

/** Those that need a person, then those at work, and then those that are left cordoned. */
export const inFocus = (members) =>
  members.filter((each) => each.stuck || each.out).sort((a, b) => urgency(b) - urgency(a));

/** What holds the roll as a whole, or nodes of it other than those `shown`. Each cause once. */
export function otherWaits(roll, shown) {
  const names = new Set(shown.map((each) => each.name));
  const waits = roll.ended ? [] : roll.waits.filter((each) => !names.has(each.node));
  const causes = Map.groupBy(waits, (each) => `${each.reason} ${each.object}`).values();
  return [...causes].map(([first, ...alike]) => {
    const node = first.node && [first.node, alike.length > 0 && ` +${alike.length}`];
    return waitView(first, roll.options.window, node);
  });
}

/** A node that is out or needs a person. `actions` are its buttons. */
export function memberView(roll, member, actions) {
  const { name, state, signal, stuck, outage, cordon } = member;
  const isLeft = cordon && (roll.ended || !OUT.includes(state));
  const head = [
    h("b", {}, whole(name)),
    badge(state, words.roll.steps),
    isLeft && h("span.tag.warn", {}, words.roll.stillCordoned),
    signal && h("code.muted", {}, signal),
    actions && h("div.actions", {}, actions),
  ];
  const lines = [h("div.summary", {}, head), outageView(outage, roll.options.window)];
  return h(`li.member.${stuck ? "stuck" : state}`, { "data-key": name }, lines);
}

/** How far it has come, and the count of each state, which is also the legend of the marks. */
export function tallyView(roll, members) {
  const said = words.roll;
  const byState = Map.groupBy(members, (each) => each.state);
  const count = (state) => byState.get(state)?.length ?? 0;
  const item = (state) => badge(state, { [state]: `${said.steps[state]} ${count(state)}` });
  const [done, out] = [count("done"), members.filter((each) => each.out).length];
  const extent =
    roll.kind === "policies"
      ? roll.counts && h("span", {}, said.signalling(roll.counts))
      : bar(roll.state, done, members.length, said.done(done, members.length));
  const legend = Object.keys(said.steps).filter(count).map(item);
  return h("div.summary.tally", {}, extent, out > 0 && h("b", {}, said.out(out)), legend);
}

export function marksView(members) {
  const mark = ({ name, state, stuck, out }) => {
    const label = [name, stuck && words.stuck, words.roll.steps[state]].filter(Boolean);
    const title = label.join(words.colon);
    const tag = ["li", state, out && "out", stuck && "held"].filter(Boolean).join(".");
    return h(tag, { title, "aria-label": title });
  };
  return members.length <= MOST_MARKS && zonesView("marks", members, mark);
}
