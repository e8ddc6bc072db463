"""Keeps the record of an outage's tasks true to their pods. All three steps share this.

A task starts in four writes, and each can be repeated safely by any leader:

1. The go-ahead goes into the status, with the pod's name.
2. The pod is created under that name, bound to no node, so it cannot run yet.
3. The pod's UID goes into the status.
4. The pod with that UID is bound to the node.

So a pod that may have run is always on record, and one that is deleted is never made again.
`task_pods.py` decides steps 2 and 4.
"""

from webhook.model.outage import Outage, OutageState
from webhook.model.spec import Then
from webhook.model.stored import Time, replace
from webhook.model.task import Step, TaskPhase, TaskPod, TaskRun
from webhook.model.text import one_line
from webhook.model.wait import Wait, WaitReason
from webhook.policy.admission.naming import drainage_name
from webhook.policy.outage.context import OutageContext

# A pod gets this long to start, which is enough to pull a large image over a slow link.
START_SECONDS = 600
# A termination message is cut to this, so that a pool's records stay small.
MESSAGE_LENGTH = 1000
# A `before` task is tried again after this long. The wait doubles, up to the second figure.
FIRST_BACKOFF, LAST_BACKOFF = 5, 3600
# After this many failures of a `before` task, which take some five minutes, a person is told.
STUCK_AFTER_ATTEMPTS = 7

# An attempt keeps its go-ahead only while its outage is in one of these states.
_AWAITED_IN = {
    Step.BEFORE: (OutageState.PREPARING,),
    Step.RUN: (OutageState.WORKING, OutageState.RESTARTING),
    Step.AFTER: (OutageState.CHECKING,),
}


def with_go_ahead(context: OutageContext, step: Step) -> Outage:
    """Returns the outage with the go-ahead for the step's next attempt."""
    last = context.outage.task(step)
    attempt = last.attempt + 1 if last else 1
    node = context.node_name[:36].replace(".", "-")  # a pod's name is also its host name
    pod = drainage_name(node, f"{step}-{context.drainage.uid[-12:]}-{attempt}")
    template = context.spec.tasks.by_step[step]
    run = TaskRun(step, template, attempt, pod, TaskPhase.PENDING, Time(context.now))
    return context.outage.with_task(run)


def withdrawn(run: TaskRun, now: float, why: str = "") -> TaskRun:
    """Returns the attempt with its go-ahead taken back. Its pod is then evicted."""
    return replace(run, phase=TaskPhase.WITHDRAWN, ended_at=Time(now), message=why)


def observe(context: OutageContext) -> OutageContext:
    """Brings each attempt up to date with its pod, and withdraws those that nothing awaits."""
    for run in context.outage.tasks:
        if context.task_pods is not None:
            run = _followed(run, context)
        if may_be_stopped(run) and context.state not in _AWAITED_IN[run.step]:
            run = withdrawn(run, context.now, trouble(run, context))
        context = context.with_outage(context.outage.with_task(run))
    return context


def may_be_stopped(run: TaskRun) -> bool:
    """Whether an attempt is open, and may be given up. A `run` that has begun never is."""
    return run.phase is TaskPhase.PENDING or (run.is_open and run.step is not Step.RUN)


def still_running(context: OutageContext) -> TaskRun | None:
    """Returns the attempt whose pod is seen to run on the node, if there is one."""
    for run in context.outage.tasks if context.node else ():
        pod = pod_of(run, context)
        if run.phase is TaskPhase.RUNNING and pod and pod.end is None:
            return run
    return None


def pod_of(run: TaskRun, context: OutageContext) -> TaskPod | None:
    """Returns the attempt's pod, once its UID is on record."""
    pod = (context.task_pods or {}).get(run.pod)
    return pod if pod and pod.uid == run.pod_uid else None


def trouble(run: TaskRun, context: OutageContext) -> str:
    """Says why the attempt's pod cannot be made or cannot start, if that is known."""
    pod = pod_of(run, context)
    return one_line(context.task_refusals.get(run.pod) or (pod.trouble if pod else ""))


def backoff_seconds(failures: int) -> int:
    return int(min(FIRST_BACKOFF * 2 ** min(failures - 1, 16), LAST_BACKOFF))


def start_deadline(run: TaskRun) -> Time:
    return Time(run.asked_at + START_SECONDS)


def not_started(run: TaskRun, context: OutageContext) -> str:
    """Says that the attempt's pod did not start in time, and why."""
    why = trouble(run, context) or f"see `kubectl describe pod -n {run.pod_ref.namespace}`"
    return f"its pod did not start within {START_SECONDS} s: {why}"


def waiting_for(run: TaskRun, context: OutageContext) -> Wait:
    """Returns the wait for an attempt that has not ended."""
    subject = f"the task {run.name} on {context.node_name}"
    if run.phase is TaskPhase.RUNNING:
        message = f"waiting for {subject} to end"
        if run.exit_code is not None:
            message = f"{subject} ended with {run.exit_code}; waiting in case a reboot cut it off"
        return Wait(WaitReason.TASK_RUNNING, run.pod_ref, message)
    if run.phase is TaskPhase.WITHDRAWN:
        message = f"{subject} was withdrawn; waiting for its pod to go"
        return Wait(WaitReason.TASK_RUNNING, run.pod_ref, message)
    if why := trouble(run, context):
        return Wait(WaitReason.TASK_PENDING, run.pod_ref, f"{subject} cannot start: {why}")
    return Wait(WaitReason.TASK_RUNNING, run.pod_ref, f"waiting for {subject} to start")


def failure(run: TaskRun) -> str:
    """Says how an attempt has ended badly."""
    if run.phase is TaskPhase.LOST:
        return f"the pod of the task {run.name} was deleted, so it has no result"
    how = f"exited with {run.exit_code}" if run.exit_code else "failed"
    return ": ".join(filter(None, (f"the task {run.name} {how}", one_line(run.message, 300))))


def _followed(run: TaskRun, context: OutageContext) -> TaskRun:
    if not run.pod_uid:
        return _with_pod(run, context)
    pod = pod_of(run, context)
    # A kubelet may start a pod just as its go-ahead is withdrawn, and then it has run after all.
    is_too_late = (
        run.phase is TaskPhase.WITHDRAWN and run.step is Step.RUN and pod and pod.started_at
    )
    if not (run.is_open or is_too_late):
        return run
    if pod and pod.started_at:
        run = replace(run, started_at=Time(pod.started_at))
    if pod is None or pod.is_terminating:  # a container may well answer SIGTERM with exit code 0
        return replace(run, phase=TaskPhase.LOST, ended_at=Time(context.now))
    if pod.end is None:
        return replace(run, phase=TaskPhase.RUNNING, ended_at=None) if pod.started_at else run
    message = one_line(pod.end.message, MESSAGE_LENGTH)
    run = replace(run, exit_code=pod.end.exit_code, message=message)
    phase = TaskPhase.SUCCEEDED if pod.end.succeeded else TaskPhase.FAILED
    if pod.end.is_interrupted and _may_reboot(run, context):
        if not context.has_rebooted:  # only a new boot ID tells a reboot from a kill
            return replace(run, phase=TaskPhase.RUNNING)
        phase = TaskPhase.CUT_OFF
    return replace(run, phase=phase, ended_at=Time(context.now))


def _with_pod(run: TaskRun, context: OutageContext) -> TaskRun:
    """Records the pod that was made for the attempt. One that is bound already is not ours."""
    pod = (context.task_pods or {}).get(run.pod)
    if not (run.is_open and pod and pod.drainage_uid == context.drainage.uid):
        return run
    if pod.is_bound or pod.is_terminating:
        return run
    return replace(run, pod_uid=pod.uid, image=one_line(pod.image))


def _may_reboot(run: TaskRun, context: OutageContext) -> bool:
    return run.step is Step.RUN and context.spec.then is Then.AWAIT_REBOOT
