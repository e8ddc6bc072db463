"""A maintenance window, as it is written."""

import difflib
import re
import zoneinfo
from typing import NamedTuple, Self

from webhook.model.meta import Json
from webhook.model.text import one_line

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MINUTES_A_DAY = 24 * 60


class Window(NamedTuple):
    days: frozenset[int]  # on which it opens; Monday is 0
    start: int  # minutes after midnight
    end: int
    zone: zoneinfo.ZoneInfo

    @classmethod
    def parse(cls, obj: Json) -> Self:
        """Raises ValueError, with the first of `faults`."""
        return cls(
            frozenset(map(parse_day, obj.get("days") or DAYS)),
            _minutes(obj.get("start", "")) % MINUTES_A_DAY,
            _minutes(obj.get("end", "")) % MINUTES_A_DAY,
            _zone(obj.get("timeZone", "")),
        )


def faults(obj: Json) -> list[tuple[str, str]]:
    """Each field that is wrong, with the cause and the remedy."""
    readings = [
        *(("days", parse_day, each) for each in obj.get("days") or ()),
        *((key, _minutes, obj.get(key, "")) for key in ("start", "end")),
        ("timeZone", _zone, obj.get("timeZone", "")),
    ]
    found = []
    for field, read, text in readings:
        try:
            read(text)
        except ValueError as error:
            found.append((field, str(error)))
    return found


def parse_day(text: str) -> int:
    typed = text.strip().lower()
    for number, name in enumerate(DAYS):
        if len(typed) >= 3 and name.lower().startswith(typed):
            return number
    raise ValueError(f"{_quoted(text)} is not a day; write each of them as Mon, Tue and so on")


def _minutes(text: str) -> int:
    match = re.fullmatch(r"(\d\d?):([0-5]\d)", text.strip(), re.ASCII)
    minutes = int(match[1]) * 60 + int(match[2]) if match else -1
    if not 0 <= minutes <= MINUTES_A_DAY:
        raise ValueError(f"{_quoted(text)} is not a time of day; write it as 01:00 or 23:30")
    return minutes


def _zone(text: str) -> zoneinfo.ZoneInfo:
    name = text.strip() or "UTC"
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, OSError, ValueError) as error:
        known = {each.lower(): each for each in zoneinfo.available_timezones()}
        close = difflib.get_close_matches(name[:64].lower(), known, 1, 0.6)
        # The name nearest to an offset, such as UTC+2, is hours away from it.
        is_near = close and not re.search(r"\d", name)
        remedy = (
            f"did you mean {known[close[0]]}?" if is_near else "write it as Europe/Berlin or UTC"
        )
        raise ValueError(f"{_quoted(text)} is not a time zone; {remedy}") from error


def _quoted(text: str) -> str:
    return repr(one_line(text, 40))
