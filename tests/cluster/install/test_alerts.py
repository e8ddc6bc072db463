"""The example alerts, as Prometheus itself reads and evaluates them. These need no cluster."""

import json
import subprocess

import pytest
import yaml

from tests.support.servers import ROOT
from tests.support.tools import promtool

ALERTS = ROOT / "examples/alerts.yaml"
RULES = {each["alert"]: each for each in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
# What a scrape adds to every series. An alert must not pass this namespace off as a team's.
TARGET = 'namespace="drainage-system",pod="drainage-0"'


def run(*args):
    result = subprocess.run([promtool(), *args], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def fires(tmp_path):
    """Holds the label sets with which an alert fires at each time, given a sample a minute."""

    def fires(alert, series, expected):
        query = f'ALERTS{{alertname="{alert}",alertstate="firing"}}'
        checks = [
            {
                "expr": f"sum without (alertname, alertstate) ({query})",
                "eval_time": time,
                "exp_samples": [{"labels": labels, "value": 1} for labels in firing],
            }
            for time, firing in expected.items()
        ]
        inputs = [{"series": name, "values": values} for name, values in series.items()]
        test = {"interval": "1m", "input_series": inputs, "promql_expr_test": checks}
        file = tmp_path / "test.yaml"
        file.write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [test]}))
        run("test", "rules", file)

    return fires


def test_the_rules_are_valid():
    assert f"SUCCESS: {len(RULES)} rules found" in run("check", "rules", ALERTS)


def test_each_alert_links_to_its_own_runbook():
    for name, rule in RULES.items():
        page, anchor = rule["annotations"]["runbook_url"].split("#")
        assert (anchor, f"# {name}\n" in (ROOT / page).read_text()) == (name.lower(), True)


def test_a_blocked_drain_names_the_namespace_of_the_held_pods(fires):
    def held(namespace):
        labels = f'{TARGET},pod_namespace="{namespace}",reason="DisruptionBudget"'
        return f"drainage_namespace_blocked_pods{{{labels}}}"

    series = {held("shop"): "2x40", held("bank"): "1x40", held("brief"): "1x10 0x30"}
    firing = [f'{{namespace="{each}",reason="DisruptionBudget"}}' for each in ("shop", "bank")]
    fires("DrainBlocked", series, {"25m": [], "35m": firing})
    assert "$labels.namespace" in RULES["DrainBlocked"]["annotations"]["summary"]


def test_a_cache_that_stays_unlisted_is_named(fires):
    series = {
        f'drainage_cache_synced{{{TARGET},resource="statefulsets"}}': "0x20",
        f'drainage_cache_synced{{{TARGET},resource="nodes"}}': "0 1x20",
    }
    fires("DrainageCacheNotSynced", series, {"0m": [], "15m": ['{resource="statefulsets"}']})


def test_every_stall_fires_one_alert(fires):
    def idle(name, phase="Running"):
        return (
            f'drainage_maintenance_stalled_seconds{{{TARGET},maintenance="{name}",phase="{phase}"}}'
        )

    stuck = ['kind="Maintenance",name="a",reason="Failed"']
    stuck += ['kind="MaintenancePolicy",name="b",reason="TooManyMatch"']
    series = {f"drainage_stuck{{{TARGET},{each}}}": "1x70" for each in stuck}
    series |= dict.fromkeys((idle("a"), idle("b"), idle("c", "Paused")), "0+60x70")
    fires("DrainageNeedsAPerson", series, {"2m": [], "7m": [f"{{{each}}}" for each in stuck]})
    fires("MaintenanceStalled", series, {"55m": [], "65m": ['{maintenance="b"}']})
