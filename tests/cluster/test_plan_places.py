"""Where the plan says that pods will go, held against the real scheduler where that is cheap."""

import json
from collections import Counter

import pytest

from tests.support import placing
from tests.support.comparison import FIRM, compare
from tests.support.placing import ZONE, add_node, findings
from tests.support.scene import refusal, until
from webhook.kube import drainages
from webhook.model.topology import HOSTNAME


def replicas_by_node(scene, app, replicas):
    return Counter(pod.node for pod in scene.ready(app, replicas))


def test_three_cpus_do_not_fit_in_two(scene):
    node = add_node(scene, cpu=4)
    scene.deploy("web", 3, **placing.needs(cpu=1))
    other = add_node(scene, cpu=2)
    found = findings(scene, node, "NoRoom", "Downtime")["NoRoom"]
    assert found["message"] == (
        f"1 pod of Deployment {scene.name}/web would stay Pending, since no node that suits it "
        f"has room: node {other} comes nearest, and is 1 CPU short; add a node or free some room "
        "(an autoscaler is not counted on), or use accept NoRoom"
    )
    plan = scene.plan(node)
    assert (plan["outcome"], plan["safe"], found["harm"]) == ("Clear", False, True)
    assert Counter(pod.get("to") for pod in plan["pods"]) == {other: 2, None: 1}


def test_a_volume_that_is_tied_to_the_node_is_named(scene, node):
    scene.node()
    scene.deploy("db", kind="StatefulSet", **placing.add_volume(scene, "local", HOSTNAME, node))
    found = findings(scene, node, "NoPlaceToGo", "Downtime")["NoPlaceToGo"]
    assert f"only node {node} suits its volume local, and it will be cordoned" in found["message"]


@pytest.mark.parametrize("policy", ["Ignore", "Honor"])
def test_a_cordoned_zone_still_counts_unless_taints_are_honored(scene, policy):
    node, *others = [add_node(scene, zone) for zone in "abc"]
    scene.deploy("web", 3, **placing.spread("web", ZONE, nodeTaintsPolicy=policy))
    if policy == "Ignore":
        message = findings(scene, node, "NoPlaceToGo")["NoPlaceToGo"]["message"]
        assert "the cordoned a still counts; give the constraint nodeTaintsPolicy: Honor" in message
    else:
        assert findings(scene, node) == {}
    scene.cordon(node)  # so that its taint is there before the first pod moves
    scene.reaches(scene.drain(node, onHarm="Refuse" if policy == "Honor" else "Warn"), "Succeeded")
    if policy == "Ignore":
        until("a pod with no place", lambda: any(pod.unschedulable for pod in scene.pods()))
    else:
        assert replicas_by_node(scene, "web", 3).keys() == set(others)


def test_a_job_with_no_retry_left_fails_as_the_plan_said(scene, node):
    placing.add_job(scene, "once", backoffLimit=0)
    placing.add_job(scene, "again", backoffLimit=1)
    scene.node()
    found = findings(scene, node, "JobFails")["JobFails"]
    assert found["cause"] == (
        f"Job {scene.name}/once would fail, as an eviction counts as a failure and its "
        "backoffLimit is 0"
    )
    assert found["remedies"][0] == {"field": "waitFor", "value": ["Jobs"]}
    scene.reaches(scene.drain(node), "Succeeded")
    path = scene.path("jobs", "once", "batch/v1")
    conditions = until("the Job to end", lambda: scene.admin.get(path)["status"].get("conditions"))
    assert conditions[0]["reason"] == "BackoffLimitExceeded"


def test_surge_is_not_advised_on_the_only_gpu_node(scene):
    node = add_node(scene, gpu=1)
    scene.deploy("model", **placing.needs(gpu=1))
    scene.node()
    found = findings(scene, node, "NoRoom", "Downtime")
    assert f"is 1 {placing.GPU} short" in found["NoRoom"]["message"]
    assert found["Downtime"]["remedies"] == [{"field": "accept", "value": ["Downtime"]}]
    assert findings(scene, node, "NoRoom", strategy="Surge")["NoRoom"]["stuck"]


def test_surge_is_advised_for_a_volume_that_two_pods_may_share(scene, node):
    scene.deploy("web", **placing.add_volume(scene, "shared", mode="ReadWriteMany"))
    scene.node()
    remedies = findings(scene, node, "Downtime")["Downtime"]["remedies"]
    assert remedies[0] == {"field": "strategy", "value": "Surge"}


@pytest.mark.parametrize(
    ("rule", "says"), [(placing.away_from, "anti-affinity"), (placing.spread, "topology spread")]
)
def test_surge_goes_as_rolling_where_a_second_copy_would_break_a_rule(scene, rule, says):
    node, *others = [add_node(scene, zone) for zone in "abc"]
    scene.deploy("web", 3, **rule("web", ZONE))
    spare = add_node(scene, "a")
    assert says in findings(scene, node, "NoSurge", strategy="Surge")["NoSurge"]["message"]
    scene.reaches(scene.drain(node, strategy="Surge", onHarm="Refuse"), "Succeeded")
    assert replicas_by_node(scene, "web", 3) == dict.fromkeys([spare, *others], 1)


def test_a_node_that_can_attach_no_more_volumes_is_no_place(scene, node):
    scene.deploy("db", kind="StatefulSet", **placing.add_volume(scene, "db"))
    other = scene.node()
    placing.limit_volumes(scene, other, 1)
    scene.pod("holder", other, **placing.add_volume(scene, "held"))
    found = findings(scene, node, "NoPlaceToGo", "Downtime")["NoPlaceToGo"]
    assert f"the limit on volumes of {placing.DRIVER}" in found["message"]
    assert "holder" not in found["message"]


def test_downtime_covers_a_controller_that_we_do_not_know(scene, node):
    other, owner = scene.node(), ("example.com/v1", "Cluster")
    scene.pod("one", node, owner)
    assert "Cluster.example.com" in findings(scene, node, "Downtime")["Downtime"]["message"]
    scene.pod("two", other, owner)
    assert findings(scene, node) == {}


def test_refuse_admits_only_a_safe_drain_and_a_dry_run_still_gets_its_plan(scene, node):
    scene.deploy("web", 2)
    findings(scene, node, "NoPlaceToGo", "Downtime", onHarm="Refuse")
    error = refusal(scene.drain, node, onHarm="Refuse")
    assert (error.code, list(error.causes)) == (400, ["NotSafe"])
    assert "would stay Pending" in error.message
    assert "would have no Ready replica" in error.message
    assert not scene.is_cordoned(node)
    warnings, spec = [], {"nodeName": node, "onHarm": "Refuse"}
    drainages.create(scene.editor, spec, dry_run=True, warn=warnings.append)
    assert warnings[0].endswith("so a create would be refused")
    scene.node()
    findings(scene, node, strategy="Rolling")
    scene.reaches(scene.drain(node, onHarm="Refuse", strategy="Rolling"), "Succeeded")


def test_refuse_leaves_a_missing_node_to_its_own_refusal(scene):
    assert list(refusal(scene.drain, "no-such-node", onHarm="Refuse").causes) == ["NodeNotFound"]


def test_what_is_not_modelled_is_never_safe(scene, node):
    scene.node()
    for name, on in (("one", node), ("two", scene.nodes[1])):
        scene.pod(name, on, ("example.com/v1", "Gang"), schedulerName="volcano")
    found = findings(scene, node, "Unchecked")["Unchecked"]
    assert (found["harm"], scene.plan(node)["safe"]) == (False, False)
    assert (
        "the scheduler volcano is not modelled"
        in refusal(scene.drain, node, onHarm="Refuse").message
    )


def test_a_node_that_is_out_already_says_by_whom_and_why(sandbox, scene, node):
    budget = scene.held(node)
    scene.node()
    drainage = scene.drain(node, reason="new kernel")
    who = f"Drainage {drainage}, requested by editor: new kernel"
    found = findings(scene, node, "AlreadyDraining", "NothingSelected", podSelector="app=wbe")
    assert who in found["AlreadyDraining"]["message"]
    assert "app=wbe matches no pod" in found["NothingSelected"]["message"]
    scene.delete(budget)
    scene.reaches(drainage, "Succeeded")
    assert who in findings(scene, node, "AlreadyCordoned")["AlreadyCordoned"]["message"]
    assert scene.plan(node)["safe"]
    other = scene.node()
    cordon = {"spec": {"unschedulable": True}}
    sandbox.kubectl("patch", "node", other, "--field-manager=kured", "-p", json.dumps(cordon))
    assert "using kured" in findings(scene, other, "AlreadyCordoned")["AlreadyCordoned"]["message"]


@pytest.mark.parametrize("seed", range(4))
def test_the_scheduler_does_what_the_plan_said(scene, seed):
    result = compare(scene, seed)
    assert result.verdict == "Tight" or result.stranded == (result.verdict in FIRM), result.plan
