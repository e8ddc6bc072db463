from webhook.plugin.screen import text
from webhook.plugin.wording import with_flags


def test_the_clusters_words_are_harmless_and_otherwise_unchanged():
    shown = text("\x1b[2J[red]spec.force\x9b\u202e\n!")
    assert (shown.plain, shown.spans) == ("[2J[red]spec.force !", [])


def test_a_remedy_names_the_flag():
    assert with_flags("set spec.ignoreDaemonSets") == "use --ignore-daemonsets"
