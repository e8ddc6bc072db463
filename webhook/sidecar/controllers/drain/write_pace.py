"""How soon a changed status is written."""

from collections.abc import Mapping

from webhook.model.status import Status
from webhook.policy.drain.view import Wait

# Progress is written once a second, and less often where the running drains would between them
# write more than this many times a second.
WRITES_A_SECOND = 4
# A new kind of blocker is worth an early write, but not one each time that it flickers.
BLOCKER_SECONDS = 0.2


def pause(old: Status, new: Status, waits: Mapping[str, Wait | None]) -> float:
    """How long after the last write this one may be made."""
    user_waits = (new.phase, new.conditions) != (old.phase, old.conditions)
    before, after = old.checkpoint, new.checkpoint
    # A pod that has just arrived waits for the next write, so that a stream of them is cheap.
    now_due = (after.due.keys() - before.due.keys()) & before.pods
    eviction_waits = after.checked != before.checked or bool(now_due)
    starts_a_wait = after.emptied_at != before.emptied_at
    if user_waits or eviction_waits or starts_a_wait:
        return 0
    if {each.reason for each in new.held} - {each.reason for each in old.held}:
        return BLOCKER_SECONDS
    running = sum(wait is None for wait in waits.values())
    return max(1, running / WRITES_A_SECOND)
