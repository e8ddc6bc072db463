// The input that chooses nodes.

import { store } from "../store.js";
import { words } from "../text/language.js";
import { h, update } from "./dom.js";
import { byName } from "./filters.js";
import { matcher } from "./search.js";
import { zonesView } from "./zones.js";

/** It lists the nodes that there were when it opened, so that none moves under the pointer. */
export function nodePicker() {
  const nodes = [...store.nodes.values()].sort((a, b) => byName(a.name, b.name));
  const names = new Set(store.nodes.keys());
  const chosen = new Set();
  const hint = words.views.nodes.search;
  const search = h("input", { type: "search", placeholder: hint, "aria-label": hint });
  const [list, count] = [h("div.picker"), h("p", { role: "status" })];
  const control = h("fieldset", {}, search, list, count);
  search.oninput = (event) => {
    event.stopPropagation(); // it changes no option
    render();
  };

  function toggle(label, members) {
    const pressed = members.every(({ name }) => chosen.has(name));
    const onclick = () => {
      for (const { name } of members) chosen[pressed ? "delete" : "add"](name);
      render();
      control.dispatchEvent(new Event("input", { bubbles: true }));
    };
    return h("button.chip", { type: "button", "aria-pressed": String(pressed), onclick }, label);
  }

  function render() {
    const finds = matcher(search.value, names);
    const found = nodes.filter((node) => finds([node.name, node.zone]));
    const tile = (node) => h("li", { "data-key": node.name }, toggle(node.name, [node]));
    const zones = zonesView("choices", found, tile, toggle);
    update(list, found.length ? zones : h("p.muted", {}, words.noMatch));
    update(count, words.maintenance.chosen(chosen.size, nodes.length));
  }

  render();
  return { control, read: () => nodes.map(({ name }) => name).filter((name) => chosen.has(name)) };
}
