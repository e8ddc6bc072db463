"""Keeps, in a roll's `status.lastWindow`, which nodes its last window left undone, and why.

Once a window has closed, the roll only waits for the next one, so its waits no longer tell what
held it. The record is taken from the last status that was worked out before the closing.
"""

from collections.abc import Sequence

from webhook.model.meta import NEVER
from webhook.model.outage import State
from webhook.model.roll_status import LastWindow, NodeStatus, RollPhase, WhyLeft
from webhook.model.stored import Time, replace
from webhook.model.wait import WaitReason
from webhook.policy.rolls import window
from webhook.policy.rolls.blocked import MAX_NAMED
from webhook.policy.rolls.context import RollContext

# A sidecar that runs notices a closing well within this time, even if the leader changes.
NOTICED_WITHIN_SECONDS = 300


def describe(entries: Sequence[NodeStatus], context: RollContext) -> LastWindow | None:
    """Returns the record of the last closing, until every node that was due by then is done.

    The nodes are counted anew each time, as a drain is put off only a moment after the closing.
    """
    record = _new_record(context) or context.status.last_window
    if record is None:
        return None
    due = [each for each in entries if _is_undone(each) and (each.since or 0) < record.closed_at]
    left = [each.name for each in due if not each.state.active]
    return replace(record, node_count=len(left), nodes=tuple(left[:MAX_NAMED])) if due else None


def next_closing(entries: Sequence[NodeStatus], context: RollContext) -> int:
    """Returns the next closing that may leave nodes undone, or 0. An idle policy awaits none."""
    roll, status = context.roll, context.status
    if not any(map(_is_undone, entries)):
        return 0
    awaited = status.checkpoint.window_closes
    if awaited > context.now and status.observed_generation == roll.generation:
        return awaited
    _, closes = window.next_span(roll.spec.window, context.now)
    return 0 if closes == NEVER else int(closes)


def _is_undone(entry: NodeStatus) -> bool:
    return entry.state not in (State.DONE, State.SKIPPED)


def _new_record(context: RollContext) -> LastWindow | None:
    """Returns a record with no nodes yet, if the awaited closing has come since the last step."""
    hours, before = context.roll.spec.window, context.status
    closed_at: float = before.checkpoint.window_closes
    if hours is None or not 0 < closed_at <= context.now or not window.ends_at(hours, closed_at):
        return None
    reason = _why_left(context)
    while (later := window.next_span(hours, closed_at)[1]) <= context.now:
        closed_at = later  # no sidecar ran through several windows
    waits = (each for each in before.waiting_for if each.reason is not WaitReason.WINDOW)
    return LastWindow(
        Time(closed_at),
        reason,
        waiting_for=tuple(replace(each, until=None, stuck_after=None) for each in waits),
        workloads=before.blocked.workloads if before.blocked else (),
    )


def _why_left(context: RollContext) -> WhyLeft:
    before = context.status
    never_saw_it_open = any(w.reason is WaitReason.WINDOW for w in before.waiting_for if not w.node)
    if never_saw_it_open or context.now > before.checkpoint.window_closes + NOTICED_WITHIN_SECONDS:
        return WhyLeft.NOT_RUNNING
    if before.phase is RollPhase.PAUSED:
        return WhyLeft.PAUSED
    if before.blocked:
        return WhyLeft.BLOCKED
    is_at_work = any(each.state.active for each in before.nodes)
    return WhyLeft.OUT_OF_TIME if is_at_work and not before.holds("Stalled") else WhyLeft.HELD
