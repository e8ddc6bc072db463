"""The commands' `--help`."""

import re

import pytest
from click.testing import CliRunner

from webhook.model.roll_spec import drain_defaults
from webhook.model.spec import DEFAULTS, FIELDS
from webhook.plugin.commands import cli


def help_of(name):
    return CliRunner().invoke(cli, [name, "--help"]).output


@pytest.mark.parametrize("name", cli.commands)
def test_each_flag_is_listed_once(name):
    options = [each for each in cli.commands[name].params if not getattr(each, "hidden", True)]
    listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_of(name), re.MULTILINE)
    assert sorted(listed) == sorted(["--help", *(max(each.opts, key=len) for each in options)])


@pytest.mark.parametrize("name", ["plan", "roll", "start", "set"])
def test_the_flags_of_a_long_command_are_in_short_groups(name):
    groups = re.split(r"^\w.*:$", help_of(name), flags=re.MULTILINE)[1:]
    assert max(len(re.findall(r"^  -", each, re.MULTILINE)) for each in groups) <= 10


@pytest.mark.parametrize("name", cli.commands)
def test_each_flag_is_explained_and_no_python_name_shows(name):
    options = [each for each in cli.commands[name].params if not getattr(each, "hidden", True)]
    assert [each.opts for each in options if not each.help] == []
    assert re.findall(r"STRIP|INTEGER|<LAMBDA>|PARSE", help_of(name)) == []


def test_the_list_of_commands_has_each_with_a_whole_sentence():
    listed = re.findall(r"^  ([a-z]+)  +\w.*\w\.$", CliRunner().invoke(cli, "-h").output, re.M)
    assert sorted(listed) == sorted(cli.commands)


def test_each_value_of_then_has_a_line_of_its_own():
    assert re.findall(r"^ {20,}(\w+): ", help_of("start"), re.M)[-4:] == FIELDS["then"].values


def test_start_lists_each_default_that_differs_from_a_rolls():
    rows = [" ".join(line.split()) for line in help_of("start").splitlines()]
    for name, value in drain_defaults(has_surge=False).items():
        words = (
            ", ".join(each) or "none" if isinstance(each, list | tuple) else str(each).lower()
            for each in (DEFAULTS[name], value)
        )
        expected = " ".join([FIELDS[name].flag, *words]).lower()
        assert any(row.lower().startswith(expected) for row in rows), expected
