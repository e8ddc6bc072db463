import json
import random
from dataclasses import replace

import pytest

from tests.support import values
from tests.support.planning import NODE, SPARE, plan
from webhook.model.spec import Spec
from webhook.policy.plan.plan import MAX_BYTES
from webhook.policy.rules import Action, judge

CLAIM = {"persistentVolumeClaim": {"claimName": "data"}}
LIFTS = {
    "force": "force",
    "ignoreDaemonSets": "ignore_daemon_sets",
    "deleteEmptyDirData": "delete_empty_dir_data",
}


@pytest.mark.parametrize("seed", range(200))
def test_what_holds_for_any_node(seed):
    dice = random.Random(seed)
    pods = [values.random_pod(dice, f"p{n}") for n in range(dice.randrange(12))]
    asked = values.random_spec(dice)
    spec, made = Spec.parse({"nodeName": "a", **asked}), plan(pods, asked)

    assert plan(dice.sample(pods, len(pods)), asked).annotation() == made.annotation()
    assert len(made.verdicts) == len(pods)
    abandoning = {verdict.pod.uid for verdict in made.verdicts if verdict.action is Action.ABANDON}
    assert (made.outcome == "Abandoned") == bool(abandoning)
    assert abandoning == {pod.uid for each in made.findings if each.stuck for pod in each.pods}
    for pod, action, _, _, refusal, _ in made.verdicts:
        assert judge(pod, replace(spec, force=True)).action is not Action.ABANDON
        assert not pod.mirror or action is Action.IGNORE
        assert action is not Action.DELETE or pod.finished or (spec.force and pod.owner is None)
        assert not refusal or not judge(pod, replace(spec, **{LIFTS[refusal.field]: True})).refusal


@pytest.mark.parametrize(
    ("figures", "nodes", "found"),
    [
        ((1, 2, 1, 2), (NODE, SPARE), []),
        ((0, 1, 1, 2), (NODE, SPARE), [("DisruptionBudget", False)]),
        ((0, 2, 2, 2), (NODE, SPARE), [("DisruptionBudget", True)]),
        ((1, 2, 1, 2), (NODE,), [("DisruptionBudget", True), ("NoPlaceToGo", True)]),
    ],
)
def test_a_budget_closed_now_is_told_from_one_that_waiting_cannot_open(figures, nodes, found):
    pods, budget = [values.pod("p1"), values.pod("p2")], values.budget("web", *figures)
    made = plan(pods, nodes=nodes, budgets={pod.uid: [budget] for pod in pods})
    assert [(each.reason, each.stuck) for each in made.findings] == found


@pytest.mark.parametrize(
    ("strategy", "ready", "found"),
    [("Rolling", 2, ["ReplacementNotReady"]), ("Rolling", 3, []), ("Parallel", 2, [])],
)
def test_a_workload_that_is_short_already_holds_a_rolling_drain(strategy, ready, found):
    pod, workload = values.pod(), replace(values.deployment(3), ready_replicas=ready)
    made = plan([pod], {"strategy": strategy}, workloads={pod.workload: workload})
    assert [each.reason for each in made.findings] == found


@pytest.mark.parametrize(
    ("strategy", "volume", "remedy"),
    [
        ("Parallel", {"configMap": {}}, "; use strategy Surge"),
        ("Parallel", CLAIM, "; add a replica first"),
        ("Parallel", {"iscsi": {}}, "; add a replica first"),
        ("Surge", CLAIM, "; add a replica first"),
    ],
)
def test_downtime_suggests_surge_wherever_it_may_help(strategy, volume, remedy):
    pod = values.pod(volumes=[volume])
    made = plan([pod], {"strategy": strategy}, workloads={pod.workload: values.deployment(1)})
    assert made.findings[0].message.endswith(remedy)


def test_a_large_plan_drops_plain_evictions_first():
    pods = [values.pod(f"{'p' * 100}{n}") for n in range(1500)] + [values.pod("zz", owner=None)]
    text = plan(pods).annotation()
    shown = json.loads(text)
    assert MAX_BYTES / 2 < len(text) <= MAX_BYTES
    assert (shown["truncated"], shown["outcome"], shown["pods"][-1]["action"]) == (
        True,
        "Abandoned",
        "Abandon",
    )


def test_any_plan_fits_its_annotation_and_its_warnings():
    pods = [values.pod(f"{'p' * 240}{n}", app=f"{'a' * 200}{n}") for n in range(1100)]
    made = plan(pods, nodes=[NODE])
    assert len(made.findings) == 1100
    assert len(made.annotation()) <= MAX_BYTES
    assert max(map(len, made.warnings())) < 256
    assert sum(map(len, made.warnings())) < 3500
    assert made.warnings()[-1].startswith("1090 more findings")
