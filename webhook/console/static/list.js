// A table with a search box and filters, for nodes and for Drainages.

import { h, update } from "./dom.js";
import { words } from "./language.js";
import { table } from "./parts.js";
import { store } from "./store.js";

// Drawing no more than this is what keeps a large cluster quick. Search and filters see all.
const PAGE = 100;

/**
 * `items()` gives all, in order. `text(item)` is what the search looks at, and `row(item)` gives
 * the cells. `flags` are further filters by name; they combine with the state.
 */
export function list({ key, states, flags = {}, columns, items, text, row }) {
  const { title, search: hint, empty } = words.views[key];
  const attributes = { type: "search", placeholder: hint, "aria-label": hint, spellcheck: "false" };
  const search = h("input", { ...attributes, oninput: refilter });
  const filters = h("div.filters", { role: "group", "aria-label": words.filters });
  const results = h("div.results");
  const toolbar = h("div.toolbar", {}, search, filters);
  const element = h("section", { "aria-label": title }, toolbar, results);
  const raised = new Set();
  let state = "";
  let limit = PAGE;

  function refilter() {
    limit = PAGE;
    render();
  }

  function chip(label, matches, pressed, press) {
    const onclick = () => {
      press();
      refilter();
    };
    const count = h(matches.length ? "b" : "span", {}, matches.length);
    return h("button.chip", { "aria-pressed": String(pressed), onclick }, label, " ", count);
  }

  function render() {
    const all = items();
    const query = search.value.trim().toLowerCase();
    const found = all.filter((item) => text(item).toLowerCase().includes(query));
    const flagged = found.filter((item) => [...raised].every((flag) => flags[flag](item)));
    const inState = (wanted) => flagged.filter((item) => !wanted || item.state === wanted);
    const stateChips = ["", ...states].map((each) =>
      chip(words.states[each] ?? words.all, inState(each), each === state, () => (state = each)),
    );
    const toggle = (flag) => raised.delete(flag) || raised.add(flag);
    const flagChips = Object.entries(flags).map(([flag, test]) =>
      chip(words[flag], found.filter(test), raised.has(flag), () => toggle(flag)),
    );
    update(filters, stateChips, flagChips.length > 0 && h("hr"), flagChips);
    if (store.loading) update(results, h("p.empty", {}, words.loading));
    else if (!all.length) update(results, h("p.empty", {}, store.trouble ? words.noData : empty));
    else update(results, page(inState(state)));
  }

  function page(matches) {
    if (!matches.length) return h("p.empty", {}, words.noMatch);
    const shown = matches.slice(0, limit);
    const rows = shown.map((item) => h("tr", { "data-key": item.name }, row(item)));
    const onclick = () => {
      limit += PAGE;
      render();
    };
    const more = [words.showing(limit, matches.length), h("button", { onclick }, words.showMore)];
    return [table(title, columns, rows), matches.length > limit && h("p.more", {}, more)];
  }

  return { key, title, element, render };
}
