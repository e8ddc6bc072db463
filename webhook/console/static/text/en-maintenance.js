// The words for Maintenances, in English. zh-maintenance.js has the same keys.

const nodes = (count) => (count === 1 ? "1 node" : `${count} nodes`);

export default {
  // In the order of the filters.
  phases: {
    pending: "Pending", running: "Running", paused: "Paused", succeeded: "Succeeded",
    failed: "Failed", cancelled: "Cancelled",
  },
  steps: {
    waiting: "Waiting", draining: "Draining", drained: "Drained", recovering: "Recovering",
    done: "Done", skipped: "Skipped", failed: "Failed",
  },
  forbidden: "You may not list Maintenances. Ask an admin for the drainage-viewer ClusterRole.",
  needsEditor:
    "To start, pause, resume or cancel a Maintenance, " +
    "ask an admin for the drainage-editor ClusterRole.",
  done: (done, total) => `${done} of ${total} done`,
  noZone: "No zone",
  selector: "Label selector",
  release: "Release",
  past: "This is how it ended. The nodes may have changed since.",
  hasEnded: (name, phase) => `${name} has ended (${phase}).`,
  deleted: "The Maintenance has been deleted.",
  unreadable: "It is part of a Maintenance that you cannot read.",

  create: "New Maintenance",
  start: "Start Maintenance",
  chosen: (count, total) => `${count} of ${nodes(total)} chosen`,
  verdicts: {
    safe: "Each node can be drained safely.",
    notSafe: "Not every node can be drained safely.",
    unchecked: "Not every node could be checked.",
    nothing: "No node would be drained.",
  },
  nodeVerdicts: { safe: "Safe", notSafe: "Not safe", unchecked: "Not checked", skipped: "Skipped" },
  extent: (count, atOnce) =>
    `It drains ${nodes(count)}${atOnce ? `, at most ${atOnce} at a time` : ""}.`,
  whySkipped: "A node that is cordoned or not Ready already is skipped.",
  truncated: "The plan is too long to show whole. A node that it leaves out may not be safe.",
  asked: "The Maintenance has been requested.",
  started: (name) => `${name} has started.`,
  failed: (name, message) => `${name} failed: ${message}`,

  pause: {
    label: "Pause",
    busy: "Pausing…",
    dismiss: "Keep running",
    title: (name) => `Pause ${name}?`,
    effect: "No further drain starts until it is resumed.",
    nodes: (names) => `A drain that has started goes on: ${names}.`,
    asked: (name) => `The pause of ${name} has been requested.`,
    done: (name) => `${name} is paused.`,
  },
  resume: {
    label: "Resume",
    busy: "Resuming…",
    dismiss: "Keep paused",
    title: (name) => `Resume ${name}?`,
    effect: "The next drain starts as soon as a place is free and any window is open.",
    nodes: (names) => `The nodes that failed are tried again: ${names}.`,
    asked: (name) => `${name} has been asked to resume.`,
    done: (name) => `${name} is resumed.`,
  },
  cancel: {
    label: "Cancel Maintenance",
    busy: "Cancelling…",
    dismiss: "Keep it",
    title: (name) => `Cancel ${name}?`,
    effect: "Its drains stop, and no more start. It cannot be resumed afterwards.",
    nodes: (names) => `No cordon is lifted. Enable scheduling yourself on: ${names}.`,
    asked: (name) => `The cancel of ${name} has been requested.`,
    done: (name) => `${name} is cancelled.`,
  },

  // By its `onFailure`.
  onCancelDrain: {
    Pause: (name) =>
      `This drain is part of ${name}. The node counts as failed there, and the Maintenance ` +
      "pauses. Resuming it drains the node again.",
    Continue: (name) =>
      `This drain is part of ${name}. The Maintenance enables scheduling on the node, goes on ` +
      "to the next, and ends as Failed. To stop them all, cancel the Maintenance.",
    unknown:
      "This drain is part of a Maintenance that you cannot read. The node counts as failed " +
      "there, and the Maintenance either pauses, or lifts the cordon and goes on.",
  },
  // By its `then`.
  onUncordon: {
    AwaitRelease: (name) => `This releases the node, so ${name} can go on to the next.`,
    AwaitReboot: (name) =>
      `${name} lifts this cordon itself after a reboot. Before one, this fails the node.`,
    StayCordoned: (name) => `${name} is retiring this node, and will not drain it again.`,
    paused: (name) => `This releases the node. ${name} is paused, and goes on only when resumed.`,
    retired: (name) => `${name} drained this node to retire it.`,
    failed: (name) => `The node has failed in ${name}. Resuming that tries it again.`,
    unknown: "This cordon is from a Maintenance that you cannot read, which may then go on.",
  },
};
