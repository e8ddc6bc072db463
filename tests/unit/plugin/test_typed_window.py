import pytest

from webhook.plugin.typed.window import parse_window

NIGHT = {"start": "22:00", "end": "05:00"}


@pytest.mark.parametrize(
    ("typed", "rest"),
    [
        ("22:00-05:00", {}),
        (" 22:00 \u2013 05:00, Etc/GMT-1 ", {"timeZone": "Etc/GMT-1"}),
        ("Sat,Sun 22:00-05:00 UTC", {"days": ["Sat", "Sun"], "timeZone": "UTC"}),
        ("Sat, Sun, 22:00-05:00", {"days": ["Sat", "Sun"]}),
        ("Mon-Wed 22:00-05:00", {"days": ["Mon", "Tue", "Wed"]}),
        ("saturday \u2013 MON,Wed\u00a022:00\u201305:00", {"days": ["Sat", "Sun", "Mon", "Wed"]}),
    ],
)
def test_a_window_is_read_as_people_type_it(typed, rest):
    assert parse_window(typed) == NIGHT | rest


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "not a window"),
        ("Sat 1am-5am", "not a window"),
        ("Sat 01:00-02:00, Sun 03:00-04:00", "not a window"),
        ("Mon-Fry 22:00-05:00", "'Fry' is not a day"),
    ],
)
def test_a_window_that_cannot_be_read_says_why(typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse_window(typed)
