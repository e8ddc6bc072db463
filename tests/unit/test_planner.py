import json
import random
from dataclasses import replace

import pytest

from tests.support import placing, values
from tests.support.planning import NODE, SPARE, plan
from webhook.admission.review import Answer
from webhook.model.job import Job
from webhook.model.names import RELEASED_BY, RELEASED_FROM
from webhook.model.node import Reading
from webhook.model.pod import Release
from webhook.model.quota import Quota
from webhook.model.spec import Spec
from webhook.model.surroundings import Surroundings
from webhook.model.topology import HOSTNAME
from webhook.policy.plan.case import Details
from webhook.policy.plan.plan import MAX_BYTES
from webhook.policy.plan.roll import Itinerary, RollPlan
from webhook.policy.plan.summary import is_danger
from webhook.policy.rules import Action, judge
from webhook.policy.surge.eligibility import why_no_surge

CLAIM = {"persistentVolumeClaim": {"claimName": "data"}}
LIFTS = {
    "force": "force",
    "ignoreDaemonSets": "ignore_daemon_sets",
    "deleteEmptyDirData": "delete_empty_dir_data",
}


def reasons(made):
    return [each.reason for each in made.findings]


def priority(operator, name):
    scope = {"scopeName": "PriorityClass", "operator": operator, "values": [name]}
    return {"scopeSelector": {"matchExpressions": [scope]}}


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


@pytest.mark.parametrize(("ready", "remedies"), [(True, [("strategy", "Surge")]), (False, [])])
def test_surge_is_offered_for_a_closed_budget_only_if_the_pod_is_ready(ready, remedies):
    pod, budget = values.pod(ready=ready), values.budget("web", 0, int(ready), 1, 1)
    workloads = {pod.workload: replace(values.deployment(1), ready_replicas=int(ready))}
    first, *_ = plan([pod], budgets={pod.uid: [budget]}, workloads=workloads).findings
    assert (first.reason, list(first.explanation.remedies)) == ("DisruptionBudget", remedies)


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
    assert made.findings[0].message.endswith(f"{remedy}, or use accept Downtime")


def test_surge_is_no_remedy_without_its_overlay():
    pod, details = values.pod(), Details(surge_installed=False)
    (found,) = plan([pod], details=details, workloads={pod.workload: values.deployment(1)}).findings
    assert found.explanation.remedies == (("accept", ("Downtime",)),)
    assert found.explanation.advice.endswith("or have the Surge overlay installed")


@pytest.mark.parametrize(
    ("rule", "surges"),
    [
        (placing.away_from("web", placing.ZONE), False),
        (placing.away_from("web", HOSTNAME), True),
        (placing.away_from("db", placing.ZONE), True),
        (placing.spread("web", HOSTNAME), False),
        (placing.spread("web", HOSTNAME, whenUnsatisfiable="ScheduleAnyway"), True),
        (placing.spread("web", HOSTNAME, matchLabelKeys=["pod-template-hash"]), True),
    ],
)
def test_a_second_copy_may_not_break_the_pods_own_rules(rule, surges):
    undo = Release("d", "web-h", "o", "h").annotation("released")
    marks = {"labels": {"app": "web", RELEASED_BY: "d"}, "annotations": {RELEASED_FROM: undo}}
    for pod in (
        values.pod(**rule),
        values.pod(owner=None, metadata={**marks, "uid": "released"}, **rule),
    ):
        surroundings = Surroundings(workloads={pod.workload: values.deployment(1)})
        assert (why_no_surge(pod, surroundings) == "") == surges


@pytest.mark.parametrize(
    ("pod", "spec", "safe"),
    [
        ({"volumes": [{"name": "tmp", "emptyDir": {}}]}, {"force": True}, False),
        ({"volumes": [{"name": "tmp", "emptyDir": {}}]}, {"deleteEmptyDirData": True}, True),
        ({"owner": None}, {"force": True}, False),
    ],
)
def test_lost_data_is_harm_unless_it_was_given_up_by_name(pod, spec, safe):
    made = plan([values.pod(**pod)], spec)
    assert ([each.reason for each in made.findings], made.safe) == (["DataLoss"], safe)


def on_eviction(action, **when):
    when = when or {"onPodConditions": [{"type": "DisruptionTarget"}]}
    return {"podFailurePolicy": {"rules": [{"action": action, **when}]}}


@pytest.mark.parametrize(
    ("spec", "failed", "fails"),
    [
        ({"backoffLimit": 1}, 0, True),  # two pods are evicted
        ({"backoffLimit": 2}, 0, False),
        ({"backoffLimit": 6}, 5, True),
        ({"backoffLimit": 0, **on_eviction("Ignore")}, 0, False),
        (on_eviction("FailJob"), 0, True),
        (on_eviction("FailJob", onExitCodes={"operator": "NotIn", "values": [1]}), 0, True),
        (on_eviction("FailJob", onExitCodes={"operator": "In", "values": [42]}), 0, False),
        ({"backoffLimitPerIndex": 0}, 0, True),
        ({"backoffLimitPerIndex": 1}, 0, False),
        ({"backoffLimitPerIndex": 1}, 1, False),  # another index has failed
    ],
)
def test_a_job_fails_when_the_evictions_use_up_its_retries(spec, failed, fails):
    pods = [values.pod(name, "Job") for name in "pq"]
    job = Job.parse({"spec": {"backoffLimit": 6, **spec}, "status": {"failed": failed}})
    made = plan(pods, details=Details(jobs={pods[0].workload: job}))
    assert [each.reason for each in made.findings] == ["JobFails"] * fails


@pytest.mark.parametrize(("failures", "found"), [("0", []), ("1", ["JobFails"])])
def test_each_index_of_a_job_has_its_own_count(failures, found):
    marks = {"annotations": {"batch.kubernetes.io/job-index-failure-count": failures}}
    pod, spec = values.pod("p", "Job", metadata=marks), {"backoffLimitPerIndex": 1}
    job = Job.parse({"spec": {"backoffLimit": 99, **spec}, "status": {"failed": 5}})
    assert reasons(plan([pod], details=Details(jobs={pod.workload: job}))) == found


@pytest.mark.parametrize(("needed", "found"), [(3, ["Downtime"]), (4, ["DisruptionBudget"])])
def test_a_shared_budget_does_not_keep_a_single_replica_up(needed, found):
    pod, budget = values.pod(), values.budget("both", 4 - needed, 4, needed, 4)
    made = plan([pod], budgets={pod.uid: [budget]}, workloads={pod.workload: values.deployment(1)})
    assert reasons(made) == found


@pytest.mark.parametrize(
    ("hard", "spec", "strategy", "found"),
    [
        ({"pods": "2"}, {}, "Surge", ["NoReplacement"]),
        ({"pods": "3"}, {}, "Surge", []),
        ({"pods": "2"}, {}, "Rolling", []),
        ({"pods": "1"}, {}, "Rolling", ["NoReplacement"]),
        ({"cpu": "2900m"}, {}, "Surge", ["NoReplacement"]),
        ({"limits.cpu": "3"}, {}, "Surge", ["NoReplacement"]),
        ({"requests.cpu": "3", "requests.memory": "1"}, {}, "Surge", []),
        ({"pods": "2"}, {"scopes": ["BestEffort"]}, "Surge", []),
        ({"pods": "2"}, {"scopes": ["NotTerminating"]}, "Surge", ["NoReplacement"]),
        ({"pods": "2"}, priority("In", "high"), "Surge", ["NoReplacement"]),
        ({"pods": "2"}, priority("NotIn", "high"), "Surge", []),
    ],
)
def test_a_quota_must_have_room_for_the_new_pod(hard, spec, strategy, found):
    resources = {"requests": {"cpu": "1"}, "limits": {"cpu": "2"}}
    pod = values.pod(containers=[{"resources": resources}], priorityClassName="high")
    status = {"hard": hard, "used": dict.fromkeys(hard, "2")}
    details = Details(
        quotas={"ns": [Quota.parse({"metadata": {}, "spec": spec, "status": status})]}
    )
    workloads = {pod.workload: values.deployment(2)}
    assert (
        reasons(plan([pod], {"strategy": strategy}, details=details, workloads=workloads)) == found
    )


@pytest.mark.parametrize(
    ("here", "size", "ready", "spec", "found"),
    [
        (1, 3, 3, {}, []),
        (1, 2, 2, {}, []),
        (2, 3, 3, {}, ["Quorum"]),
        (2, 5, 5, {}, []),
        (1, 3, 2, {}, ["Quorum"]),
        (2, 3, 3, {"strategy": "Rolling"}, []),
        (1, 1, 1, {}, ["Downtime"]),
    ],
)
def test_members_without_a_budget_must_keep_their_majority(here, size, ready, spec, found):
    pods = [values.pod(f"db-{n}", "StatefulSet") for n in range(here)]
    workloads = {pods[0].workload: replace(values.deployment(size), ready_replicas=ready)}
    assert reasons(plan(pods, spec, workloads=workloads)) == found


def test_accept_lifts_only_what_it_names_and_nothing_that_is_stuck():
    pods = [values.pod(), values.pod("bare", owner=None)]
    workloads = {pods[0].workload: values.deployment(1)}
    made = plan(pods, {"force": True, "accept": ["DataLoss"]}, workloads=workloads)
    shown = json.loads(made.annotation())["findings"]
    assert [(each["reason"], is_danger(each)) for each in shown] == [
        ("Downtime", True),
        ("DataLoss", False),
    ]
    assert shown[0]["remedies"][-1] == {"field": "accept", "value": ["DataLoss", "Downtime"]}
    assert plan(pods, {"force": True, "accept": ["DataLoss", "Downtime"]}, workloads=workloads).safe
    stuck = {"strategy": "Surge", "accept": ["NoPlaceToGo"]}
    assert plan(pods[:1], stuck, [NODE], workloads=workloads).outcome == "Blocked"


@pytest.mark.parametrize(("status", "outcome"), [("False", "Clear"), ("Unknown", "Abandoned")])
def test_a_reboot_needs_the_agent(status, outcome):
    node = replace(NODE, readings=(Reading("RebootRequired", status, ""),))
    assert plan([], {"then": "Reboot"}, [node]).outcome == outcome
    assert plan([], {"then": "AwaitReboot"}, [node]).safe


def test_a_large_roll_fits_its_annotation_and_keeps_its_causes():
    one = plan([values.pod(volumes=[{"name": "tmp", "emptyDir": {}}])])
    zones = {f"ip-10-0-0-{n}.eu-central-1.compute.internal": "z" for n in range(1000)}
    plans = [replace(one, spec=Spec(name)) for name in zones]
    text = RollPlan(Itinerary(Spec(), zones), plans).annotation()
    shown = json.loads(text)
    assert len(text) <= MAX_BYTES
    assert [(each["reason"], each["nodeCount"]) for each in shown["causes"]] == [("EmptyDir", 1000)]
    assert shown["remedies"] == [{"field": "disposableVolumes", "value": ["tmp"]}]
    assert (shown["outcome"], shown["truncated"], len(shown["order"])) == ("Abandoned", True, 1000)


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
    sent = Answer(warnings=made.warnings()).to_json("uid")["response"]["warnings"]
    assert sum(map(len, sent)) < 3500  # past 4,096 with the other webhook's, they would be cut
    assert made.warnings()[-1].startswith("1090 more findings")


def test_an_accepted_finding_asks_for_nothing_more():
    asked, accepted = (
        next(each for each in made.findings if each.reason == "NoPlaceToGo").explanation
        for accept in ([], ["NoPlaceToGo"])
        for made in [plan([values.pod()], {"accept": accept}, nodes=[values.node("a")])]
    )
    assert asked.advice
    assert accepted.message == asked.cause
