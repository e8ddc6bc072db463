"""The handlers of the states after the work: the node comes back, and then its workloads."""

from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.outage import OutageState
from webhook.model.stored import Time, replace
from webhook.model.task import Step
from webhook.model.text import some
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy import cordons
from webhook.policy.drain.result import ReconcileResult
from webhook.policy.outage import health, quorum, tasks, workloads
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.handlers.working import offer_optional_work, wait_for_return
from webhook.policy.outage.results import (
    next_poll,
    read_daemon_sets,
    read_pods,
    read_workload_pods,
    wait_for,
)
from webhook.policy.outage.transitions import OutageEvent, may_uncordon, transition
from webhook.policy.outage.workload_keys import to_key, to_ref

# Whatever raised a policy's signal gets this long to look again, once the node is healthy.
SIGNAL_SECONDS = 30
# No event tells an outage of a node that may replace its deleted one, so it looks this often.
SUCCESSOR_SECONDS = 1


def handle_returning(context: OutageContext) -> ReconcileResult:
    """Waits until the node, or its replacement, is healthy, and then uncordons it."""
    if not context.spec.returns:
        return transition(context, OutageEvent.NODE_IS_BACK)
    node = context.node or context.successor
    wake_at = NEVER if context.node else context.now + SUCCESSOR_SECONDS
    if node is None:
        message = f"{context.node_name} was deleted; waiting for a node to replace it"
        wait = Wait(WaitReason.NODE_DELETED, context.node_ref, message)
        return wait_for_return(context, [wait], wake_at)
    replaced_by = "" if context.node else node.name
    context = context.with_outage(replace(context.outage, replaced_by=replaced_by))
    if not node.ready:
        message = f"waiting for {node.name} to be Ready"
        wait = Wait(WaitReason.NODE_NOT_READY, Ref("Node", node.name), message)
        return wait_for_return(context, [wait], wake_at)
    return _if_unhealthy(context, node) or _if_signalling(context, node) or _back(context, node)


def handle_recovering(context: OutageContext) -> ReconcileResult:
    """Waits until the displaced workloads are as available as before."""
    offered = offer_optional_work(context)
    if isinstance(offered, ReconcileResult):
        return offered
    return _await_workloads(offered)


def handle_rolling_back(context: OutageContext) -> ReconcileResult:
    """Lets the workloads recover from a drain that has failed. The node is uncordoned by now."""
    return _await_workloads(context)


def handle_soaking(context: OutageContext) -> ReconcileResult:
    """Waits for `soakSeconds`, which start anew if a workload falls short again."""
    offered = offer_optional_work(context)
    if isinstance(offered, ReconcileResult):
        return offered
    context = offered
    if unlisted := workloads.unlisted(context):
        return read_workload_pods(context, unlisted)
    if workloads.shortfalls(context):
        return transition(context, OutageEvent.WORKLOADS_RELAPSED)
    until = context.timers.state + context.spec.soak_seconds
    if context.spec.soak_seconds and context.now < until:
        message = f"waiting for the soak of {context.node_name} to end at {Time(until)}"
        return wait_for(context, [Wait(WaitReason.SOAK, context.node_ref, message)], until)
    if context.node is not None:
        return transition(context, OutageEvent.FINISHED)
    successor = context.outage.replaced_by
    message = "the node was deleted" + (f", and {successor} replaces it" if successor else "")
    return transition(context, OutageEvent.FINISHED, message)


def _if_unhealthy(context: OutageContext, node: Node) -> ReconcileResult | None:
    if context.before.local_pods and context.pods is None:
        return read_pods(context)
    missing = (each for each in health.missing_workloads(context) if each.kind == "DaemonSet")
    if unread := [each for each in missing if each not in context.daemon_sets]:
        return read_daemon_sets(context, unread)
    if not (waits := health.faults(context, node)):
        return None
    context = context.with_timers(replace(context.timers, node_healthy=0))
    since = max(context.timers.node_ready, context.timers.state)
    return wait_for_return(context, waits, next_poll(since, context.now))


def _if_signalling(context: OutageContext, node: Node) -> ReconcileResult | None:
    """Fails a node whose work has not cured the signal that it was taken for."""
    signal = context.drainage.signal
    if not (signal and signal.clears_itself) or signal.since(node) is None:
        return None
    since = context.timers.node_healthy or int(context.now)
    until = since + SIGNAL_SECONDS
    if context.now >= until:
        message = f"it still has the {signal} after its return"
        if signal.kubelet_below:
            has, wanted = node.versions.kubelet, signal.kubelet_below
            message = f"its kubelet is still {has}, and the policy wants {wanted} or later"
        return transition(context, OutageEvent.NOT_BACK, message)
    context = context.with_timers(replace(context.timers, node_healthy=since))
    message = f"waiting for the {signal} of {node.name} to clear"
    if signal.kubelet_below:
        message = f"waiting for {node.name} to report kubelet {signal.kubelet_below} or later"
    wait = Wait(WaitReason.CONDITION, Ref("Node", node.name), message, Time(until))
    return wait_for_return(context, [wait], until)


def _back(context: OutageContext, node: Node) -> ReconcileResult:
    drainage = context.drainage
    # A lone task or command does not put back a node that an earlier drain took out of service.
    stays_out = drainage.status.found_cordoned and context.spec.has_work and not drainage.roll
    if may_uncordon(context) and not stays_out:
        return ReconcileResult(drainage.status, cordon=cordons.LIFTED)
    if node.unschedulable:
        context = context.with_outage(replace(context.outage, returned_at=None))
        message = "it has a cordon that is not ours to lift"
        return transition(context, OutageEvent.NODE_IS_BACK, message)
    returned_at = context.outage.returned_at or Time(context.now)
    context = context.with_outage(replace(context.outage, returned_at=returned_at))
    return transition(context, OutageEvent.NODE_IS_BACK)


def _await_workloads(context: OutageContext) -> ReconcileResult:
    if unlisted := workloads.unlisted(context):
        return read_workload_pods(context, unlisted)
    if not (short := workloads.shortfalls(context)):
        return _after_recovery(context)
    waits = [Wait(WaitReason.WORKLOAD, to_ref(e.workload), f"waiting for {e}") for e in short]
    wake_at = next_poll(context.timers.state, context.now)
    if _displaced_by_other_outages(context).issuperset(to_key(each.workload) for each in short):
        # Their pods may be tied to a node that is still out, so the time does not count.
        context = context.with_timers(replace(context.timers, recovering=0))
        return wait_for(context, waits, wake_at=wake_at)
    seconds = context.spec.recover_seconds
    since = context.timers.recovering or int(context.now)
    if context.now < since + seconds + 1:
        context = context.with_timers(replace(context.timers, recovering=since))
        return wait_for(context, waits, since + seconds + 1, wake_at)
    why = f"{some(map(str, short))} had not recovered after {seconds} s"
    message = "; ".join(filter(None, (context.outage.message, why)))
    return transition(context, OutageEvent.NOT_BACK, message)


def _after_recovery(context: OutageContext) -> ReconcileResult:
    """Starts the `after` task, if the node was worked on and there is still a node to run it on."""
    has_node = context.node is not None or bool(context.outage.replaced_by)
    if not (context.spec.tasks.after and has_node and context.state is OutageState.RECOVERING):
        return transition(context, OutageEvent.WORKLOADS_RECOVERED)
    context = context.with_outage(tasks.with_go_ahead(context, Step.AFTER))
    return transition(context, OutageEvent.AFTER_TASK_STARTED)


def _displaced_by_other_outages(context: OutageContext) -> set[str]:
    outages = (each.outage for each in context.others if quorum.is_away(each))
    return {key for each in outages if each for key in each.checkpoint.before.available}
