// Nodes drawn group by group.

import { words } from "../text/language.js";
import { h } from "./dom.js";

/**
 * The groups keep the order of the `nodes`, and there is just one if none has a `zone`.
 * `tile(node)` draws a node. `heading(label, nodes)` may stand in for a zone's plain name.
 */
export function zonesView(kind, nodes, tile, heading) {
  const zones = Map.groupBy(nodes, (node) => node.zone ?? "");
  const view = ([zone, members]) => {
    const label = zone || (zones.size > 1 ? words.roll.noZone : words.all);
    const title = heading?.(label, members) ?? (label !== words.all && h("span.muted", {}, label));
    const about = { role: "group", "aria-label": label, "data-key": zone };
    return h("div.group", about, title, h("ul", {}, members.map(tile)));
  };
  return h(`div.zones.${kind}`, {}, [...zones].map(view));
}
