"""Windows over midnight, and over both changes of daylight saving."""

from datetime import datetime

import pytest

from webhook.model.meta import format_time, parse_time
from webhook.model.roll_spec import Share
from webhook.model.window import Window, faults
from webhook.policy.rolls.window import is_open, next_closing, next_opening


def window(days, start, end, zone="Europe/Berlin"):
    return Window.parse({"days": days, "start": start, "end": end, "timeZone": zone})


NIGHT = window(["Sat"], "22:00", "05:00")
# In 2027 Berlin skips 02:00 to 03:00 on Sunday 28 March, and has that hour twice on 31 October.
SMALL_HOURS, SKIPPED_HOUR = window(["Sun"], "01:00", "02:30"), window(["Sun"], "02:10", "02:50")
LATE = window(["Sun"], "02:30", "04:00")


@pytest.mark.parametrize(
    ("subject", "now", "opens"),
    [
        (NIGHT, "2027-01-02T21:59+01:00", "2027-01-02T22:00+01:00"),
        (NIGHT, "2027-01-02T22:00+01:00", "now"),
        (NIGHT, "2027-01-03T04:59+01:00", "now"),
        (NIGHT, "2027-01-03T05:00+01:00", "2027-01-09T22:00+01:00"),
        (NIGHT, "2027-01-02T03:00+01:00", "2027-01-02T22:00+01:00"),  # Friday's night is not it
        (NIGHT, "2027-01-03T23:00+01:00", "2027-01-09T22:00+01:00"),
        (NIGHT, "2027-03-28T04:59+02:00", "now"),
        (NIGHT, "2027-03-28T05:00+02:00", "2027-04-03T22:00+02:00"),
        (NIGHT, "2027-10-31T04:59+01:00", "now"),
        (SMALL_HOURS, "2027-03-28T01:59+01:00", "now"),
        (SMALL_HOURS, "2027-03-28T03:00+02:00", "2027-04-04T01:00+02:00"),
        (SKIPPED_HOUR, "2027-03-22T12:00+01:00", "2027-04-04T02:10+02:00"),
        (LATE, "2027-03-28T01:30+01:00", "2027-03-28T03:00+02:00"),
        (SMALL_HOURS, "2027-10-31T02:29+02:00", "now"),
        (SMALL_HOURS, "2027-10-31T02:30+02:00", "2027-10-31T02:00+01:00"),
        (SMALL_HOURS, "2027-10-31T02:30+01:00", "2027-11-07T01:00+01:00"),
        (
            window([], "9:07", "24:00", "Asia/Kathmandu"),
            "2027-01-01T00:00+05:45",
            "2027-01-01T09:07+05:45",
        ),
        (window(["monday "], "06:00", "06:00", ""), "2027-01-05T05:59Z", "now"),
    ],
)
def test_a_window_is_open_while_the_local_clock_reads_inside_it(subject, now, opens):
    at = parse_time(now)
    assert is_open(subject, at) == (opens == "now")
    if opens != "now":
        assert format_time(next_opening(subject, at)) == format_time(
            datetime.fromisoformat(opens).timestamp()
        )


@pytest.mark.parametrize(
    "zone", ["../etc/passwd", "/etc/localtime", "Europe", "a\0b", "x" * 5000, "UTC+2"]
)
def test_what_is_no_time_zone_is_refused_by_name(zone):
    assert [field for field, _ in faults({"start": "1:00", "end": "2:00", "timeZone": zone})] == [
        "timeZone"
    ]


@pytest.mark.parametrize(
    ("given", "nodes"), [(2, 2), (" 2", 2), ("25%", 2), ("1%", 1), ("100 %", 10)]
)
def test_a_percentage_is_rounded_down_to_no_less_than_one(given, nodes):
    assert Share.parse(given).of(10) == nodes


@pytest.mark.parametrize("given", [0, -1, "0%", "101%", "two", "1.5", ""])
def test_a_limit_that_would_never_start_a_node_is_refused(given):
    with pytest.raises(ValueError, match="write a number from 1"):
        Share.parse(given).of(10)


def test_an_offset_is_not_taken_for_a_misspelt_zone():
    typed = {"start": "01:00", "end": "02:00", "timeZone": "UTC+2"}
    words = "'UTC+2' is not a time zone; write it as Europe/Berlin or UTC"
    assert faults(typed) == [("timeZone", words)]


@pytest.mark.parametrize(
    ("given", "closes"),
    [
        ({"start": "22:00", "end": "05:07"}, "2026-03-29T05:07:00Z"),
        ({"start": "22:00", "end": "05:07", "timeZone": "Europe/Berlin"}, "2026-03-29T03:07:00Z"),
        ({"days": ["Sat", "Sun"], "start": "00:00", "end": "24:00"}, "2026-03-30T00:00:00Z"),
        ({"start": "01:00", "end": "01:00"}, None),
        ({"start": "22:00", "end": "23:00"}, "2026-03-28T23:00:00Z"),
    ],
)
def test_an_open_window_closes_by_the_clock_on_the_wall(given, closes):
    at = next_closing(Window.parse(given), parse_time("2026-03-28T23:00:00Z"))
    assert (at and format_time(at)) == closes
