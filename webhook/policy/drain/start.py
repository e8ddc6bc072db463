"""Decides whether a Drainage that has not started may start now. Nothing here touches the node."""

from dataclasses import replace

from webhook.model.checkpoint import Checkpoint
from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.outage import OutageState
from webhook.model.status import Counts
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy import cordons
from webhook.policy.drain import report
from webhook.policy.drain.context import DrainContext
from webhook.policy.drain.progress import judged
from webhook.policy.drain.result import Evidence, ReconcileResult
from webhook.policy.rules import Action, refusals


def only_waits(drainage: Drainage, wait: Wait | None, node: Node | None, now: float) -> bool:
    """Whether a queued Drainage already has the right status, so that its step can be skipped."""
    if (
        wait is None
        or wait.stuck
        or node is None
        or drainage.cancel
        or now >= (drainage.deadline or NEVER)
    ):
        return False
    return drainage.status.node_uid == node.uid and drainage.status.message == wait.message


def start(context: DrainContext, node: Node) -> ReconcileResult:
    """Returns the first status of a drain: Pending, Running, or abandoned with nothing done."""
    drainage, spec, now = context.drainage, context.drainage.spec, context.now
    status = replace(drainage.status, node_uid=node.uid)
    checkpoint = Checkpoint(order=drainage.age_order[1])
    queued = replace(status, checkpoint=checkpoint)
    if any(cordons.was_uncordoned(other, node) for other in context.others):
        return ReconcileResult(report.node_uncordoned(status, node, now), Evidence.OBJECTS)
    if context.wait and not context.wait.stuck:
        return ReconcileResult(report.pending(queued, context.wait))
    if context.pods is None:
        return ReconcileResult(drainage.status, Evidence.CACHED_PODS)
    verdicts = judged(context, node)
    ignored = sum(each.action is Action.IGNORE for each in verdicts)
    status = replace(
        report.started(status, now),
        # A policy cordons a faulty node under this Drainage's UID before the drain may start.
        found_cordoned=node.unschedulable and not cordons.may_lift(drainage, node),
        pods=Counts(0, len(verdicts) - ignored, ignored),
        checkpoint=cordons.noted(checkpoint, node),
    )
    if found := refusals(verdicts):
        return ReconcileResult(
            report.abandoned(status, spec, found, False, now), Evidence.CURRENT_PODS
        )
    if context.wait:
        return ReconcileResult(report.not_safe(status, context.wait.message, now), Evidence.OBJECTS)
    if spec.needs_agent and not node.has_agent:
        message = (
            f"drain abandoned, with no pod touched, as node {node.name} has no agent to reboot it"
        )
        return ReconcileResult(
            report.failed(replace(status, untouched=True), "Abandoned", message, now),
            Evidence.OBJECTS,
        )
    is_prepared = drainage.outage and drainage.outage.machine_state is OutageState.PREPARED
    if spec.tasks.before and not is_prepared:  # the outage takes this turn to start the task
        return ReconcileResult(report.pending(queued, wait_for_before_task(drainage)))
    return ReconcileResult(status, Evidence.CACHED_PODS)


def wait_for_before_task(drainage: Drainage) -> Wait:
    spec = drainage.spec
    message = f"waiting for the task {spec.tasks.before} to pass on {spec.node_name}"
    return Wait(WaitReason.TASK, Ref("Node", spec.node_name), message)
