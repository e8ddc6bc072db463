import pytest

from webhook.model.duration import parse_duration

GOOD = {"0": 0, "90": 90, " 5m ": 300, "1h30m": 5400, "1.1h": 3960, "500ms": 1, "2d": 172800}
GOOD |= {"5 m": 300, "5min": 300, "1 hour": 3600, "1 Hour 30 mins": 5400, "\uff15分钟": 300}
BAD = ["", "-5", "1.5", "five", "9" * 20, "²", "5mm", "1y", "5M", "1h30", "99999d"]
BAD += ["1 month", "1 5", "5²", "hour", "1 hour 30"]


@pytest.mark.parametrize(("typed", "seconds"), GOOD.items())
def test_a_duration_is_rounded_up_to_seconds(typed, seconds):
    assert parse_duration(typed) == seconds


@pytest.mark.parametrize("typed", BAD)
def test_what_is_no_duration_is_refused(typed):
    with pytest.raises(ValueError, match="write it as 90, 5m or 1h30m"):
        parse_duration(typed)
