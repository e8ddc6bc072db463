// The words for Maintenances and policies, in English. zh-rolls.js has the same keys.

const nodes = (count) => (count === 1 ? "1 node" : `${count} nodes`);
const ASK = "Ask an admin for the drainage-viewer ClusterRole.";
const WAY_BACK = "To give one back, press Enable scheduling under Nodes, or run the command beneath it.";

export default {
  phases: {
    pending: "Pending", watching: "Watching", running: "Running", stuck: "Stuck", paused: "Paused",
    succeeded: "Succeeded", failed: "Failed", cancelled: "Cancelled",
  },
  // In the order of the legend.
  steps: {
    failed: "Failed", draining: "Draining", drained: "Drained", returning: "Returning",
    recovering: "Recovering", waiting: "Waiting", done: "Done", skipped: "Skipped",
  },
  steered: { Paused: "Paused", Resumed: "Resumed", Changed: "Changed", Skipped: "Skipped" },
  forbidden: {
    maintenances: `You may not list Maintenances. ${ASK}`,
    policies: `You may not list policies. ${ASK}`,
  },
  needsEditor: "To start or steer this, ask an admin for the drainage-editor ClusterRole.",
  done: (done, total) => `${done} of ${total} done`,
  out: (count) => `${count} out`,
  more: (count) => `And ${count} more`,
  signalling: ({ signalling, matching }) => `${signalling} of ${nodes(matching)} signalling`,
  breaker: (most) => `Breaker: stops if over ${most} signal a fault`,
  actsFor: "Acts for",
  noZone: "No zone",
  release: "Release",
  stillCordoned: "Still cordoned",
  leftCordoned: (names) => `Still cordoned: ${names}.`,
  past: "How it ended. The nodes may have changed since",
  wayOn: (name) => `To try this node again, resume ${name}. To give it up, skip it there.`,
  hasEnded: (name, phase) => `${name} has ended (${phase}).`,
  stillHeld: (name) => `${name} cannot go on yet. See to its failed nodes, or skip them.`,
  deleted: "It has been deleted.",

  wouldNotEnd: "This cannot start, as a drain would never end or be abandoned. See to these first.",
  takenBy: (name) => `in ${name}`,
  foundOn: (count) => `On ${nodes(count)}:`,
  opensFirst: (time) => `The first drain begins when the window opens: ${time}.`,
  begins: (name, time) => `${name} begins when its window opens: ${time}.`,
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
    nodes: "A drain that has started goes on.",
    asked: (name) => `The pause of ${name} has been requested.`,
    done: (name) => `${name} is paused.`,
  },
  resume: {
    label: "Resume",
    busy: "Resuming…",
    dismiss: "Keep paused",
    title: (name) => `Resume ${name}?`,
    effect: "The next drain starts as soon as a place is free and any window is open.",
    nodes: "These are tried again, unless their command failed: that needs --rerun, or a skip.",
    asked: (name) => `${name} has been asked to resume.`,
    done: (name) => `${name} is resumed.`,
  },
  cancel: {
    label: "Cancel Maintenance",
    busy: "Cancelling…",
    dismiss: "Keep it",
    title: (name) => `Cancel ${name}?`,
    effect: "Its drains stop, and no more start. It cannot be resumed afterwards.",
    nodes: `These nodes keep their cordon. ${WAY_BACK}`,
    giveBack: "Also give back each node on which no work can be under way",
    asked: (name) => `The cancel of ${name} has been requested.`,
    done: (name) => `${name} is cancelled.`,
  },
  skip: {
    label: "Skip",
    busy: "Skipping…",
    dismiss: "Keep it",
    title: (node) => `Skip ${node}?`,
    effect: "It is given up, and frees its place. If it is not yet drained, it is given back.",
    nodes: `Once drained, it keeps its cordon. ${WAY_BACK}`,
    asked: (node) => `The skip of ${node} has been requested.`,
    done: (node) => `${node} is skipped.`,
  },
  change: {
    label: "Change",
    confirm: "Save changes",
    busy: "Saving…",
    title: (name) => `Change ${name}`,
    withRemedy: (remedy, name) => `${remedy} in ${name}`,
    effect: "This applies to the nodes that have not started, or are tried again.",
    unknown: "No clear answer came. Look under Steering in the details, or save again",
    asked: (name) => `The change of ${name} has been requested.`,
    done: (name) => `${name} is changed.`,
  },

  // By its `onFailure`.
  onCancelDrain: {
    Pause: (name) =>
      `This drain is part of ${name}. The node counts as failed there, and it ` +
      "pauses. Resuming it drains the node again.",
    Continue: (name) =>
      `This drain is part of ${name}. That counts the node as failed, enables scheduling on it, ` +
      "and goes on to the next. To stop them all, pause or cancel that.",
    unknown:
      "This drain is part of a Maintenance that you cannot read. The node counts as failed " +
      "there, and the Maintenance either pauses, or lifts the cordon and goes on.",
  },
  onUncordon: {
    released: (name) => `This releases the node, so ${name} can go on to the next.`,
    paused: (name) => `This releases the node. ${name} is paused, and goes on only when resumed.`,
    early: "Drainage lifts this cordon itself, once the node has rebooted and is whole again.",
    retired: (name) => `${name} drained this node to retire it.`,
    failed: (name) => `The node has failed in ${name}. Resuming that tries it again.`,
  },
};
