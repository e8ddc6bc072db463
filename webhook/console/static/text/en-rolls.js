// The words for Maintenances and policies, in English. zh-rolls.js has the same keys.

const nodes = (count) => (count === 1 ? "1 node" : `${count} nodes`);
const ASK = "Ask an admin for the drainage-viewer ClusterRole.";
const WAY_BACK = "To lift a cordon, press Enable scheduling under Nodes, or run the command below.";
const TRIED_AGAIN =
  "These are tried again, and fail again unless the cause is gone. " +
  "To go on without one, skip it. A failed command or task is run again only on request.";

export default {
  phases: {
    pending: "Pending", watching: "Watching", running: "Running", stuck: "Stuck", paused: "Paused",
    succeeded: "Succeeded", failed: "Failed", cancelled: "Cancelled",
    missed: "Nodes missed", halted: "Halted",
  },
  // In the order of the legend.
  steps: {
    failed: "Failed", queued: "Not draining yet", draining: "Draining", drained: "Drained",
    returning: "Returning", recovering: "Recovering", waiting: "Waiting", done: "Done",
    skipped: "Skipped",
  },
  steered: {
    Paused: "Paused", Resumed: "Resumed", Changed: "Changed", Skipped: "Skipped",
    Unskipped: "Unskipped", Cancelled: "Cancelled",
  },
  forbidden: {
    maintenances: `You may not list Maintenances. ${ASK}`,
    policies: `You may not list policies. ${ASK}`,
  },
  needsEditor: "To start or steer this, ask an admin for the drainage-editor ClusterRole.",
  done: (done, total) => `${done} of ${total} done`,
  out: (count) => `${count} out`,
  more: (count) => `And ${count} more`,
  signalling: ({ signalling, matching }) => `${signalling} of ${nodes(matching)} signalling`,
  breaker: (most) => `Stops if a fault shows on more than ${nodes(most)}`,
  breakerOpen: "Too many nodes signal a fault, so none would be taken.",
  blocked: {
    title: (count) => `${nodes(count)} cannot be drained`,
    because: "Because of:",
    ifAcceptable: "If the harm is acceptable, this change lets the drains go ahead:",
    unresolved: (reasons) => `No setting lifts: ${reasons}. Remove the cause, or skip the nodes.`,
  },
  lastWindow: {
    title: (count) => `The last window left ${nodes(count)} still to do`,
    reasons: {
      Paused: "It was paused, by a person or by a failed node.",
      Blocked: "Some nodes could not be drained.",
      OutOfTime: "It ran out of time. Widen the window, or let more nodes out at once.",
      NotRunning: "No sidecar was running, or it could not read the cluster.",
      Held: "Something held the nodes back.",
    },
    waits: "What it waited for at that time",
  },
  whyMissed: "It has ended without doing every node. Each skipped node below says why.",
  signalsSince: (time) => `Signalling since ${time}`,
  tries: (count) => (count === 1 ? "1 failed attempt" : `${count} failed attempts`),
  skippedBy: (user) => `Skipped by ${user}`,
  toHistory: "See each of its drains in History",
  actedFor: (user) => `Until then, the policy acted for ${user}.`,
  actsFor: "Acts for",
  noZone: "No zone",
  release: "Release",
  stillCordoned: "Still cordoned",
  leftCordoned: (names) => `Still cordoned: ${names}.`,
  past: "How it ended. The nodes may have changed since",
  wayOn: (name) => `To try this node again, resume ${name}. To leave it out, skip it there.`,
  hasEnded: (name, phase) => `${name} has ended (${phase}).`,
  stillHeld: (name) => `${name} cannot go on yet. Repair its failed nodes, or skip them.`,
  deleted: "It has been deleted.",

  wouldNotEnd: "This cannot start, as a drain would never end or be abandoned. Fix these first.",
  takenBy: (name) => `in ${name}`,
  foundOn: (count) => `On ${nodes(count)}:`,
  opensFirst: (time) => `No drain begins until the window opens: ${time}.`,
  begins: (name, time) => `${name} begins when its window opens: ${time}.`,
  create: "New Maintenance",
  start: "Start Maintenance",
  startAndReboot: "Start, and reboot the nodes",
  chosen: (count, total) => `${count} of ${nodes(total)} chosen`,
  verdicts: {
    safe: "Each node can be drained safely.",
    notSafe: "Not every node can be drained safely.",
    unchecked: "Not every node could be checked.",
    nothing: "No node would be drained.",
    free: "Nothing blocks a drain under these settings. Harm that they accept is not listed.",
  },
  nodeVerdicts: {
    safe: "Safe", notSafe: "Not safe", unchecked: "Not checked", skipped: "Skipped",
    free: "Not blocked",
  },
  extent: (count, atOnce) =>
    `It drains ${nodes(count)}${atOnce ? `, at most ${atOnce} at a time` : ""}.`,
  policyExtent: (due, blocked, all) =>
    `It has ${nodes(all)}. Blocked: ${blocked}. Signalling and not blocked: ${due}.`,
  whySkipped: "A node that is cordoned or not Ready already is skipped.",
  truncated: "The plan is too long to show in full. A node that it leaves out may not be safe.",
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
    effect: "The next drain starts as soon as a slot is free and any window is open.",
    nodes: TRIED_AGAIN,
    asked: (name) => `${name} has been asked to resume.`,
    done: (name) => `${name} is resumed.`,
  },
  retry: {
    label: "Try again",
    busy: "Resuming…",
    dismiss: "Not now",
    title: (name) => `Resume ${name}, to try its nodes again?`,
    effect: "The next drain starts as soon as a slot is free and any window is open.",
    nodes: TRIED_AGAIN,
    asked: (name) => `${name} has been asked to try again.`,
    done: (name) => `${name} is trying again.`,
  },
  cancel: {
    label: "Cancel Maintenance",
    busy: "Cancelling…",
    dismiss: "Keep it",
    title: (name) => `Cancel ${name}?`,
    effect: "Its drains stop, and no more start. It cannot be resumed afterwards.",
    nodes: `These nodes keep their cordon. ${WAY_BACK}`,
    alsoUncordon: "Also uncordon each node on which no work can be under way",
    asked: (name) => `The cancel of ${name} has been requested.`,
    done: (name) => `${name} is cancelled.`,
  },
  skip: {
    label: "Skip",
    busy: "Skipping…",
    dismiss: "Keep it",
    title: (node) => `Skip ${node}?`,
    effect: "No more is done to the node, and its slot is free for another.",
    nodes: `The node stays cordoned. ${WAY_BACK}`,
    uncordons: "The node is not fully drained, so it is uncordoned and takes pods again.",
    notCordoned: "The node is not cordoned, and stays in service.",
    goesOn: (name) => `${name} goes on, and may start its next node at once.`,
    staysPaused: (name) => `${name} stays paused until someone resumes it.`,
    heldBy: (name, failed) => `${name} stays paused, as these have failed too: ${failed}.`,
    lasts: "The policy leaves the node out until someone unskips it.",
    undoNeedsRight: "Only a user who may have nodes rebooted can undo this.",
    asked: (node) => `The skip of ${node} has been requested.`,
    done: (node) => `${node} is skipped.`,
  },
  change: {
    label: "Change",
    confirm: "Save changes",
    busy: "Saving…",
    title: (name) => `Change ${name}`,
    withRemedy: (remedy, name) => `${remedy} in ${name}`,
    unskip: "Unskip",
    cleared: (label) => `Reset "${label}"`,
    prompt: "To see the plan, change a field.",
    noPlan: "The webhook could not work out a plan in time. You can still save the change.",
    notSafe: "This cannot be saved, as it lets more happen and the plan is not safe.",
    startsNow: "This takes effect as soon as you save it, so drains may start at once.",
    whenResumed: "It is paused, so no drain starts until it is resumed.",
    effect: "The change applies to the nodes that have not started, or are tried again.",
    ofPolicy:
      "Unless you only skip nodes, the policy then acts with your rights. If it is kept in Git, " +
      "change it there too, or the next sync may undo this.",
    warnings: (count) => `The webhook's warnings (${count})`,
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
    early: "Drainage lifts this cordon itself, once the node has rebooted and is healthy.",
    retired: (name) => `${name} drained this node to retire it.`,
    failed: (name) => `The node has failed in ${name}. Resuming that tries it again.`,
  },
};
