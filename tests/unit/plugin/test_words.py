import pytest

from webhook.plugin.flags import duration
from webhook.plugin.screen import text


@pytest.mark.parametrize(("typed", "seconds"), [("90", 90), ("1h30m", 5400), ("500ms", 1)])
def test_a_duration_is_rounded_up_to_seconds(typed, seconds):
    assert duration(typed) == seconds


@pytest.mark.parametrize(
    ("said", "shown"),
    [("\x1b[2J[red]x", "[2J[red]x"), ("set spec.ignoreDaemonSets", "use --ignore-daemonsets")],
)
def test_the_clusters_words_are_harmless_and_name_flags(said, shown):
    assert text(said).plain == shown
