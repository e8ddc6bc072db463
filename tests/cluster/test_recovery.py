"""The sidecar keeps nothing that matters in memory, and trusts no watch too far."""

import time

import pytest

from tests.support.scene import TOLERATES_CORDON, until
from tests.support.servers import metric, restart, restart_for
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.informer import SHORTEST_WATCH, Informer
from webhook.model.meta import parse_time
from webhook.model.node import Node
from webhook.sandbox.kubelets import STOP_SECONDS

JOB = ("example.com/v1", "Job")


def test_a_restart_keeps_the_counts_the_cordon_and_the_deadline(sandbox, scene, node):
    hurried = scene.node()
    budgets = [scene.held(node), scene.held(hurried, "also-held")]
    scene.deploy("plain", 2, on=node)
    scene.pod("slow", node, JOB, {STOP_SECONDS: "30"})
    drainage, timed = scene.drain(node), scene.drain(hurried, timeout=3)
    scene.status_when(drainage, "two to go", lambda s: s.get("progress") == "2/4")
    sandbox.sidecars[0].stop(gently=True)
    scene.delete(scene.path("pods", "slow"), gracePeriodSeconds=0)
    scene.pod("late", node, JOB)
    for each in budgets:
        scene.delete(each)
    created = parse_time(scene.drainage(timed)["metadata"]["creationTimestamp"])
    until("the deadline", lambda: time.time() > created + 4)
    sandbox.sidecars[0].start()
    scene.fails(timed, "Timeout")
    assert scene.reaches(drainage, "Succeeded")["progress"] == "5/5"
    assert any(pod.name.startswith("also-held") for pod in scene.pods(on=hurried))
    assert scene.uncordon(drainage)["reason"] == "Uncordoned"


def test_a_restart_keeps_the_rounds(sandbox, scene, node):
    scene.deploy(
        "sticky", kind="StatefulSet", tolerations=TOLERATES_CORDON, annotations={STOP_SECONDS: "1"}
    )
    drainage = scene.drain(node)
    until("the second round", lambda: len(scene.evictions(201)) == 2)
    restart(sandbox.sidecars)
    assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 3


def test_a_node_that_registered_again_unseen_is_another_node(sandbox, scene, node):
    budget = scene.held(node)
    drainages = [scene.drain(node), scene.drain(node)]
    scene.blocker(drainages[0], "DisruptionBudget")
    scene.reaches(drainages[1], "Pending")
    sandbox.sidecars[0].stop(gently=True)
    scene.delete(paths.named(paths.NODES, node))
    scene.node(node)
    scene.delete(budget)
    sandbox.sidecars[0].start()
    for each in drainages:
        scene.fails(each, "NodeDeleted")
    assert (scene.is_cordoned(node), scene.evictions(201)) == (False, [])


def test_silent_watches_cause_no_eviction_and_no_false_success(sandbox, scene, node, proxy):
    restart_for(scene, sandbox.sidecars, through=proxy)
    other = scene.node()
    budgets = [scene.held(node), scene.held(other, "also-held")]
    cancelled, blind = scene.drain(node), scene.drain(other)
    for each in (cancelled, blind):
        scene.blocker(each, "DisruptionBudget", "never")
    scene.reaches(scene.drain(scene.node(), timeout=0), "Succeeded")
    until("its last look to age", lambda: seconds_since_last_read(scene, cancelled) > 1.2)

    proxy.silence_watches("/drainages")
    proxy.silence_watches(f"nodeName%3D{other}")
    scene.cancel(cancelled)
    scene.pod("unseen", other, JOB)
    for each in budgets:
        scene.delete(each)
    scene.reaches(cancelled, "Cancelled")
    assert len(scene.pods(on=node)) == 1
    assert scene.reaches(blind, "Succeeded", 45)["pods"]["removed"] == 2
    assert scene.pods(on=other) == []
    scene.reaches(scene.drain(scene.node()), "Succeeded", 45)


def seconds_since_last_read(scene, drainage):
    reads = (r for r in scene.requests() if r.get("objectRef", {}).get("name") == drainage)
    return time.time() - max(parse_time(each["stageTimestamp"]) for each in reads)


def test_errors_and_throttling_are_shown_and_outlasted(sandbox, scene, node, proxy):
    restart_for(scene, sandbox.sidecars, "--max-concurrent-evictions=16", through=proxy)
    scene.deploy("web", 30)
    tries = []

    def failing(fault):
        def choose(method, path):
            if "/eviction" in path:
                tries.append((time.monotonic(), fault))
                return fault

        return choose

    proxy.fault = failing("429")
    drainage = scene.drain(node)
    scene.blocker(drainage, "EvictionError", "429")
    until("a second wave", lambda: tries[-1][0] - tries[0][0] > 1)
    assert len(tries) < 20  # of 30 pods, in more than a second
    for fault, words in (("503", "503"), ("drop", "connection")):
        proxy.fault = failing(fault)
        scene.blocker(drainage, "EvictionError", words)
    proxy.heal()
    scene.reaches(drainage, "Succeeded")
    assert metric(sandbox.sidecars[0], "drainage_evictions_total", reply="throttled") > 0


def test_a_drainage_that_cannot_be_handled_says_why_and_holds_up_no_other(
    sandbox, scene, node, proxy
):
    restart_for(scene, sandbox.sidecars, through=proxy)
    proxy.fault = lambda method, path: (
        "500" if method == "PATCH" and node in path and "/nodes/" in path else None
    )
    broken = scene.drain(node)
    scene.status_when(broken, "the reason", lambda s: "HTTP 500" in s.get("message", ""))
    scene.reaches(scene.drain(scene.node()), "Succeeded")
    proxy.heal()
    scene.reaches(broken, "Succeeded")


@pytest.mark.parametrize(("fault", "timeout"), [("403", 0), ("500", 3)])
def test_a_drain_ends_though_the_nodes_conditions_cannot_be_set(
    sandbox, scene, node, proxy, fault, timeout
):
    restart_for(scene, sandbox.sidecars, through=proxy)
    proxy.fault = lambda method, path: fault if f"/nodes/{node}/status" in path else None
    scene.deploy("web")
    status = scene.reaches(scene.drain(node, timeout=timeout), "Succeeded")
    assert f"cannot set the Node's conditions: HTTP {fault}" in status["message"]
    assert "Drained" not in scene.marks(node)


def test_a_watch_that_ends_at_once_is_not_hammered(sandbox, scene, proxy):
    tries = []
    proxy.fault = lambda method, path: "watch=" in path and (tries.append(time.time()) or "200")
    path = sandbox.plane.kubeconfig("cut-short", sandbox.token, proxy.url)
    scene.defer(
        Informer(Client.from_kubeconfig("test", str(path)), paths.NODES, Node.parse).start().stop
    )
    until("a fourth watch", lambda: len(tries) > 3)
    assert tries[3] - tries[1] > SHORTEST_WATCH


def test_a_drain_outlasts_a_restart_of_the_api_server(sandbox, scene, node):
    budget = scene.held(node)
    drainage = scene.drain(node)
    scene.blocker(drainage, "DisruptionBudget")
    sandbox.plane.start_api_server()
    sandbox.wait_for_admission()
    assert sandbox.sidecars[0].probe("/healthz")[0] == 200
    scene.delete(budget)
    scene.reaches(drainage, "Succeeded", 60)
