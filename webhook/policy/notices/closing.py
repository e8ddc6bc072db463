"""The notice that a window has closed with nodes left.

It follows from the clock, as the status of a roll whose nodes are all blocked hardly changes then.
"""

from webhook.model.meta import format_time
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.text import count, some
from webhook.policy.notices.changes import what_blocks
from webhook.policy.notices.notice import Notice, Topic, address_of
from webhook.policy.rolls import window

# A drain that the closing puts off gets this long to show in the status as a node that is left.
SETTLE_SECONDS = 2
# A closing is still told this long after, as there may have been no leader at the time.
LATE_MINUTES = 15


def last_closing(roll: Roll, now: float) -> int | None:
    """Returns when the roll's window closed, if that was a short while ago.

    The start of a date in `window.except` does not count, as nobody is to be alerted for that.
    """
    if (hours := roll.spec.window) is None or window.is_open(hours, now):
        return None
    minute = int(now - SETTLE_SECONDS) // 60 * 60
    recent = range(minute, minute - LATE_MINUTES * 60, -60)
    return next((at for at in recent if at > roll.created and window.ends_at(hours, at)), None)


def next_look(roll: Roll, now: float) -> float:
    """Returns when `last_closing` may next have a new answer."""
    _, closes = window.next_span(roll.spec.window, now - SETTLE_SECONDS)
    return closes + SETTLE_SECONDS


def notice_of(roll: Roll, closed_at: int) -> Notice | None:
    """Returns the notice of a closing, or None if no node that was due then still waits."""
    waiting = roll.status.in_state(State.WAITING)
    left = [each.name for each in waiting if (each.since or 0) < closed_at]
    if not left or roll.cancel or roll.spec.window is None:
        return None
    address, opens = address_of(roll), window.next_opening(roll.spec.window, closed_at)
    parts = [f"{some(left)}. The window opens again at {format_time(opens)}."]
    if roll.status.blocked:
        parts.append(what_blocks(roll.status))
    elif roll.paused or roll.status.holds("Stalled"):
        parts.append(f"Its status: {roll.status.message}.")
    else:
        parts.append("To get through sooner, widen the window or raise maxUnavailable.")
    advice = f"For every cause and its remedy: kubectl drainage status {address}"
    subject, occasion = f"{count(len(left), 'node')} left", f"{roll.uid} {closed_at}"
    return Notice(address, Topic.WINDOW_CLOSED, subject, occasion, " ".join(parts), advice)
