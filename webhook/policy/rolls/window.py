"""When a window is open: whenever the clock on the wall in its time zone reads inside it."""

import math
from collections.abc import Iterator
from datetime import datetime
from itertools import chain

from webhook.model.window import MINUTES_A_DAY, Window

# Every zone's offset, and every change of one, is a multiple of this many minutes.
_QUARTER = 15
# A week, and another in case daylight saving skips the window whole.
_HORIZON = 15 * MINUTES_A_DAY


def is_open(window: Window | None, now: float) -> bool:
    if window is None:
        return True
    local = datetime.fromtimestamp(now, window.zone)
    minute, today = local.hour * 60 + local.minute, local.weekday()
    if window.start < window.end:
        return today in window.days and window.start <= minute < window.end
    # It crosses midnight, and belongs to the day on which it opens.
    if minute >= window.start:
        return today in window.days
    return minute < window.end and (today - 1) % 7 in window.days


def next_opening(window: Window, now: float) -> float:
    """For a window that is closed now."""
    return next(at for at in _edges(window, now) if is_open(window, at))


def next_closing(window: Window, now: float) -> float | None:
    """Now if it is closed, and None if it never closes."""
    return next((at for at in chain([now], _edges(window, now)) if not is_open(window, at)), None)


def _edges(window: Window, now: float) -> Iterator[int]:
    first, offsets = math.floor(now / 60) + 1, (0, window.start % _QUARTER, window.end % _QUARTER)
    return (m * 60 for m in range(first, first + _HORIZON) if m % _QUARTER in offsets)
