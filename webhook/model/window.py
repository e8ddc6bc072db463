"""A maintenance window, as it is written."""

import difflib
import re
import zoneinfo
from importlib import resources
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
        days_later, start = divmod(_minutes(obj.get("start", "")), MINUTES_A_DAY)  # Sat 24:00
        return cls(
            frozenset((parse_day(day) + days_later) % 7 for day in obj.get("days") or DAYS),
            start,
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
        meant = _zone_meant(name[:64])
        remedy = f"did you mean {meant}?" if meant else "write it as Europe/Berlin or UTC"
        raise ValueError(f"{_quoted(text)} is not a time zone; {remedy}") from error


def _zone_meant(name: str) -> str | None:
    """Only a city's own, or that of a slip in its region.

    The name that is spelt most like an offset, an abbreviation or another city is hours away.
    """
    typed = "_".join(name.lower().split())
    table = resources.files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8")
    zones = ["UTC", *(row.split("\t")[2] for row in table.splitlines() if row[0] != "#")]
    by_city = {each.rpartition("/")[2].lower(): each for each in zones}
    by_city["beijing"] = "Asia/Shanghai"
    region, city = typed.partition("/")[0], typed.rpartition("/")[2]
    near = [key for key, each in by_city.items() if each.lower().startswith(f"{region}/")]
    found = [city] if city in by_city else difflib.get_close_matches(city, near, 1, 0.8)
    return by_city[found[0]] if found else None


def _quoted(text: str) -> str:
    return repr(one_line(text, 40))
