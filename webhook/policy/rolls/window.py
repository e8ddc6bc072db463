"""When a window is open: while the local clock reads inside it, on a date that is not excepted."""

import math
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import chain

from webhook.model.meta import NEVER
from webhook.model.window import MINUTES_A_DAY, Freeze, Window

LOCAL_TIME = "%a %Y-%m-%d %H:%M %Z"
# Every zone's offset, and every change of one, is a multiple of this many minutes.
_QUARTER = 15
# How far ahead the weekly hours are searched: a week, and another in case daylight saving skips
# the whole window.
_HORIZON = 15 * MINUTES_A_DAY


def is_open(window: Window | None, now: float) -> bool:
    """Whether work may begin now. A roll with no window is always open."""
    return window is None or (_is_in_hours(window, now) and not is_frozen(window, now))


def is_frozen(window: Window | None, now: float) -> bool:
    """Whether today, in the window's time zone, is one of the dates in `window.except`."""
    return window is not None and _freeze_at(window, now) is not None


def ends_at(window: Window, at: float) -> bool:
    """Whether the window's hours end at this very time. The start of a freeze does not count."""
    return is_open(window, at - 1) and not _is_in_hours(window, at)


def next_opening(window: Window, now: float) -> float:
    """Returns when a window that is closed now opens next. A freeze is passed in one step."""
    at = now
    while True:
        at = next(each for each in _moments(window, at) if _is_in_hours(window, each))
        if (freeze := _freeze_at(window, at)) is None:
            return at
        # A clock that is put back over midnight shows the frozen date a second time.
        at = max(_midnight(window, freeze.last + timedelta(days=1)), (at // 60 + 1) * 60)


def next_closing(window: Window, now: float) -> float | None:
    """Returns when the window closes next: now if it is closed, and None if it never closes."""
    soon = (at for at in _moments(window, now) if not is_open(window, at))
    freezes = (at for each in window.freezes if (at := _midnight(window, each.first)) > now)
    return next(chain(soon, freezes), None)


def next_span(window: Window | None, now: float) -> tuple[float, float]:
    """Returns when the window is next open, which may be now, and when it then closes."""
    if window is None:
        return now, NEVER
    opens = now if is_open(window, now) else next_opening(window, now)
    return opens, next_closing(window, opens) or NEVER


def describe_opening(window: Window, now: float) -> str:
    """Says when a closed window opens, in its own time zone, and names a freeze that is on."""
    opens = datetime.fromtimestamp(next_opening(window, now), window.zone)
    freeze = _freeze_at(window, now)
    return f"opens {opens:{LOCAL_TIME}}" + (f", after the freeze of {freeze}" if freeze else "")


def _is_in_hours(window: Window, now: float) -> bool:
    local = datetime.fromtimestamp(now, window.zone)
    minute, today = local.hour * 60 + local.minute, local.weekday()
    if window.start < window.end:
        return today in window.days and window.start <= minute < window.end
    # The window crosses midnight, and belongs to the day on which it opens.
    if minute >= window.start:
        return today in window.days
    return minute < window.end and (today - 1) % 7 in window.days


def _freeze_at(window: Window, now: float) -> Freeze | None:
    today = datetime.fromtimestamp(now, window.zone).date()
    return next((each for each in window.freezes if each.first <= today <= each.last), None)


def _midnight(window: Window, day: date) -> float:
    return datetime.combine(day, time(), window.zone).timestamp()


def _moments(window: Window, now: float) -> Iterator[float]:
    """Yields now, and then each time within the horizon at which the window may open or close."""
    yield now
    first = math.floor(now / 60 / _QUARTER) * _QUARTER
    offsets = sorted({0, window.start % _QUARTER, window.end % _QUARTER})
    for quarter in range(first, first + _HORIZON, _QUARTER):
        yield from (at for offset in offsets if (at := (quarter + offset) * 60) > now)
