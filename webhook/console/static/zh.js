// The page in Simplified Chinese, in the terms of CCE's own console. en.js has the same keys.

export default {
  views: {
    nodes: { title: "节点", search: "搜索节点", empty: "集群中没有节点。" },
    history: { title: "排水记录", search: "按节点、用户或原因搜索", empty: "还没有排水记录。" },
  },
  // In the order of the filters.
  states: {
    schedulable: "可调度", cordoned: "不可调度", queued: "排队中", draining: "排水中",
    drained: "已排水", partial: "部分排水", cancelled: "已取消排水", failed: "排水失败",
  },
  columns: {
    node: "节点", readiness: "就绪情况", state: "状态", drain: "排水情况", actions: "操作",
    created: "发起时间", progress: "进度", requester: "发起人", reason: "原因",
    pod: "Pod", owner: "controller", action: "处理方式",
  },
  filters: "筛选",
  all: "全部",
  ready: "就绪",
  notReady: "未就绪",
  loading: "正在读取集群…",
  noData: "未能读取任何数据。",
  noMatch: "没有符合搜索和筛选条件的结果。",
  showing: (shown, total) => `已显示 ${shown} 条，共 ${total} 条`,
  showMore: "显示更多",

  live: "实时",
  disconnected: "连接已断开",
  clusterLost: (cause) => `无法读取集群，页面内容可能已过时。正在重试：${cause}`,
  consoleLost: "控制台没有响应。请确认“kubectl drainage console”仍在运行。",
  noToken: "此页面没有有效的 Token。请打开“kubectl drainage console”输出的地址。",

  drain: "节点排水",
  cancel: "取消排水",
  uncordon: "开启调度",
  details: "详情",
  close: "关闭",
  dismiss: "取消",
  refused: "请求失败",
  needsEditor: "如需预览、执行、取消排水或开启调度，请向管理员申请 drainage-editor 权限。",
  readOnly: "只读",
  notYourNode: (node) => `您无权对 ${node} 排水。请向管理员申请该节点的“drain”权限。`,
  notOurCordon: (node) =>
    `该节点不是由现有的排水任务设为不可调度的。请联系设置者，或执行“kubectl uncordon ${node}”。`,
  alreadyAsked: "该请求已提交，处理结果将显示在详情中。",

  cancelTitle: (node) => `确定取消 ${node} 的排水吗？`,
  cancelEffects: [
    "驱逐将立即停止，但已经迁移的 Pod 不会自动迁移回来。",
    "若排水已经开始，节点将保持不可调度，直到您开启调度。",
  ],
  keepDraining: "继续排水",
  confirmCancel: "确定",

  drainTitle: (node) => `节点排水：${node}`,
  confirmDrain: "确定",
  moreOptions: "更多选项",
  choices: {
    Parallel: "Parallel：同时驱逐",
    Rolling: "Rolling：逐个驱逐",
    Surge: "Surge：先启动替代 Pod",
    Warn: "仅警告",
    Refuse: "拒绝排水",
    Protected: "受保护的 Pod",
    Jobs: "Job 的 Pod",
  },
  durationExample: "如 90、5m 或 1h30m",
  duration: (seconds) => `${seconds} 秒`,
  mistakes: {
    duration: () => "无法识别该时长。请写成 90、5m 或 1h30m。",
    tooShort: (least) => `至少为 ${least} 秒，也可以留空。`,
    tooLong: ({ length, most }) => `已输入 ${length} 个字符，请缩短到 ${most} 个以内。`,
    tooMany: (most) => `最多可填写 ${most} 个名称。`,
    nameTooLong: (most) => `每个名称最多 ${most} 个字符，多个名称请用逗号分隔。`,
    selector: () => "这不是有效的标签选择器。请写成 app=web,tier!=db 的形式。",
    invalid: () => "该选项不能取此值。",
  },

  plan: "排水计划",
  planning: "正在生成排水计划…",
  noPlan: "Webhook 未能及时生成排水计划，您仍可执行排水。",
  outcomes: {
    Clear: "本次排水没有阻碍。",
    Warned: "可以排水，但请先留意以下提示。",
    Blocked: "本次排水将受阻，需人工处理后才能继续。",
    Abandoned: "将放弃排水，不会驱逐或删除任何 Pod。",
  },
  actions: { Abandon: "放弃排水", Delete: "删除", Evict: "驱逐", Wait: "等待", Ignore: "忽略" },
  pods: "Pod 列表",
  noPods: "该节点上没有 Pod。",
  noOwner: "无",
  truncated: "排水计划过长，部分 Pod 未列出，也未计入数量。",
  turnOn: (option) => `勾选“${option}”`,
  use: (choice) => `改用 ${choice}`,
  setTo: (option, value) => `将“${option}”设为 ${value}`,

  detailTitle: (node) => `排水详情：${node}`,
  sections: {
    progress: "进度", blockers: "阻碍", leftBehind: "遗留的 Pod",
    timeline: "时间线", request: "请求信息",
  },
  removed: (removed, total) => `已移除 ${removed} / ${total}`,
  nothingToRemove: "没有需要移除的 Pod",
  ignored: (count) => `另有 ${count} 个被忽略，未计入`,
  stuck: "需人工处理",
  colon: "：",
  selectedPods: "仅限所选 Pod",
  onlySelected: "仅处理了与选择器匹配的 Pod，其他 Pod 可能仍在该节点上运行。",
  lastFailed: (reason) => `上次排水失败：${reason}`,
  unanswered: "等待 sidecar 受理",
  deleted: "该 Drainage 资源已被删除。",
  requested: "发起排水",
  cancelledBy: "取消人",
  yes: "是",
  reasons: {
    Started: "开始排水", Succeeded: "排水成功", Cancelled: "已取消排水", Abandoned: "放弃排水",
    Timeout: "超时", NodeDeleted: "节点已删除", NodeUncordoned: "节点被恢复调度",
    Uncordoned: "已开启调度", AlreadySchedulable: "节点原已可调度",
    CordonedByOther: "已由他人设为不可调度", DisruptionBudget: "干扰预算",
    MultipleBudgets: "多个干扰预算", Finalizer: "Finalizer 未移除", EvictionError: "驱逐出错",
    ReplacementNotReady: "替代 Pod 未就绪", DaemonSet: "由 DaemonSet 管理",
    NoController: "不受 controller 管理", EmptyDir: "挂载了 emptyDir 卷", DataLoss: "数据丢失",
    Downtime: "业务中断", NoPlaceToGo: "没有可调度的节点", NoSurge: "无法使用 Surge",
    Returns: "反复回到该节点", Unconfirmed: "无法确认已停止", LastDrainer: "Drainage 的最后一个 Pod",
  },
};

// One for each of model/spec.py's FIELDS but nodeName.
export const fields = {
  timeout: {
    label: "超时时间",
    help: "超过该时间（含排队时间）后排水任务自动失败，0 表示不设置超时时间。",
  },
  force: {
    label: "强制排水",
    help:
      "忽略 DaemonSet 管理的 Pod，永久删除不受 controller 管理的 Pod，" +
      "并驱逐挂载了 emptyDir 卷的 Pod（卷中数据将丢失）。不会绕过干扰预算。",
  },
  strategy: {
    label: "排水策略",
    help: "工作负载的 Pod 如何迁出。Rolling 和 Surge 会等待替代 Pod 就绪。",
  },
  ignoreDaemonSets: {
    label: "忽略 DaemonSet 管理的 Pod",
    help: "将其留在节点上。多数节点需要此项或强制排水。",
  },
  deleteEmptyDirData: {
    label: "删除 emptyDir 数据",
    help: "驱逐挂载了 emptyDir 卷的 Pod，卷中数据将丢失。",
  },
  gracePeriodSeconds: {
    label: "优雅终止时间",
    help: "留给每个 Pod 停止的时间。留空则使用 Pod 自身的设置。",
  },
  podSelector: {
    label: "Pod 选择器",
    help: "仅处理标签匹配的 Pod，例如 app=web,tier!=db。",
  },
  reason: { label: "原因", help: "保存在排水记录中，并显示在节点上。" },
  onHarm: { label: "计划不安全时", help: "排水计划不安全时，是警告后继续，还是拒绝排水。" },
  waitFor: {
    label: "等待其自行结束",
    help: "不驱逐这些 Pod，而是等待其结束：带有“请勿中断”标记的 Pod，以及 Job 的 Pod。",
  },
  waitSeconds: {
    label: "最长等待时间",
    help: "排水开始后超过该时间，仍会驱逐上述 Pod。默认一直等待。",
  },
  disposableVolumes: {
    label: "可丢弃的卷",
    help: "允许丢失数据的 emptyDir 卷的名称，例如 istio-*。",
  },
  volumeDetachSeconds: {
    label: "等待卷卸载",
    help: "Pod 全部移除后，等待存储卷卸载的时间。默认 2 分钟。",
  },
  loadBalancerSeconds: {
    label: "先退出负载均衡",
    help: "先将节点移出外部负载均衡器，经过该时间后再开始驱逐。",
  },
};
