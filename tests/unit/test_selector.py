import contextlib
import random

import pytest

from tests.support.selectors import LABEL_SETS, mangled, selector
from webhook.model.selector import SelectorError, parse_selector


def test_a_selector_means_the_same_once_written_out_again():
    dice = random.Random(0)
    for _ in range(2000):
        parsed = parse_selector(selector(dice))
        assert parse_selector(str(parsed)) == parsed


def test_a_comma_means_and():
    dice = random.Random(1)
    for _ in range(1000):
        left, right, labels = selector(dice), selector(dice), dice.choice(LABEL_SETS)
        both = parse_selector(left).matches(labels) and parse_selector(right).matches(labels)
        assert parse_selector(f"{left} , {right}").matches(labels) == both


def test_mangled_text_parses_or_gets_a_selector_error():
    dice, parsed = random.Random(2), 0
    for _ in range(5000):
        with contextlib.suppress(SelectorError):
            parsed += isinstance(
                parse_selector(mangled(dice)).matches(dice.choice(LABEL_SETS)), bool
            )
    assert 500 < parsed < 4500


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("app=web,", "a comma has no requirement beside it"),
        ("app: web", "'app: web' is not a requirement"),
        ("app='web'", "\"'web'\" is not a label value"),
        ("Example.com/app", "'Example.com/app' is not a label key"),
        ("app in (a,,)", "the values of 'app' end in too many commas"),
        ("n>x", "> needs a whole number, not 'x'"),
    ],
)
def test_an_error_points_at_the_cause(text, message):
    with pytest.raises(SelectorError) as error:
        parse_selector(text)
    assert str(error.value) == message
