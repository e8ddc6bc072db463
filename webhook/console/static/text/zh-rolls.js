// The words for Maintenances and policies, in Simplified Chinese. en-rolls.js has the same keys.

const ASK = "请向管理员申请 drainage-viewer 权限。";
const WAY_BACK = "如需恢复某个节点，请在“节点”页点击“开启调度”，或执行其下方的命令。";
const TRIED_AGAIN =
  "将重试以下节点；原因未排除时会再次失败。如需不处理某个节点，请将其跳过。" +
  "失败的命令或作业需另行请求才会重新执行。";

export default {
  phases: {
    pending: "待受理", watching: "监视中", running: "进行中", stuck: "需人工处理", paused: "已暂停",
    succeeded: "已成功", failed: "已失败", cancelled: "已取消",
    missed: "有节点遗漏", halted: "已停止",
  },
  // In the order of the legend.
  steps: {
    failed: "失败", queued: "尚未开始排水", draining: "排水中", drained: "已排水", returning: "返回中",
    recovering: "恢复中", waiting: "等待中", done: "已完成", skipped: "已跳过",
  },
  steered: {
    Paused: "暂停", Resumed: "继续", Changed: "修改", Skipped: "跳过",
    Unskipped: "取消跳过", Cancelled: "取消",
  },
  forbidden: {
    maintenances: `您无权查看维护任务。${ASK}`,
    policies: `您无权查看维护策略。${ASK}`,
  },
  needsEditor: "如需创建或操作，请向管理员申请 drainage-editor 权限。",
  done: (done, total) => `已完成 ${done} / ${total}`,
  out: (count) => `${count} 个停止服务`,
  more: (count) => `另有 ${count} 个`,
  signalling: ({ signalling, matching }) => `${matching} 个节点中有 ${signalling} 个发出信号`,
  breaker: (most) => `发出故障信号的节点超过 ${most} 个时熔断`,
  breakerOpen: "发出故障信号的节点过多，不会处理任何节点。",
  blocked: {
    title: (count) => `${count} 个节点无法排水`,
    because: "原因在于：",
    ifAcceptable: "若可以接受相应的损害，以下修改可使排水继续：",
    unresolved: (reasons) => `任何设置都无法解除：${reasons}。请排除原因，或跳过这些节点。`,
  },
  lastWindow: {
    title: (count) => `上一个维护窗口已关闭，还有 ${count} 个节点未处理`,
    reasons: {
      Paused: "当时已暂停：有人暂停，或有节点失败。",
      Blocked: "当时有节点无法排水。",
      OutOfTime: "时间不够。请延长维护窗口，或调高同时不可用的节点数。",
      NotRunning: "当时没有正在运行的 sidecar，或其无法读取集群。",
      Held: "当时有其他原因使节点无法开始。",
    },
    waits: "当时在等待什么",
  },
  whyMissed: "任务已结束，但有节点未处理。下方每个被跳过的节点都注明了原因。",
  signalsSince: (time) => `自 ${time} 起发出信号`,
  tries: (count) => `已尝试 ${count} 次，均未成功`,
  skippedBy: (user) => `由 ${user} 跳过`,
  toHistory: "在排水记录中查看其每次排水",
  actedFor: (user) => `在此之前，该策略代表的用户是 ${user}。`,
  actsFor: "代表的用户",
  noZone: "无可用区",
  release: "放行",
  stillCordoned: "仍不可调度",
  leftCordoned: (names) => `仍不可调度的节点：${names}。`,
  past: "结束时的记录（节点的状态可能已有变化）",
  wayOn: (name) => `如需重试该节点，请继续 ${name}；如需放弃，请在其中跳过该节点。`,
  hasEnded: (name, phase) => `${name} 已经结束（${phase}）。`,
  stillHeld: (name) => `${name} 仍无法继续。请先处理失败的节点，或将其跳过。`,
  deleted: "该资源已被删除。",

  wouldNotEnd: "无法开始：有节点的排水将一直受阻或被放弃。请先处理以下问题。",
  takenBy: (name) => `属于 ${name}`,
  foundOn: (count) => `涉及 ${count} 个节点：`,
  opensFirst: (time) => `维护窗口开启后才会开始排水：${time}。`,
  begins: (name, time) => `${name} 将在维护窗口开启时开始：${time}。`,
  create: "新建维护任务",
  start: "开始维护",
  startAndReboot: "开始维护并重启节点",
  chosen: (count, total) => `已选择 ${count} 个节点，共 ${total} 个`,
  verdicts: {
    safe: "每个节点都可以安全排水。",
    notSafe: "部分节点无法安全排水。",
    unchecked: "部分节点未能检查。",
    nothing: "不会对任何节点排水。",
    free: "按这些设置，排水没有阻碍。已接受的损害未在此列出。",
  },
  nodeVerdicts: {
    safe: "安全", notSafe: "不安全", unchecked: "未能检查", skipped: "跳过", free: "无阻碍",
  },
  extent: (count, atOnce) => `将排空 ${count} 个节点${atOnce ? `，每次最多 ${atOnce} 个` : ""}。`,
  policyExtent: (due, blocked, all) =>
    `共 ${all} 个节点：${blocked} 个无法排水，${due} 个已发出信号且可以排水。`,
  whySkipped: "已不可调度或未就绪的节点将被跳过。",
  truncated: "计划过长，未能完整显示。其中未列出的节点可能不安全。",
  asked: "已提交维护任务。",
  started: (name) => `${name} 已开始。`,
  failed: (name, message) => `${name} 失败：${message}`,

  pause: {
    label: "暂停",
    busy: "正在暂停…",
    dismiss: "保持运行",
    title: (name) => `确定暂停 ${name} 吗？`,
    effect: "在继续之前，不会开始新的排水。",
    nodes: "已经开始的排水不会停止。",
    asked: (name) => `已请求暂停 ${name}。`,
    done: (name) => `${name} 已暂停。`,
  },
  resume: {
    label: "继续",
    busy: "正在继续…",
    dismiss: "保持暂停",
    title: (name) => `确定继续 ${name} 吗？`,
    effect: "一旦有空余名额且处于维护窗口内（如有），将立即开始下一次排水。",
    nodes: TRIED_AGAIN,
    asked: (name) => `已请求继续 ${name}。`,
    done: (name) => `${name} 已继续。`,
  },
  retry: {
    label: "重试",
    busy: "正在继续…",
    dismiss: "暂不重试",
    title: (name) => `确定继续 ${name} 并重试其节点吗？`,
    effect: "一旦有空余名额且处于维护窗口内（如有），将立即开始下一次排水。",
    nodes: TRIED_AGAIN,
    asked: (name) => `已请求 ${name} 重试。`,
    done: (name) => `${name} 已开始重试。`,
  },
  cancel: {
    label: "取消维护",
    busy: "正在取消…",
    dismiss: "保留任务",
    title: (name) => `确定取消 ${name} 吗？`,
    effect: "正在进行的排水将停止，也不再开始新的排水。取消后无法继续。",
    nodes: `以下节点将保持不可调度。${WAY_BACK}`,
    alsoUncordon: "同时恢复所有不可能正在维护的节点的调度",
    asked: (name) => `已请求取消 ${name}。`,
    done: (name) => `${name} 已取消。`,
  },
  skip: {
    label: "跳过",
    busy: "正在跳过…",
    dismiss: "保留节点",
    title: (node) => `确定跳过 ${node} 吗？`,
    effect: "不再处理该节点，并释放其名额。",
    nodes: `该节点将保持不可调度。${WAY_BACK}`,
    uncordons: "该节点尚未排空，将恢复调度。",
    notCordoned: "该节点目前可调度，将保持不变。",
    goesOn: (name) => `${name} 将继续，可能立即开始处理下一个节点。`,
    staysPaused: (name) => `${name} 将保持暂停，直到有人继续。`,
    heldBy: (name, failed) => `${name} 将保持暂停，因为以下节点也已失败：${failed}。`,
    lasts: "在有人取消跳过之前，该策略不会再处理此节点。",
    undoNeedsRight: "只有有权重启节点的用户才能取消跳过。",
    asked: (node) => `已请求跳过 ${node}。`,
    done: (node) => `已跳过 ${node}。`,
  },
  change: {
    label: "修改",
    confirm: "保存修改",
    busy: "正在保存…",
    title: (name) => `修改 ${name}`,
    withRemedy: (remedy, name) => `在 ${name} 中${remedy}`,
    unskip: "取消跳过",
    cleared: (label) => `重置“${label}”`,
    prompt: "修改任一选项后，即可查看排水计划。",
    noPlan: "Webhook 未能及时生成排水计划，您仍可保存修改。",
    notSafe: "该修改放宽了限制，而排水计划不安全，因此无法保存。",
    startsNow: "修改在保存后立即生效，排水可能马上开始。",
    whenResumed: "目前已暂停，继续之后才会开始排水。",
    effect: "修改仅适用于尚未开始或将要重试的节点。",
    ofPolicy:
      "除非只是跳过节点，该策略此后将以您的权限执行。" +
      "若策略保存在 Git 中，请同时修改，否则下次同步可能将其还原。",
    warnings: (count) => `Webhook 的警告（${count} 条）`,
    unknown: "未收到明确的答复。请查看详情中的操作记录，或再次保存",
    asked: (name) => `已请求修改 ${name}。`,
    done: (name) => `${name} 已修改。`,
  },

  // By its `onFailure`.
  onCancelDrain: {
    Pause: (name) => `本次排水属于 ${name}。该节点将记为失败，维护任务随之暂停；继续后会重新排水。`,
    Continue: (name) =>
      `本次排水属于 ${name}。维护任务将恢复该节点的调度并处理下一个节点，最终记为失败。` +
      "如需全部停止，请取消维护任务。",
    unknown:
      "本次排水属于一个您无法查看的维护任务。该节点将记为失败，" +
      "维护任务会暂停，或恢复该节点的调度后继续。",
  },
  onUncordon: {
    released: (name) => `这将放行该节点，${name} 随后可处理下一个节点。`,
    paused: (name) => `这将放行该节点。${name} 已暂停，继续后才会处理下一个节点。`,
    early: "节点重启并完全恢复后，Drainage 会自动开启调度。",
    retired: (name) => `${name} 为下线该节点而对其排水。`,
    failed: (name) => `该节点在 ${name} 中已失败，继续该任务时会重试。`,
  },
};
