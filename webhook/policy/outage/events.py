"""Finds the events that come from outside an outage, such as a cancel or a closing window.

Each is read from the present state of the Drainage, its roll and the clock. Nothing is queued, so
no event is lost when a sidecar crashes.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.outage import OutageState
from webhook.model.roll_spec import OnFailure, RollKind
from webhook.model.selector import parse_selector
from webhook.model.wait import Wait, WaitReason
from webhook.policy import cordons
from webhook.policy.outage import resuming, work
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.transitions import (
    AT_REST,
    TRANSITIONS,
    UNTOUCHED,
    OutageEvent,
    changes_state,
    may_uncordon,
)
from webhook.policy.outage.work.interface import WorkPhase
from webhook.policy.outcome import is_fully_drained

# A policy's drain is put off when no pod has left for this long. That is more than an application
# needs to start, and leaves most of a window for the other nodes.
STALL_SECONDS = 15 * 60
# A drain that waits for these alone is doing what it was asked to.
_BY_DESIGN = (WaitReason.PODS, WaitReason.ORDER, WaitReason.PROTECTED)
_AFTER_FAILURE = (OutageState.ROLLING_BACK, OutageState.FAILED, OutageState.RETRYING)


class Trigger(NamedTuple):
    """An event, with the reason for the record and whether it also uncordons the node."""

    event: OutageEvent
    message: str | None = None
    uncordon: bool = False


def cancelled(context: OutageContext) -> Trigger | None:
    drainage, link, roll = context.drainage, context.drainage.roll, context.roll
    if link is None:
        return Trigger(OutageEvent.CANCELLED, "it was cancelled") if drainage.cancel else None
    if link.kind is RollKind.POLICY or (roll and not roll.cancel):
        return None
    how = f"cancelled by {roll.cancelled_by}" if roll and roll.cancelled_by else "deleted"
    uncordon = bool(roll and roll.uncordon) and is_untouched(drainage)
    return Trigger(OutageEvent.CANCELLED, f"{link.ref} was {how}", uncordon)


def skipped(context: OutageContext) -> Trigger | None:
    if not (context.roll and context.node_name in context.roll.spec.skip):
        return None
    is_drained = is_fully_drained(context.spec, context.drainage.status)
    return Trigger(OutageEvent.SKIPPED, "it was skipped on request", uncordon=not is_drained)


def unskipped(context: OutageContext) -> Trigger | None:
    roll = context.roll
    if not (
        roll and context.has_live_roll and resuming.is_unskip_unanswered(context.drainage, roll)
    ):
        return None
    status = work.current_status(context)
    return Trigger(OutageEvent.UNSKIPPED, status.failure or "it was skipped during its work")


def drainage_cancelled(context: OutageContext) -> Trigger | None:
    if not (context.drainage.roll and context.drainage.cancel):
        return None
    message = f"Drainage {context.drainage.name} was cancelled"
    # `onFailure: Continue` uncordons a node that was not drained, whatever stopped the drain.
    continues = context.roll is not None and context.roll.spec.on_failure is OnFailure.CONTINUE
    uncordon = continues and not is_fully_drained(context.spec, context.drainage.status)
    return Trigger(OutageEvent.DRAINAGE_CANCELLED, message, uncordon)


def policy_deleted(context: OutageContext) -> Trigger | None:
    """Calls off a node that was to return. A faulty node's drain runs on, as it is to stay out.

    A node between its task and its reboot fails instead. If it were called off, a policy that is
    created again would take it anew, and run the task a second time.
    """
    link = context.drainage.roll
    if not (link and context.is_policy_deleted and context.spec.returns):
        return None
    if context.state in UNTOUCHED and resuming.was_worked_on(context):
        message = f"{link.ref} was deleted before the work on the node was finished"
        return Trigger(OutageEvent.WORK_FAILED, message)
    return Trigger(OutageEvent.POLICY_DELETED, f"{link.ref} was deleted", uncordon=True)


def orphaned(context: OutageContext) -> Trigger | None:
    roll, node = context.roll, context.node
    if not (context.is_of_policy and node):
        return None
    if roll and parse_selector(roll.spec.node_selector).matches(node.labels):
        return None
    uncordon = context.state is OutageState.PUT_OFF and _goes_back(context)
    return Trigger(OutageEvent.ORPHANED, "its policy no longer has the node", uncordon)


def preempted(context: OutageContext) -> Trigger | None:
    drainage, node = context.drainage, context.node
    if not drainage.roll or context.outage.drained_at:
        return None
    for other in context.same_node:
        if not (other.roll or other.status.phase.ended or other.cancel or other.restored):
            return Trigger(OutageEvent.PREEMPTED, f"Drainage {other.name} goes first")
    if node is None or drainage.status.started:
        return None
    if context.spec.returns and cordons.is_foreign(node):
        return Trigger(OutageEvent.PREEMPTED, "someone else cordoned it just before its turn")
    if context.outage.cordoned_at and not node.unschedulable:
        return Trigger(OutageEvent.PREEMPTED, "someone uncordoned it before its drain began")
    return None


def taken_over(context: OutageContext) -> Trigger | None:
    """Ends the wait for work on a drained node whose cordon a later Drainage has taken."""
    if not (context.is_taken_over and context.outage.drained_at and context.state in UNTOUCHED):
        return None
    message = "a later Drainage has taken the node over"
    is_put_off = context.has_live_roll and not resuming.was_worked_on(context)
    return Trigger(OutageEvent.PREEMPTED if is_put_off else OutageEvent.WORK_FAILED, message)


def roll_changed(context: OutageContext) -> Trigger | None:
    """Lets an edit of the roll reach a node that waits, as a Drainage's own spec cannot change.

    Once the node is drained, only a change of the work that follows matters.
    """
    if not (context.roll and context.has_live_roll) or resuming.was_worked_on(context):
        return None
    spec, wanted = context.spec, context.roll.spec.for_node(context.node_name)
    if spec == wanted or (context.drainage.status.started and spec.has_same_work_as(wanted)):
        return None
    return Trigger(OutageEvent.ROLL_CHANGED, f"{context.roll.ref} has been changed")


def window_closed(context: OutageContext) -> Trigger | None:
    if context.now < context.window_closes:
        return None
    is_idle = context.state in (OutageState.DRAINED, OutageState.PAUSED)
    if is_idle and resuming.was_worked_on(context):
        return Trigger(OutageEvent.WINDOW_CLOSED_AFTER_WORK)
    return Trigger(OutageEvent.WINDOW_CLOSED, "the window has closed", _goes_back(context))


def stalled(context: OutageContext) -> Trigger | None:
    since, blocker = context.timers.progress, blocking_wait(context)
    if not (since and blocker and context.now >= since + STALL_SECONDS):
        return None
    message = f"no pod left it for {STALL_SECONDS // 60} minutes: {blocker.message}"
    return Trigger(OutageEvent.STALLED, message, uncordon=True)


def work_failed(context: OutageContext) -> Trigger | None:
    if not context.outage.drained_at:
        return None
    status = work.current_status(context)
    is_failed = status.phase is WorkPhase.FAILED
    return Trigger(OutageEvent.WORK_FAILED, status.failure) if is_failed else None


def paused(context: OutageContext) -> Trigger | None:
    return Trigger(OutageEvent.PAUSED if context.is_paused else OutageEvent.UNPAUSED)


def rerun_asked(context: OutageContext) -> Trigger | None:
    rerun = work.rerun_of(context.outage)
    if rerun and rerun.is_asked and context.has_live_roll and not context.is_node_lost:
        return None if orphaned(context) else Trigger(OutageEvent.RETRY_ASKED)
    return None


def resumed(context: OutageContext) -> Trigger | None:
    roll = context.roll
    if not (roll and context.has_live_roll):
        return None
    if not resuming.is_resume_unanswered(context.drainage, roll):
        return None
    event = resuming.event_of_resume(context)
    return Trigger(event, "" if event is OutageEvent.RESUMED else None) if event else None


# Where several have happened, the first that has a row in the table for the present state wins.
SOURCES: tuple[Callable[[OutageContext], Trigger | None], ...] = (
    cancelled,
    skipped,
    unskipped,
    drainage_cancelled,
    policy_deleted,
    orphaned,
    preempted,
    taken_over,
    window_closed,
    roll_changed,
    stalled,
    work_failed,
    paused,
    rerun_asked,
    resumed,
)


def next_trigger(context: OutageContext) -> Trigger | None:
    """Returns the event from outside that the outage must follow now, with its message."""
    trigger = next(_effective_triggers(context), None)
    return trigger and trigger._replace(message=_message_for_record(trigger, context))


def stop_message(context: OutageContext) -> str:
    """Says why the drain must stop, or returns an empty string if it may go on."""
    if context.state in AT_REST and not context.drainage.status.phase.ended:
        return context.outage.message  # a handler has ended the outage ahead of its drain
    trigger = next(_effective_triggers(context), None)
    return (trigger and trigger.message) or ""


def is_untouched(drainage: Drainage) -> bool:
    """Whether no work can be under way on the node, so that a cancel may uncordon it."""
    outage = drainage.outage
    if outage is None or not is_fully_drained(drainage.spec, drainage.status):
        return True
    return (outage.checkpoint.stopped_in or outage.machine_state) in UNTOUCHED


def blocking_wait(context: OutageContext) -> Wait | None:
    """Returns what holds up the drain, unless it only waits as it was asked to."""
    return next((w for w in context.outage.waiting_for if w.reason not in _BY_DESIGN), None)


def _goes_back(context: OutageContext) -> bool:
    """Whether a node that is put off is uncordoned meanwhile. Someone may be at work on it."""
    return context.spec.returns and is_untouched(context.drainage)


def _effective_triggers(context: OutageContext) -> Iterator[Trigger]:
    """Yields the events that would change the state, or lift a cordon that still stands."""
    if context.spec.then is None:  # nothing follows a plain drain, so it only ends
        return
    for trigger in filter(None, (source(context) for source in SOURCES)):
        has_row = (context.state, trigger.event) in TRANSITIONS
        uncordons = trigger.uncordon and may_uncordon(context)
        if changes_state(context.state, trigger.event) or (has_row and uncordons):
            yield trigger


def _message_for_record(trigger: Trigger, context: OutageContext) -> str | None:
    """Keeps the cause of an earlier failure, and says what a late stop has left unchecked."""
    target = TRANSITIONS[context.state, trigger.event]
    if target is OutageState.DONE:
        return "its workloads were not waited for"
    if target is OutageState.GIVEN_UP:
        return f"{context.outage.message}; it was then skipped on request"
    if target is OutageState.FAILED and context.state in _AFTER_FAILURE:
        return None
    return trigger.message
