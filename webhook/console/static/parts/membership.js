// Which Maintenance a node or a Drainage belongs to, and what acting on it does to that.

import { store } from "../store.js";
import { words } from "../text/language.js";

export const nodeNames = (maintenance) => maintenance.nodes.map((each) => each.name);

export const maintenanceOf = ({ maintenanceUid }) =>
  readable().find((each) => each.uid === maintenanceUid);

/** The unfinished `maintenance` that has this node, and the node's `entry` in it, if any. */
export function maintenanceOn(nodeName) {
  for (const maintenance of readable().filter((each) => !each.ended)) {
    const entry = maintenance.nodes.find((each) => each.name === nodeName);
    if (entry) return { maintenance, entry };
  }
  return {};
}

// Once the right to read them has gone, the copy falls behind.
const readable = () => (store.maintenancesBarred ? [] : [...store.maintenances.values()]);

/** Like `maintenanceOn`, for a Maintenance that goes on and is at this very Drainage. */
function relyingOn(drainage) {
  const { maintenance, entry } = maintenanceOn(drainage.node);
  const relies = entry?.drainage === drainage.name && !maintenance.cancelAsked;
  return relies ? { maintenance, entry } : {};
}

export function cancelEffect(drainage) {
  const said = words.maintenance.onCancelDrain;
  if (drainage.maintenanceUid && store.maintenancesBarred) return { text: said.unknown };
  const { maintenance } = relyingOn(drainage);
  if (!maintenance) return null;
  const { onFailure } = maintenance.options;
  return { text: said[onFailure](maintenance.name), liftsCordon: onFailure === "Continue" };
}

export function uncordonEffect(drainage) {
  const said = words.maintenance.onUncordon;
  if (drainage.maintenanceUid && store.maintenancesBarred) {
    return { tone: "warn", text: said.unknown };
  }
  const { maintenance, entry } = relyingOn(drainage);
  if (!maintenance) {
    const past = maintenanceOf(drainage);
    const hasRetired = past?.options.then === "StayCordoned";
    return hasRetired ? { tone: "warn", text: said.retired(past.name) } : null;
  }
  const { name, options, state } = maintenance;
  if (entry.state === "failed") return { tone: "info", text: said.failed(name) };
  if (entry.state !== "drained" && options.then !== "StayCordoned") return null;
  if (options.then === "AwaitRelease" && state === "paused") {
    return { tone: "info", text: said.paused(name) };
  }
  const tone = options.then === "AwaitRelease" ? "info" : "warn";
  return { tone, text: said[options.then](name) };
}
