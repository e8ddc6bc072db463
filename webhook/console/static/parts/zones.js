// Nodes drawn zone by zone.

import { store } from "../store.js";
import { words } from "../text/language.js";
import { h } from "./dom.js";
import { byName } from "./filters.js";

// A Maintenance records a zone only if it goes by one.
const zoneOf = ({ name, zone }) => zone || store.nodes.get(name)?.zone || "";

/** `tile(node)` draws a node. `heading(label, nodes)` may stand in for a zone's plain name. */
export function zonesView(kind, nodes, tile, heading = (label) => h("span.muted", {}, label)) {
  const zones = [...new Set(nodes.map(zoneOf))].sort(byName);
  const view = (zone) => {
    const members = nodes.filter((node) => zoneOf(node) === zone);
    const label = zone || words.maintenance.noZone;
    const about = { role: "group", "aria-label": label, "data-key": zone };
    return h("div.group", about, heading(label, members), h("ul", {}, members.map(tile)));
  };
  return h(`div.zones.${kind}`, {}, zones.map(view));
}
