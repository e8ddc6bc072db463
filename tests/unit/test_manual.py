"""The manual's links lead somewhere, and its reference says what the code does."""

import json
import re

import pytest
import yaml

from tests.support import manual
from tests.support.manual import code
from tests.support.servers import ROOT
from webhook.admission.main import main as webhook
from webhook.agent.main import main as agent
from webhook.model.outage import State
from webhook.model.roll_spec import ROLL_DEFAULTS, ROLL_FIELDS, RollKind, drain_defaults
from webhook.model.spec import DEFAULTS, FIELDS, OUTAGE_FIELDS, Harm
from webhook.plugin.commands import cli
from webhook.plugin.records.rows import CSV_COLUMNS
from webhook.sidecar.main import main as sidecar

REFERENCE = ROOT / "docs/reference.md"
OF_MAINTENANCES, OF_POLICIES = ROLL_FIELDS[RollKind.MAINTENANCE], ROLL_FIELDS[RollKind.POLICY]


def leads_nowhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or bool(anchor and anchor not in manual.anchors(target))


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in manual.PAGES for link in manual.links(page)]
    inner = [(page, link) for page, link in links if "://" not in link]
    assert [(page.name, link) for page, link in inner if leads_nowhere(page, link)] == []
    reached = {(page.parent / link.partition("#")[0]).resolve() for page, link in inner}
    assert set(manual.PAGES) - reached == {ROOT / "README.md"}


def test_each_alert_links_to_its_own_heading():
    (group,) = yaml.safe_load((ROOT / "examples/alerts.yaml").read_text())["groups"]
    for rule in group["rules"]:
        link = rule["annotations"]["runbook_url"]
        assert link.endswith(f"#{rule['alert'].lower()}")
        assert not leads_nowhere(ROOT / "README.md", link)


def test_each_page_that_a_comment_names_exists():
    folders = ("benchmarks", "certs", "charts", "examples", "manifests", "rbac", "tests", "webhook")
    files = [
        p for each in folders for p in (ROOT / each).rglob("*") if p.suffix in (".py", ".yaml")
    ]
    text = "".join(each.read_text() for each in (*files, ROOT / "Makefile"))
    assert [
        p for p in set(re.findall(r"\bdocs/[\w/-]+\.md", text)) if not (ROOT / p).exists()
    ] == []


def as_written(value):
    if isinstance(value, list):
        return f"[{', '.join(value)}]"
    return (
        json.dumps(value) if isinstance(value, bool) else "" if value in (None, ()) else str(value)
    )


def column(heading, name, table=0):
    return [word for row in manual.tables(REFERENCE, heading)[table] for word in code(row[name])]


@pytest.mark.parametrize(
    ("heading", "fields", "without", "defaults"),
    [
        ("Drain fields", FIELDS, OUTAGE_FIELDS, DEFAULTS),
        ("Outage fields", OUTAGE_FIELDS, (), DEFAULTS),
        ("Roll fields", OF_MAINTENANCES, OUTAGE_FIELDS, ROLL_DEFAULTS),
        ("Policy fields", OF_POLICIES, OF_MAINTENANCES, ROLL_DEFAULTS),
    ],
)
def test_a_table_of_fields_has_each_with_its_flag_default_and_choices(
    heading, fields, without, defaults
):
    rows = {row["Field"].strip("`"): row for row in manual.tables(REFERENCE, heading)[0]}
    assert {n: (row["Flag"].strip("`"), row["Default"].strip("`")) for n, row in rows.items()} == {
        n: (each.flag, as_written(defaults[n])) for n, each in fields.items() if n not in without
    }
    for name, row in rows.items():
        named = code(row["Default"] + row["Meaning"])
        if fields[name].choices is Harm:
            named = column("Findings", "Finding")
        assert set(fields[name].values) <= set(named), name


def test_the_defaults_of_a_roll_are_those_that_the_webhook_writes():
    rows = manual.tables(REFERENCE, "Drain fields")[1]
    assert {row["Field"].strip("`"): set(code(row["On a roll"])) for row in rows} == {
        name: {as_written(value), as_written(drain_defaults(True)[name])}
        for name, value in drain_defaults(False).items()
    }


def flags_of(command):
    """A switch that is on by default goes by the name that turns it off."""
    names = (name for each in command.params for name in each.secondary_opts or each.opts)
    return {name for name in names if name.startswith("--") and name != "--version"}


def test_each_command_is_listed_with_all_its_flags():
    of_fields = {"--ready-timeout", *(each.flag for each in (FIELDS | OF_MAINTENANCES).values())}
    (rows, _) = manual.tables(REFERENCE, "The plugin")
    listed = {name.strip("`"): set(code(flags)) for name, _, flags in map(dict.values, rows)}
    assert listed.keys() == cli.commands.keys()
    for name, command in cli.commands.items():
        flags = flags_of(command) - flags_of(cli)
        assert flags - of_fields <= listed[name] <= flags, name


def test_each_server_is_listed_with_all_its_flags_and_their_defaults():
    tables = manual.tables(REFERENCE, "The servers")
    for command, rows in zip((webhook, sidecar, agent), tables, strict=False):
        assert {flag.strip("`"): value.strip("`") for flag, value, _ in map(dict.values, rows)} == {
            each.opts[0]: as_written(each.to_info_dict()["default"])
            for each in command.params
            if each.opts[0] in flags_of(command)
        }


def test_the_states_the_records_keys_and_the_charts_values_are_all_there():
    assert column("An outage", "`state`") == list(State)
    assert {*column("History", "In an item"), "cluster", "exportedAt"} == {*CSV_COLUMNS, "evicted"}
    values = yaml.safe_load((ROOT / "charts/drainage/values.yaml").read_text())
    assert set(column("Helm values", "Value")) == values.keys()
