"""Drains that respect what is running: protected pods, order, volumes and load balancers."""

import time

import pytest

from tests.support.proxy import EvictionGuard
from tests.support.scene import until
from tests.support.servers import restart
from webhook.kube import paths
from webhook.model import names
from webhook.model.meta import conditions_of, parse_time
from webhook.model.pod_marks import DRAIN, DRAIN_ORDER
from webhook.sandbox import objects
from webhook.sandbox.kubelets import STOP_SECONDS

JOB = ("example.com/v1", "Job")
KARPENTER = {"karpenter.sh/do-not-disrupt": "true"}
MESH = [{"name": "istio-envoy", "emptyDir": {}}, {"name": "istio-data", "emptyDir": {}}]


def evicted_at(scene):
    """When the API server got the first eviction."""
    evictions = (
        r for r in scene.requests() if r.get("objectRef", {}).get("subresource") == "eviction"
    )
    return min(parse_time(each["requestReceivedTimestamp"]) for each in evictions)


def test_a_protected_pod_is_left_to_finish_while_the_others_leave(scene, node):
    scene.pod("runner", node, JOB, KARPENTER)
    scene.pod("plain", node, JOB)
    (finding,) = (each for each in scene.plan(node)["findings"] if each["reason"] == "Protected")
    assert (finding["harm"], finding["remedies"]) == (
        True,
        [{"field": "waitFor", "value": ["Protected"]}, {"field": "accept", "value": ["Protected"]}],
    )
    drainage = scene.drain(node, waitFor=["Protected"])
    scene.blocker(drainage, "Protected", "karpenter.sh/do-not-disrupt")
    scene.status_when(drainage, "the other to go", lambda s: s["progress"] == "1/2")
    assert scene.evictions() == ["plain"]
    scene.set_phase("runner", "Succeeded")
    scene.reaches(drainage, "Succeeded")


def test_without_wait_for_only_our_own_mark_holds_a_pod_until_it_is_removed(scene, node):
    scene.pod("runner", node, JOB, KARPENTER)
    scene.pod("marked", node, JOB, {DRAIN: "wait"})
    drainage = scene.drain(node, force=True)
    scene.status_when(drainage, "the runner to go", lambda s: s.get("progress") == "1/2")
    assert scene.blocker(drainage, "Protected")["name"] == "marked"
    scene.annotate_pod("marked", DRAIN, None)
    scene.reaches(drainage, "Succeeded")


def test_a_job_is_evicted_after_wait_seconds_from_the_start_through_a_restart(sandbox, scene, node):
    scene.job("batch")
    drainage = scene.drain(node, waitFor=["Jobs"], waitSeconds=6)
    until_when = scene.blocker(drainage, "Protected", "belongs to a Job")["message"].split()[-1]
    restart(sandbox.sidecars)
    started = parse_time(
        scene.reaches(drainage, "Succeeded")["conditions"][0]["lastTransitionTime"]
    )
    assert evicted_at(scene) >= parse_time(until_when) == started + 7


def test_disposable_volumes_neither_abandon_the_drain_nor_hide_real_data(scene, node):
    scene.pod("meshed", node, JOB, volumes=MESH)
    scene.pod("cache", node, JOB, volumes=[*MESH, {"name": "data", "emptyDir": {}}])
    first = scene.drain(node, disposableVolumes=["istio-*"])
    assert f"pods with emptyDir volumes (data): {scene.name}/cache" in scene.fails(
        first, "Abandoned"
    )
    (blocker,) = scene.status(first)["blockers"]
    remedy = {"field": "disposableVolumes", "value": ["istio-*", "data"]}
    assert blocker["remedies"] == [{"field": "deleteEmptyDirData", "value": True}, remedy]
    scene.reaches(scene.drain(node, **{remedy["field"]: remedy["value"]}), "Succeeded")


def test_a_drain_waits_for_its_volumes_to_detach_but_not_for_those_of_pods_that_stay(scene, node):
    scene.pod(
        "agent", node, ("example.com/v1", "DaemonSet"), volumes=[scene.volume("ReadWriteOnce")]
    )
    claim = scene.path("persistentvolumeclaims", scene.name)
    until("the claim to be bound", lambda: scene.admin.get(claim)["spec"].get("volumeName"))
    scene.attach(node, scene.name)
    attachment = scene.attach(node, "disk-of-db")
    scene.pod("db", node, JOB)
    drainage = scene.drain(node, ignoreDaemonSets=True)
    status = scene.status_when(drainage, "the wait", lambda s: "attachedVolumes" in s)
    assert (status["phase"], status["attachedVolumes"]) == ("Running", ["disk-of-db"])
    assert "waiting for the volumes disk-of-db to detach" in status["message"]
    assert scene.marks(node)["Drained"] == "False"
    scene.delete(attachment)
    assert "attachedVolumes" not in scene.reaches(drainage, "Succeeded")
    assert scene.marks(node)["Drained"] == "True"


@pytest.mark.parametrize(("ready", "seconds"), [(True, 5), (True, 0), (False, 600)])
def test_a_volume_that_stays_attached_is_listed_and_the_node_is_not_drained(
    sandbox, scene, node, ready, seconds
):
    scene.attach(node, "disk")
    objects.set_ready(scene.admin, node, ready)
    began, drainage = time.time(), scene.drain(node, volumeDetachSeconds=seconds)
    if ready and seconds:
        before = scene.status_when(drainage, "the wait", lambda s: "attachedVolumes" in s)
        restart(sandbox.sidecars)
        assert scene.status(drainage)["message"] == before["message"] or time.time() > began + 5
    status = scene.reaches(drainage, "Succeeded")
    assert not ready or time.time() >= began + seconds
    assert status["attachedVolumes"] == ["disk"]
    drained = conditions_of(scene.get_node(node))["Drained"]
    assert (drained["status"], drained["reason"]) == ("False", "VolumesAttached")


def test_the_node_leaves_its_load_balancers_before_the_first_eviction(sandbox, scene, node):
    def label():
        return scene.get_node(node)["metadata"]["labels"].get(names.EXCLUDED)

    scene.pod("web", node, JOB)
    began, drainage = time.time(), scene.drain(node, loadBalancerSeconds=5)
    status = scene.status_when(drainage, "the wait", lambda s: "balancers" in s.get("message", ""))
    assert (label(), scene.is_cordoned(node)) == ("node.cce.io", True)
    restart(sandbox.sidecars)
    scene.reaches(drainage, "Succeeded")
    assert evicted_at(scene) >= parse_time(status["message"].split()[-1]) >= began + 5
    scene.uncordon(drainage)
    assert label() is None


@pytest.mark.parametrize("cordoned", [False, True])
def test_only_our_own_label_for_load_balancers_is_removed(scene, cordoned):
    theirs, ours = scene.node(labels={names.EXCLUDED: "true"}), scene.node(unschedulable=cordoned)
    included = scene.node(labels={names.EXCLUDED: "false"})
    for node in (theirs, ours, included):
        scene.reaches(scene.drain(node, loadBalancerSeconds=0), "Succeeded")
        assert scene.get_node(node)["metadata"]["labels"][names.EXCLUDED] != "false"
        scene.cordon(node, False)
    until(
        "our label to go", lambda: names.EXCLUDED not in scene.get_node(ours)["metadata"]["labels"]
    )
    until("the marks to go", lambda: scene.marks(theirs) == scene.marks(included) == {})
    assert scene.get_node(included)["metadata"]["labels"][names.EXCLUDED] == "false"
    assert scene.get_node(theirs)["metadata"]["labels"][names.EXCLUDED] == "true"


@pytest.mark.parametrize("strategy", ["Rolling", "Surge"])
def test_a_strategy_waits_for_replacements_to_be_available(scene, node, strategy):
    scene.deploy("web", 3, spec={"minReadySeconds": 2})
    scene.node()
    path = scene.path("deployments", "web", "apps/v1")
    until(
        "all to be available", lambda: scene.admin.get(path)["status"].get("availableReplicas") == 3
    )
    states = scene.states(paths.within(scene.name, "deployments", "apps/v1"))
    drainage = scene.drain(node, strategy=strategy)
    scene.blocker(drainage, "ReplacementNotReady", "minReadySeconds")
    scene.reaches(drainage, "Succeeded", 60)
    # A released pod serves on, but is no longer among those that the Deployment counts.
    assert min(each["status"].get("availableReplicas", 0) for each in states) == 2


def test_a_pod_whose_deletion_a_webhook_takes_over_is_judged_as_it_was(scene, node):
    scene.pod("web", node, JOB)

    def detach(pod):
        scene.admin.patch(
            scene.path("pods", pod), {"metadata": {"ownerReferences": None, "labels": None}}
        )

    EvictionGuard(scene, detach, dry_runs=True)
    drainage = scene.drain(node, podSelector="app=web")
    scene.blocker(drainage, "NotStopping")
    until("a second try", lambda: scene.evictions(201) == ["web", "web"])
    scene.delete(scene.path("pods", "web"))
    status = scene.reaches(drainage, "Succeeded")
    assert [(each["name"], each["owner"]) for each in status["evicted"]] == [
        ("web", "Job.example.com/owner")
    ]


def test_order_shows_who_waits_for_whom_and_drain_order_resolves_it(scene, node):
    scene.pod("operator", node, JOB, priorityClassName="system-cluster-critical")
    budget = scene.held(node)
    drainage = scene.drain(node)
    assert (
        scene.blocker(drainage, "Order", f"it leaves after {scene.name}/held-")["name"]
        == "operator"
    )
    scene.annotate_pod("operator", DRAIN_ORDER, "-10")
    until("the operator to go", lambda: scene.get_pod("operator") is None)
    scene.delete(budget)  # as it would, once it runs elsewhere
    scene.reaches(drainage, "Succeeded")


def test_a_lower_order_has_gone_before_the_next_leaves(scene, node):
    scene.pod("first", node, JOB, {DRAIN_ORDER: " -1", STOP_SECONDS: "30"})
    scene.pod("second", node, JOB)
    scene.pod("third", node, JOB, {DRAIN_ORDER: "+5"})
    drainage = scene.drain(node)
    status = scene.status_when(
        drainage, "the wait", lambda s: "first to stop" in s.get("message", "")
    )
    assert [(each["reason"], each["pods"]) for each in status["held"]] == [("Order", 2)]
    scene.delete(scene.path("pods", "first"), gracePeriodSeconds=0)
    scene.reaches(drainage, "Succeeded")
    assert scene.evictions() == ["first", "second", "third"]
