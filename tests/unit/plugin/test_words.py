import pytest

from webhook.plugin.flags import duration
from webhook.plugin.screen import text
from webhook.plugin.wording import with_flags


@pytest.mark.parametrize(("typed", "seconds"), [("90", 90), ("1h30m", 5400), ("500ms", 1)])
def test_a_duration_is_rounded_up_to_seconds(typed, seconds):
    assert duration(typed) == seconds


@pytest.mark.parametrize("typed", ["", "-5", "5 m", "1.5", "five", "9" * 20, "²"])
def test_what_is_no_duration_is_refused(typed):
    with pytest.raises(ValueError, match="write it as 90, 5m or 1h30m"):
        duration(typed)


def test_the_clusters_words_are_harmless_and_otherwise_unchanged():
    shown = text("\x1b[2J[red]spec.force\x9b\u202e\n!")
    assert (shown.plain, shown.spans) == ("[2J[red]spec.force !", [])


def test_a_remedy_names_the_flag():
    assert with_flags("set spec.ignoreDaemonSets") == "use --ignore-daemonsets"
