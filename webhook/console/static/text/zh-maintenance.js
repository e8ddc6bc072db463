// The words for Maintenances, in Simplified Chinese. en-maintenance.js has the same keys.

export default {
  // In the order of the filters.
  phases: {
    pending: "待受理", running: "进行中", paused: "已暂停", succeeded: "已成功",
    failed: "已失败", cancelled: "已取消",
  },
  steps: {
    waiting: "等待中", draining: "排水中", drained: "已排水", recovering: "恢复中",
    done: "已完成", skipped: "已跳过", failed: "失败",
  },
  forbidden: "您无权查看维护任务。请向管理员申请 drainage-viewer 权限。",
  needsEditor: "如需创建、暂停、继续或取消维护任务，请向管理员申请 drainage-editor 权限。",
  done: (done, total) => `已完成 ${done} / ${total}`,
  noZone: "无可用区",
  selector: "标签选择器",
  release: "放行",
  past: "这是任务结束时的记录，节点的状态可能已有变化。",
  hasEnded: (name, phase) => `${name} 已经结束（${phase}）。`,
  deleted: "该维护任务已被删除。",
  unreadable: "属于一个您无法查看的维护任务。",

  create: "新建维护任务",
  start: "开始维护",
  chosen: (count, total) => `已选择 ${count} 个节点，共 ${total} 个`,
  verdicts: {
    safe: "每个节点都可以安全排水。",
    notSafe: "部分节点无法安全排水。",
    unchecked: "部分节点未能检查。",
    nothing: "不会对任何节点排水。",
  },
  nodeVerdicts: { safe: "安全", notSafe: "不安全", unchecked: "未能检查", skipped: "跳过" },
  extent: (count, atOnce) => `将排空 ${count} 个节点${atOnce ? `，每次最多 ${atOnce} 个` : ""}。`,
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
    nodes: (names) => `已经开始的排水不会停止：${names}。`,
    asked: (name) => `已请求暂停 ${name}。`,
    done: (name) => `${name} 已暂停。`,
  },
  resume: {
    label: "继续",
    busy: "正在继续…",
    dismiss: "保持暂停",
    title: (name) => `确定继续 ${name} 吗？`,
    effect: "一旦有空余名额且处于维护窗口内（如有），将立即开始下一次排水。",
    nodes: (names) => `将重试失败的节点：${names}。`,
    asked: (name) => `已请求继续 ${name}。`,
    done: (name) => `${name} 已继续。`,
  },
  cancel: {
    label: "取消维护",
    busy: "正在取消…",
    dismiss: "保留任务",
    title: (name) => `确定取消 ${name} 吗？`,
    effect: "正在进行的排水将停止，也不再开始新的排水。取消后无法继续。",
    nodes: (names) => `不会自动恢复调度，请自行为以下节点开启调度：${names}。`,
    asked: (name) => `已请求取消 ${name}。`,
    done: (name) => `${name} 已取消。`,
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
  // By its `then`.
  onUncordon: {
    AwaitRelease: (name) => `这将放行该节点，${name} 随后可处理下一个节点。`,
    AwaitReboot: (name) => `${name} 会在节点重启后自动开启调度。若在重启前开启，该节点将记为失败。`,
    StayCordoned: (name) => `${name} 正在下线该节点，且不会再次对其排水。`,
    paused: (name) => `这将放行该节点。${name} 已暂停，继续后才会处理下一个节点。`,
    retired: (name) => `${name} 为下线该节点而对其排水。`,
    failed: (name) => `该节点在 ${name} 中已失败，继续该任务时会重试。`,
    unknown: "该节点由一个您无法查看的维护任务设为不可调度，开启调度后该任务可能继续。",
  },
};

// One for each of a Maintenance's own fields in console/maintenance_form.py.
export const fields = {
  nodeNames: { label: "节点", help: "点击节点以选择；点击可用区可选择其中搜索到的全部节点。" },
  nodeSelector: { label: "或使用标签选择器", help: "例如 pool=web。开始后才带上该标签的节点不受影响。" },
  maxUnavailable: { label: "同时不可用的节点数", help: "数量或百分比，例如 10%。默认为 1。" },
  topologyKey: {
    label: "按标签逐组进行",
    help: "完成该标签的一个取值后再处理下一个，例如 topology.kubernetes.io/zone。",
  },
  then: { label: "排水后何时算完成", help: "在此之前该节点占用名额，下一个节点需等待。" },
  onFailure: { label: "节点失败时", help: "未能完全排空，或工作负载未能恢复，即为失败。" },
  recoverSeconds: { label: "恢复时限", help: "等待工作负载恢复到原有可用水平的时间。默认 15 分钟。" },
  soakSeconds: { label: "节点间隔", help: "工作负载恢复后再等待的时间。" },
  start: { label: "窗口开始时刻", help: "例如 01:00。维护窗口之外不会开始排水。默认不限。" },
  end: { label: "窗口结束时刻", help: "可以跨越午夜。" },
  timeZone: { label: "时区", help: "例如 Asia/Shanghai。默认为 UTC。" },
  days: { label: "窗口日期", help: "不勾选则为每天。" },
};
