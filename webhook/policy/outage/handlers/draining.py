"""The handlers of the states before the node is empty. They follow the drain's own phase."""

from webhook.model.meta import NEVER
from webhook.model.outage import NodeBefore, Outage, OutageState, VersionChange
from webhook.model.roll_spec import OnFailure
from webhook.model.status import Phase
from webhook.model.stored import Time, replace
from webhook.model.task import Step
from webhook.model.text import count, one_line, some
from webhook.model.wait import Wait, WaitReason
from webhook.policy import cordons
from webhook.policy.drain import blockers
from webhook.policy.drain.result import ReconcileResult
from webhook.policy.outage import events, health, tasks, workloads
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.handlers.working import work_event
from webhook.policy.outage.patience import with_patience
from webhook.policy.outage.results import read_pods, read_workload_pods, wait_for
from webhook.policy.outage.transitions import OutageEvent, transition
from webhook.policy.outage.workload_keys import to_key
from webhook.policy.outcome import is_fully_drained

# An outage that waits at the gate is looked at this often, to see whether it has waited too long.
QUEUED_SECONDS = 60


def handle_queued(context: OutageContext) -> ReconcileResult:
    """Waits for the gate, and records how the node was when its drain starts."""
    status = context.drainage.status
    if status.phase.ended:
        return after_unfinished_drain(context)
    if status.phase is not Phase.RUNNING:
        return _wait_for_gate(context)
    if context.pods is None:
        return read_pods(context)
    counted = (w for w in workloads.affected(context) if workloads.is_known_by_pods(w, context))
    if unlisted := [each for each in counted if each not in context.workload_pods]:
        return read_workload_pods(context, unlisted)
    earlier = _earlier_try(context)
    checkpoint = replace(
        context.checkpoint,
        before=_node_before(context, earlier),
        redrains=earlier.checkpoint.redrains if earlier else 0,
    )
    cordoned_at = context.outage.cordoned_at or Time(status.started or context.now)
    outage = replace(context.outage, cordoned_at=cordoned_at, checkpoint=checkpoint)
    if context.spec.then and context.node:
        first = earlier.versions if earlier else None
        versions = VersionChange(first.before if first else context.node.versions)
        outage = replace(outage, versions=versions)
    return transition(context.with_outage(outage), OutageEvent.DRAIN_STARTED)


def handle_draining(context: OutageContext) -> ReconcileResult:
    """Reports what holds up the running drain, and moves on when it has ended."""
    spec, status = context.spec, context.drainage.status
    if not status.phase.ended:
        waits = blockers.as_waits(context.blockers)
        waits = waits or [Wait(WaitReason.PODS, context.node_ref, status.message)]
        return wait_for(_note_progress(context), waits, context.drainage.deadline or NEVER)
    if is_fully_drained(spec, status):
        context = context.with_outage(replace(context.outage, drained_at=Time(context.now)))
        context = health.note_present_boot(context)
    elif not (status.outcome == "NodeDeleted" and spec.then):
        return after_unfinished_drain(context)
    return transition(context, *work_event(context))


def _wait_for_gate(context: OutageContext) -> ReconcileResult:
    drainage, wait, node = context.drainage, context.gate_wait, context.node
    if wait is None:
        is_its_turn = drainage.status.phase is Phase.PENDING and node is not None
        if is_its_turn and context.spec.tasks.before and context.state is OutageState.QUEUED:
            context = context.with_outage(tasks.with_go_ahead(context, Step.BEFORE))
            return transition(context, OutageEvent.BEFORE_TASK_STARTED)
        return wait_for(context)
    is_faulty = context.is_of_policy and not context.spec.returns
    if is_faulty and node and wait.reason is WaitReason.NOT_SAFE:
        # No new pod may land on a faulty node, though its present ones cannot leave yet.
        if not node.unschedulable:
            return ReconcileResult(drainage.status, cordon=cordons.taken(drainage, node, False))
        cordoned_at = context.outage.cordoned_at or Time(context.now)
        context = context.with_outage(replace(context.outage, cordoned_at=cordoned_at))
    if wait.reason is WaitReason.PAUSED:
        context = context.with_timers(replace(context.timers, progress=0))
    else:  # a policy's node must not keep its turn for ever
        context = _note_progress(context)
    waits = [with_patience(wait, drainage.created, context)]
    wake_at = context.now + QUEUED_SECONDS if context.spec.then else NEVER
    return wait_for(context, waits, drainage.deadline or NEVER, wake_at)


def _earlier_try(context: OutageContext) -> Outage | None:
    """Returns the outage of this node that was put off or failed, and still holds its cordon."""
    for other in context.others:
        outage = other.outage
        is_same_node = other.spec.node_name == context.node_name
        if is_same_node and outage and outage.again and outage.checkpoint.before.boot_id:
            return outage
    return None


def _node_before(context: OutageContext, earlier: Outage | None) -> NodeBefore:
    """Describes the node and its workloads as they were before any of our outages touched them."""
    node, local = context.node, health.local_pods(context.pods or ())
    available = {
        to_key(w): workloads.available_now(w, context) for w in workloads.affected(context)
    }
    started = {key: int(pod.started_at) for key, pod in local.items() if pod.serving}
    bad_conditions = health.bad_conditions(node) if node else ()
    if earlier:
        first = earlier.checkpoint.before
        available, started = first.available | available, first.local_pods | started
        bad_conditions = first.bad_conditions
    for outage in filter(None, (each.outage for each in context.others)):
        if outage.state.active or outage.again:  # it may have taken some of the same replicas
            theirs = outage.checkpoint.before.available
            available = {key: max(n, theirs.get(key, 0)) for key, n in available.items()}
    displaced = workloads.displaced(context).items()
    return NodeBefore(
        boot_id=node.boot_id if node else "",
        has_foreign_cordon=node is not None and cordons.is_foreign(node),
        is_control_plane=node is not None and node.is_control_plane,
        bad_conditions=bad_conditions,
        local_pods=started,
        available=available,
        displaced={to_key(w): n for w, n in displaced if workloads.is_known_by_pods(w, context)},
    )


def _is_put_off_when_stalled(context: OutageContext) -> bool:
    """Whether a stalled drain gives its turn to the next node.

    A policy has other nodes and later windows. A faulty node must stay cordoned, though.
    """
    return context.is_of_policy and context.spec.returns


def _note_progress(context: OutageContext) -> OutageContext:
    """Restarts the timer of a stall when a pod leaves. A `timeout` takes the place of that."""
    if not _is_put_off_when_stalled(context) or context.spec.timeout:
        return context
    pods, checkpoint = context.drainage.status.pods, context.checkpoint
    removed = pods.removed if pods else 0
    if any(each.reason is WaitReason.PROTECTED for each in context.blockers):
        since = 0  # time spent on a pod that is left to finish does not count
    elif removed == checkpoint.pods_removed and context.timers.progress:
        since = context.timers.progress
    else:
        since = int(context.now)
    timers = replace(context.timers, progress=since)
    return context.with_checkpoint(replace(checkpoint, timers=timers, pods_removed=removed))


def after_unfinished_drain(context: OutageContext) -> ReconcileResult:
    """Decides what follows a drain that has ended without emptying its node."""
    status, roll = context.drainage.status, context.roll
    if status.phase is Phase.CANCELLED:
        if context.drainage.roll:  # whatever stopped the drain has passed since
            return transition(context, OutageEvent.PREEMPTED, "its drain was stopped")
        return transition(context, OutageEvent.CANCELLED, "it was cancelled")
    why = f"it was not fully drained: {one_line(_cause(context))}"
    if status.outcome == "Timeout" and _is_put_off_when_stalled(context):
        blocker = events.blocking_wait(context)
        outage = replace(context.outage, blocked_by=blocker.object if blocker else context.node_ref)
        return transition(context.with_outage(outage), OutageEvent.STALLED, why, uncordon=True)
    if _is_dead_and_retired(context):
        return transition(context, OutageEvent.FINISHED, why)
    if roll and roll.spec.on_failure is OnFailure.CONTINUE:
        return transition(context, OutageEvent.DRAIN_FAILED_AND_ROLL_CONTINUES, why, uncordon=True)
    return transition(context, OutageEvent.DRAIN_FAILED, why)


def _is_dead_and_retired(context: OutageContext) -> bool:
    """Whether a policy has evicted every pod of a dead node, which can confirm none of that."""
    spec, left = context.spec, context.drainage.status.left_behind
    is_retired = context.is_of_policy and not (spec.returns or spec.has_work)
    return is_retired and {each.reason for each in left} == {"Unconfirmed"}


def _cause(context: OutageContext) -> str:
    """Says why the node is not empty, without the advice that is meant for a lone drain."""
    drainage, status = context.drainage, context.drainage.status
    if status.outcome == "Timeout":
        held = f" ({status.held[0].explanation.message})" if status.held else ""
        return f"Drainage {drainage.name} timed out after {context.spec.timeout} s{held}"
    if status.outcome == "NodeUncordoned":
        return "someone uncordoned it during its drain"
    if left := status.left_behind:
        pods = f"{count(len(left), 'pod')} ({some(each.key for each in left)})"
        return f"it was left with {pods}: {left[0].message}"
    if volumes := status.attached_volumes:
        return f"it still has {count(len(volumes), 'volume')} attached ({some(volumes)})"
    if status.outcome == "Succeeded":
        return "only the pods that match its podSelector were drained"
    return (status.condition("Finished") or status).message
