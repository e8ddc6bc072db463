"""What a drain does when the cluster is already in trouble."""

import threading
import time

import pytest

from tests.support.proxy import EvictionGuard
from tests.support.scene import TOLERATES_CORDON, until
from webhook.kube import paths
from webhook.sandbox import objects
from webhook.sandbox.kubelets import NEVER_READY, STOP_SECONDS

JOB = ("example.com/v1", "Job")


def test_a_budget_is_kept_named_and_obeyed_as_soon_as_it_opens(scene, node):
    scene.deploy("web", 3)
    scene.budget("web", maxUnavailable=1)
    ready = scene.ready_counts("web")
    drainage = scene.drain(node)
    blocker = scene.blocker(drainage, "DisruptionBudget", "cannot be placed: ")
    assert f"PodDisruptionBudget {scene.name}/web needs 2 healthy pods" in blocker["message"]
    assert "stuck" not in blocker
    scene.node()
    scene.reaches(drainage, "Succeeded")
    assert min(ready) == 2
    assert len(scene.evictions(201)) == 3


def test_a_closed_budget_is_tried_once_for_all_its_pods(scene, node):
    scene.deploy("web", 5)
    scene.budget("web", maxUnavailable=0)
    drainage = scene.drain(node, timeout=2)
    assert scene.blocker(drainage, "DisruptionBudget", "can never allow")["stuck"]
    scene.fails(drainage, "Timeout")
    assert len(scene.evictions()) == 1


def test_two_budgets_hold_their_pod_alone(scene, node):
    scene.deploy("twice")
    scene.deploy("plain")
    scene.budget("twice", "one", maxUnavailable=1)
    second = scene.budget("twice", "two", maxUnavailable=1)
    drainage = scene.drain(node)
    assert scene.blocker(drainage, "MultipleBudgets", f"{scene.name}/one, {scene.name}/two")[
        "stuck"
    ]
    scene.status_when(drainage, "the other pod to go", lambda s: s["pods"]["removed"] == 1)
    scene.delete(second)
    scene.reaches(drainage, "Succeeded")


@pytest.mark.parametrize(("policy", "goes"), [("AlwaysAllow", True), ("IfHealthyBudget", False)])
def test_a_pod_that_is_not_ready_goes_if_its_budget_lets_it(scene, node, policy, goes):
    (pod,) = scene.deploy("sick")
    scene.annotate_pod(pod.name, NEVER_READY, "true")
    until("it to fail", lambda: not scene.get_pod(pod.name).ready)
    scene.budget("sick", minAvailable=1, unhealthyPodEvictionPolicy=policy)
    drainage = scene.drain(node)
    if goes:
        scene.reaches(drainage, "Succeeded")
    else:
        scene.blocker(drainage, "DisruptionBudget")
        assert scene.evictions(201) == []


def test_a_sick_pod_goes_though_the_budget_has_nothing_to_spare(scene, node):
    sick = scene.deploy("web", 2)[0]
    scene.annotate_pod(sick.name, NEVER_READY, "true")
    until("it to fail", lambda: not scene.get_pod(sick.name).ready)
    scene.budget("web", minAvailable=1)
    scene.node()
    scene.reaches(scene.drain(node), "Succeeded")
    assert scene.evictions(201)[0] == sick.name


def test_a_finalizer_is_named_once_the_grace_period_is_over(scene, node):
    scene.pod(
        "held", node, JOB, {STOP_SECONDS: "30"}, metadata={"finalizers": ["example.com/backup"]}
    )
    drainage = scene.drain(node, gracePeriodSeconds=4)
    status = scene.status_when(drainage, "the wait", lambda s: "to stop" in s.get("message", ""))
    assert "blockers" not in status
    gone_by = scene.get_pod("held").gone_by
    scene.blocker(drainage, "Finalizer", "example.com/backup")
    assert time.time() >= gone_by
    scene.admin.patch(scene.path("pods", "held"), {"metadata": {"finalizers": None}})
    scene.reaches(drainage, "Succeeded")


@pytest.mark.parametrize("code", [403, 404, 429, 500])
def test_another_webhooks_refusal_is_shown_and_retried(scene, node, code):
    scene.pod("vm", node, JOB)
    guard = EvictionGuard(scene, lambda pod: (code, 'pods "vm" is migrating'))
    drainage = scene.drain(node)
    scene.blocker(drainage, "EvictionError", "is migrating")
    until("a retry", lambda: len(scene.evictions()) > 1)
    guard.judge = lambda pod: None
    scene.reaches(drainage, "Succeeded")


def test_evictions_that_hang_are_bounded_and_delay_no_other_drain(scene, node):
    scene.deploy("slow", 56)
    other = scene.node()
    scene.pod("quick", other, JOB)
    hanging, release = [], threading.Event()

    def judge(pod):
        if pod != "quick":
            hanging.append(pod)
            release.wait(30)

    EvictionGuard(scene, judge)
    scene.defer(release.set)
    slow = scene.drain(node)
    until("its share to be in flight", lambda: len(hanging) == 48)
    scene.reaches(scene.drain(other), "Succeeded")
    assert len(hanging) == 48

    scene.cancel(slow)
    scene.reaches(scene.drain(scene.node()), "Succeeded")
    assert scene.status(slow)["phase"] == "Running"  # not while evictions may still land
    release.set()
    scene.reaches(slow, "Cancelled")
    assert len(hanging) == 48


def test_a_pod_that_arrives_is_drained_too(scene, node):
    budget = scene.held(node)
    drainage = scene.drain(node)
    scene.blocker(drainage, "DisruptionBudget")
    scene.pod("late", node, JOB, wait=False)
    until("it to go", lambda: scene.get_pod("late") is None)
    scene.delete(budget)
    assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 2


@pytest.mark.parametrize("after_an_eviction", [False, True])
def test_a_pod_that_arrives_and_says_abandon_ends_the_drain(scene, node, after_an_eviction):
    scene.held(node)
    if after_an_eviction:
        scene.deploy("plain")
    drainage = scene.drain(node)
    scene.blocker(drainage, "DisruptionBudget")
    until("the eviction", lambda: len(scene.evictions(201)) == after_an_eviction)
    scene.pod("bare", node)
    assert f"{scene.name}/bare" in scene.fails(drainage, "Abandoned")
    assert scene.is_cordoned(node) == after_an_eviction
    assert not scene.get_pod("bare").terminating


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_a_workload_that_keeps_landing_is_left_behind_after_three_rounds(scene, node, kind):
    how = {"nodeName": node} if kind == "StatefulSet" else {"tolerations": TOLERATES_CORDON}
    scene.deploy("sticky", kind=kind, **how)
    status = scene.reaches(scene.drain(node), "Succeeded")
    assert [each["reason"] for each in status["leftBehind"]] == ["Returns"]
    assert status["pods"] == {"total": 4, "removed": 3, "remaining": 1, "ignored": 0}
    assert status["message"].startswith("node has been drained, with 1 pod left behind")
    assert len(scene.evictions(201)) == 3
    assert scene.marks(node)["Drained"] == "False"


def test_pods_on_a_dead_node_are_left_behind_and_never_forced(scene, node):
    scene.deploy("db", kind="StatefulSet")
    scene.pod("deleted", node, JOB)
    objects.set_ready(scene.admin, node, False)
    until("the node's pods to be lost", lambda: not any(pod.ready for pod in scene.pods()))
    scene.delete(scene.path("pods", "deleted"), gracePeriodSeconds=1)
    drainage = scene.drain(node, gracePeriodSeconds=1, strategy="Rolling")
    db, deleted = scene.reaches(drainage, "Succeeded")["leftBehind"]
    assert (db["reason"], deleted["reason"]) == ("Unconfirmed", "Unconfirmed")
    assert "out-of-service" in db["message"]
    assert [pod.terminating for pod in scene.pods(on=node)] == [True, True]
    assert scene.marks(node)["Drained"] == "False"


def test_system_critical_pods_leave_after_the_others_have_gone(scene, node):
    scene.pod("dns", node, JOB, priorityClassName="system-cluster-critical")
    scene.pod("slow", node, JOB, {STOP_SECONDS: "30"})
    drainage = scene.drain(node)
    scene.status_when(drainage, "the wait", lambda s: "slow to stop" in s.get("message", ""))
    assert scene.evictions() == ["slow"]
    scene.delete(scene.path("pods", "slow"), gracePeriodSeconds=0)
    scene.reaches(drainage, "Succeeded")
    assert scene.evictions() == ["slow", "dns"]


@pytest.mark.parametrize("reason", ["NodeUncordoned", "NodeDeleted"])
def test_a_drain_fails_when_someone_takes_its_node(scene, node, reason):
    budget = scene.held(node)
    drainage = scene.drain(node)
    scene.blocker(drainage, "DisruptionBudget")
    if reason == "NodeDeleted":
        scene.delete(paths.named(paths.NODES, node))
        scene.node(node)
    else:
        scene.cordon(node, False)
    scene.delete(budget)
    scene.fails(drainage, reason)
    until("the marks to go", lambda: scene.marks(node) == {})
    assert (scene.evictions(201), scene.is_cordoned(node)) == ([], False)


def test_a_pod_whose_name_comes_back_on_another_node_is_never_touched(scene, node):
    scene.pod("db-0", node, JOB)
    other, swapped = scene.node(), []

    def swap(pod):
        if not swapped:  # the eviction is already inside the API server
            scene.delete(scene.path("pods", pod), gracePeriodSeconds=0)
            swapped.append(scene.pod(pod, other, JOB))

    EvictionGuard(scene, swap)
    scene.reaches(scene.drain(node), "Succeeded")
    assert (swapped, scene.evictions(409), scene.evictions(201)) == (["db-0"], ["db-0"], [])
    assert scene.get_pod("db-0").serving
