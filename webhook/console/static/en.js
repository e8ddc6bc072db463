// The page in English. zh.js has the same keys. The words for a spec's fields come from the server.

export default {
  views: {
    nodes: { title: "Nodes", search: "Search nodes", empty: "The cluster has no nodes." },
    history: {
      title: "History",
      search: "Search node, user or reason",
      empty: "No node has been drained yet.",
    },
  },
  // In the order of the filters.
  states: {
    schedulable: "Schedulable", cordoned: "Cordoned", queued: "Queued", draining: "Draining",
    drained: "Drained", partial: "Partly drained", cancelled: "Cancelled", failed: "Failed",
  },
  columns: {
    node: "Node", readiness: "Readiness", state: "State", drain: "Drain", actions: "Actions",
    created: "Requested", progress: "Progress", requester: "Requested by", reason: "Reason",
    pod: "Pod", owner: "Controller", action: "Action",
  },
  filters: "Filters",
  all: "All",
  ready: "Ready",
  notReady: "Not ready",
  loading: "Reading the cluster…",
  noData: "Nothing could be read.",
  noMatch: "Nothing matches the search and filters.",
  showing: (shown, total) => `Showing ${shown} of ${total}`,
  showMore: "Show more",

  live: "Live",
  disconnected: "Disconnected",
  clusterLost: (cause) =>
    `The cluster cannot be read, so this may be out of date. Retrying: ${cause}`,
  consoleLost:
    'The console does not answer. Check that "kubectl drainage console" is still running.',
  noToken:
    'This page has no valid token. Open the address that "kubectl drainage console" printed.',

  drain: "Drain",
  cancel: "Cancel drain",
  uncordon: "Enable scheduling",
  details: "Details",
  close: "Close",
  dismiss: "Close",
  refused: "The request failed",
  needsEditor:
    "To plan, start or cancel a drain, or to enable scheduling, " +
    "ask an admin for the drainage-editor ClusterRole.",
  readOnly: "Read-only",
  notYourNode: (node) =>
    `You may not drain ${node}. Ask an admin for the verb "drain" on this node.`,
  notOurCordon: (node) =>
    `No Drainage on record set this cordon. Ask who did, or run "kubectl uncordon ${node}".`,
  alreadyAsked: "This has been asked for already. The details show the answer once there is one.",

  cancelTitle: (node) => `Cancel the drain of ${node}?`,
  cancelEffects: [
    "Evictions stop at once. Pods that have already moved do not come back.",
    "If the drain has started, the node stays cordoned until you enable scheduling.",
  ],
  keepDraining: "Keep draining",
  confirmCancel: "Cancel drain",

  drainTitle: (node) => `Drain ${node}`,
  confirmDrain: "Start drain",
  moreOptions: "More options",
  choices: {
    Parallel: "Parallel: all at once",
    Rolling: "Rolling: one at a time",
    Surge: "Surge: replacement first",
    Warn: "Warn",
    Refuse: "Refuse",
    Protected: "Protected pods",
    Jobs: "Pods of Jobs",
  },
  durationExample: "90, 5m or 1h30m",
  duration: (seconds) => `${seconds} s`,
  mistakes: {
    duration: () => "This is not a duration. Write it as 90, 5m or 1h30m.",
    tooShort: (least) => `Write at least ${least} s, or leave it empty.`,
    tooLong: ({ length, most }) => `This has ${length} characters. Shorten it to ${most}.`,
    tooMany: (most) => `Write at most ${most} names.`,
    nameTooLong: (most) => `A name has at most ${most} characters. Part the names with commas.`,
    selector: () => "This is not a label selector. Write one such as app=web,tier!=db.",
    invalid: () => "This field cannot take that value.",
  },

  plan: "Plan",
  planning: "Working out the plan…",
  noPlan: "The webhook could not work out a plan in time. You can still start the drain.",
  outcomes: {
    Clear: "Nothing stands in the way of this drain.",
    Warned: "This drain can go ahead, but read these warnings first.",
    Blocked: "This drain would wait until someone clears its way.",
    Abandoned: "This drain would be abandoned, with no pod touched.",
  },
  actions: { Abandon: "Abandon", Delete: "Delete", Evict: "Evict", Wait: "Wait", Ignore: "Ignore" },
  pods: "Pods",
  noPods: "The node has no pods.",
  noOwner: "none",
  truncated: "The plan is too long to show whole, so some pods are neither listed nor counted.",
  turnOn: (option) => `Turn on "${option}"`,
  use: (choice) => `Use ${choice}`,
  setTo: (option, value) => `Set "${option}" to ${value}`,

  detailTitle: (node) => `Drain of ${node}`,
  sections: {
    progress: "Progress", blockers: "Blockers", leftBehind: "Pods left behind",
    timeline: "Timeline", request: "Request",
  },
  removed: (removed, total) => `${removed} of ${total} removed`,
  nothingToRemove: "No pods to remove",
  ignored: (count) => `${count} ignored, and not counted`,
  stuck: "Stuck",
  colon: ": ",
  selectedPods: "Selected pods only",
  onlySelected: "Only the pods that match the selector were drained. Others may still run here.",
  lastFailed: (reason) => `Last drain failed: ${reason}`,
  unanswered: "Waiting for the sidecar to take it up",
  deleted: "This Drainage has been deleted.",
  requested: "Requested",
  cancelledBy: "Cancelled by",
  yes: "Yes",
  reasons: {
    Started: "Started", Succeeded: "Succeeded", Cancelled: "Cancelled", Abandoned: "Abandoned",
    Timeout: "Timed out", NodeDeleted: "Node deleted", NodeUncordoned: "Node uncordoned",
    Uncordoned: "Scheduling enabled", AlreadySchedulable: "Already schedulable",
    CordonedByOther: "Cordoned by another", DisruptionBudget: "Disruption budget",
    MultipleBudgets: "Several budgets", Finalizer: "Finalizer", EvictionError: "Eviction error",
    ReplacementNotReady: "Replacement not ready", DaemonSet: "DaemonSet pods",
    NoController: "No controller", EmptyDir: "emptyDir volume", DataLoss: "Data loss",
    Downtime: "Downtime", NoPlaceToGo: "No place to go", NoSurge: "Cannot surge",
    Returns: "Keeps returning", Unconfirmed: "Stop unconfirmed", LastDrainer: "Drainage's last pod",
  },
};
