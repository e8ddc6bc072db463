"""The handlers of the states in which a drained node waits for its work, or is worked on.

The sidecar starts work only on a list of the pods that it has just made, so neither the plugin nor
the agent can act on a stale `Drained`.
"""

from collections.abc import Sequence

from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.outage import OutageState
from webhook.model.spec import RETURN_SECONDS
from webhook.model.stored import Time, replace
from webhook.model.text import one_line, some
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy import marks
from webhook.policy.drain.result import ReconcileResult
from webhook.policy.outage import health, quorum, resuming, work
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.patience import with_patience
from webhook.policy.outage.results import read_pods, read_workload_pods, wait_for
from webhook.policy.outage.transitions import OutageEvent, changes_state, transition
from webhook.policy.outage.work.interface import Work, WorkPhase
from webhook.policy.rules import judge, refusals

# No watch shows the pods of other nodes, or a pod leaving a drained node, so those are read again.
RECHECK_SECONDS = 2.5
# A node on which pods keep landing is drained anew only this often.
MAX_REDRAINS = 2
# A window that never closes is looked at again after this long.
LONGEST_WINDOW = 86400

_EVENT_OF_PHASE = {
    WorkPhase.NOT_STARTED: OutageEvent.WORK_IS_DUE,
    WorkPhase.HANDED_OVER: OutageEvent.WORK_HANDED_OVER,
    WorkPhase.RUNNING: OutageEvent.WORK_STARTED,
    WorkPhase.SUCCEEDED: OutageEvent.WORK_ENDED,
}


def handle_drained(context: OutageContext) -> ReconcileResult:
    """Starts the next work once that is safe. Work that is handed over can still get a command."""
    if moved := _follow_work(context):
        return moved
    node = context.node
    assert node is not None  # the work on a deleted node has succeeded or failed
    may_begin = not context.is_paused and context.now < context.window_closes
    next_work = next((w for w in _startable(context) if may_begin and w.can_start(context)), None)
    if next_work and not context.is_fresh:
        return read_pods(context, fresh=True)
    if (next_work or marks.has_arrivals(node)) and (landed := _if_pods_landed(context, node)):
        return landed
    if may_begin and (unlisted := quorum.unlisted_for_work(context)):
        return read_workload_pods(context, unlisted)
    if may_begin and (risk := quorum.risk_of_work(context, node)):
        context = context.with_timers(replace(context.timers, returning=0))
        risk = with_patience(risk, context.timers.state, context)
        return wait_for(context, [risk], wake_at=context.now + RECHECK_SECONDS)
    if next_work:
        return transition(_started(next_work, context), OutageEvent.WORK_STARTED)
    for each in _startable(context) if may_begin else ():
        context = context.with_outage(each.offer(context))
    return _wait_for_work(context)


def handle_paused(context: OutageContext) -> ReconcileResult:
    """Starts nothing. The node's time to return does not run meanwhile."""
    message = f"{context.node_name} is drained, and waits for a resume"
    wait = Wait(WaitReason.PAUSED, context.node_ref, message)
    return _follow_work(context) or wait_for(context, [wait])


def handle_awaiting_window(context: OutageContext) -> ReconcileResult:
    """Keeps a node cordoned between two kinds of work, such as a task and its reboot.

    Putting the node off would have its roll do the first again, or never do the second.
    """
    if moved := _follow_work(context):
        return moved
    opens, closes = context.next_window
    if context.now >= opens:
        closes = int(min(closes, context.now + LONGEST_WINDOW))
        context = context.with_checkpoint(replace(context.checkpoint, window_closes=closes))
        return transition(context, OutageEvent.WINDOW_OPENED)
    message = (
        f"the window closed before the work on {context.node_name} was finished; it stays cordoned "
        f"until the window opens at {Time(opens)}, or until you widen the window"
    )
    # That may be a week away, so a person is told.
    wait = Wait(WaitReason.WINDOW, context.node_ref, message, stuck=True)
    return wait_for(context, [wait], opens)


def handle_working(context: OutageContext) -> ReconcileResult:
    """Waits for the work to end. A go-ahead that nobody has acted on is checked again meanwhile."""
    if moved := _follow_work(context):
        return moved
    node = context.node
    unused = [each for each, _ in work.unfinished(context) if each.can_withdraw(context)]
    if not (unused and node):
        return _wait_for_work(context)
    if unlisted := quorum.unlisted_for_work(context):
        return read_workload_pods(context, unlisted)
    if _is_no_longer_right(context, node):
        for each in unused:
            context = context.with_outage(each.withdraw(context))
    return _wait_for_work(context, wake_at=context.now + RECHECK_SECONDS)


def work_event(context: OutageContext) -> tuple[OutageEvent, str | None]:
    """Returns the event that matches how far the work has come, and the cause of a failure."""
    if context.spec.then is None:
        return OutageEvent.NOTHING_FOLLOWS, None
    status = work.current_status(context)
    if status.phase is WorkPhase.FAILED:
        return OutageEvent.WORK_FAILED, status.failure
    if _has_gone_down(context, status.phase):
        return OutageEvent.NODE_WENT_DOWN, None
    return _EVENT_OF_PHASE[status.phase], None


def wait_for_return(
    context: OutageContext, waits: Sequence[Wait], wake_at: float = NEVER
) -> ReconcileResult:
    """Waits until `returnSeconds` is over, and then fails the node."""
    seconds = context.spec.return_seconds
    if seconds is None:
        is_limited = any(each.has_deadline(context) for each in work.works_of(context.spec))
        seconds = RETURN_SECONDS if is_limited else 0
    since = context.timers.returning or int(context.now)
    deadline = since + seconds + 1 if seconds else NEVER
    if context.now >= deadline:
        message = f"it was not back after {seconds} s: {waits[0].message}"
        return transition(context, OutageEvent.NOT_BACK, message)
    context = context.with_timers(replace(context.timers, returning=since))
    return wait_for(context, waits, deadline, wake_at)


def offer_optional_work(context: OutageContext) -> OutageContext | ReconcileResult:
    """Lets a retired node take work that nothing waited for, as long as it stays cordoned.

    Returns the context to go on with, or a result that asks for a fresh read.
    """
    node = context.node
    is_retired = context.spec.then is not None and not context.spec.returns
    if not (is_retired and node and context.outage.drained_at and context.holds_cordon):
        return context
    if context.is_paused:
        return context
    for each in _startable(context):
        if not each.can_start(context):
            return context if marks.has_arrivals(node) else context.with_outage(each.offer(context))
        if not context.is_fresh:
            return read_pods(context, fresh=True)
        if not marks.newcomers(context.pods or (), context.drainage):
            return _started(each, context)
    return context


def _follow_work(context: OutageContext) -> ReconcileResult | None:
    event, message = work_event(context)
    return transition(context, event, message) if changes_state(context.state, event) else None


def _has_gone_down(context: OutageContext, phase: WorkPhase) -> bool:
    node = context.node
    if node is None or phase is WorkPhase.SUCCEEDED:
        return False
    if phase is WorkPhase.NOT_STARTED and not (context.drainage.roll and context.spec.returns):
        return False  # a person may well run a command on a dead node, or on one that is retired
    return not node.ready or (phase is WorkPhase.RUNNING and context.has_rebooted)


def _startable(context: OutageContext) -> list[Work]:
    phases = (WorkPhase.OPTIONAL, WorkPhase.NOT_STARTED)
    return [each for each, status in work.unfinished(context) if status.phase in phases]


def _started(next_work: Work, context: OutageContext) -> OutageContext:
    context = health.note_present_boot(context)
    context = context.with_timers(replace(context.timers, work=int(context.now)))
    return context.with_outage(next_work.start(context))


def _is_no_longer_right(context: OutageContext, node: Node) -> bool:
    """Whether work that was given the go-ahead would not be given it now."""
    return (
        context.is_paused
        or context.now >= context.window_closes
        or context.is_policy_deleted
        or context.is_uncordoned
        or context.is_taken_over
        or marks.has_arrivals(node)
        or (node.ready and quorum.risk_of_work(context, node) is not None)
    )


def _wait_for_work(context: OutageContext, wake_at: float = NEVER) -> ReconcileResult:
    status, node = work.current_status(context), context.node
    wait = status.wait
    assert wait is not None
    is_down = context.state is OutageState.RESTARTING and node is not None and not node.ready
    if is_down and not status.goes_on_while_down:
        message = f"{context.node_name} is down; waiting for it to come back"
        wait = Wait(WaitReason.NODE_NOT_READY, context.node_ref, message)
    if context.is_uncordoned:
        message = f"{wait.message}; someone has uncordoned it, but it still counts as unavailable"
        wait = replace(wait, message=message)
    is_ahead = status.wake_at > context.now
    return wait_for_return(context, [wait], min(wake_at, status.wake_at if is_ahead else NEVER))


def _if_pods_landed(context: OutageContext, node: Node) -> ReconcileResult | None:
    """Has the roll drain the node anew if it can, and otherwise names the pods to remove."""
    if context.pods is None:
        return read_pods(context)
    spec, checkpoint = context.spec, context.checkpoint
    landed = marks.newcomers(context.pods, context.drainage)
    if not (landed or marks.has_arrivals(node)):
        return None
    accepted = context.surroundings.accepted
    refused = refusals(judge(pod, spec, context.now, accepted=accepted(pod)) for pod in landed)
    # Another Drainage would repeat any work that this one has done.
    can_redrain = context.has_live_roll and not (refused or resuming.was_worked_on(context))
    if can_redrain and checkpoint.redrains < MAX_REDRAINS:
        context = context.with_checkpoint(replace(checkpoint, redrains=checkpoint.redrains + 1))
        return transition(context, OutageEvent.PODS_LANDED, "a pod landed on it after its drain")
    first = min(landed, key=lambda pod: pod.key, default=None)
    ref = Ref("Pod", first.name, first.namespace) if first else context.node_ref
    # A policy takes a node that is still cordoned again at once, with no backoff. So only a node
    # that may be uncordoned is put off here, or it would get new Drainages without end.
    may_go_back = spec.returns and context.state is not OutageState.HANDED_OVER
    if can_redrain and context.is_of_policy and may_go_back:
        context = context.with_outage(replace(context.outage, blocked_by=ref))
        message = f"pods keep landing on it after its drain, such as {ref}"
        return transition(context, OutageEvent.PODS_LANDED, message, uncordon=True)
    if not landed:
        return _if_drained_was_withdrawn(context)
    causes = (refusal.explain(pods, spec).cause for refusal, pods in refused.items())
    which = "; ".join(causes) or some(pod.key for pod in landed)
    message = f"pods have landed on {node.name} that are not drained ({which}); remove them"
    wait = Wait(WaitReason.PODS_ARRIVED, ref, one_line(message), stuck=True)
    return wait_for_return(context, [wait], context.now + RECHECK_SECONDS)


def _if_drained_was_withdrawn(context: OutageContext) -> ReconcileResult | None:
    """Says `Drained` again on a node that is empty once more, which the agent needs to see."""
    if not context.is_fresh:
        return read_pods(context, fresh=True)
    node, drainage = context.node, context.drainage
    assert node is not None
    conditions = marks.on_success(drainage, drainage.status, node, context.now)
    return conditions and ReconcileResult(drainage.status, conditions=conditions)
