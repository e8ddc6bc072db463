"""Phases, cancel, timeout, uncordon, the queue, and what is written on the Node."""

import pytest

from tests.support.scene import refusal, until
from tests.support.servers import restart_for
from webhook.kube import paths
from webhook.model.meta import conditions_of, parse_time
from webhook.sandbox import objects


def held_drain(scene, node, **spec):
    """A running drain, and the budget that holds it."""
    budget = scene.held(node)
    drainage = scene.drain(node, **spec)
    scene.blocker(drainage, "DisruptionBudget")
    return drainage, budget


def uid(scene, drainage):
    return scene.drainage(drainage)["metadata"]["uid"]


def let_time_pass(scene):
    """Until the sidecar has run a whole other drain."""
    scene.reaches(scene.drain(scene.node()), "Succeeded")


def test_the_node_says_who_is_draining_it_and_why(scene, node):
    drainage, budget = held_drain(scene, node, reason="disk\nfault \x1b[31m")
    ours = {"cordoned-by": uid(scene, drainage)}
    until(
        "the marks",
        lambda: scene.marks(node) == {**ours, "DrainInProgress": "True", "Drained": "False"},
    )
    scene.delete(budget)
    status = scene.reaches(drainage, "Succeeded")
    assert scene.marks(node) == {**ours, "DrainInProgress": "False", "Drained": "True"}
    message = conditions_of(scene.get_node(node))["Drained"]["message"]
    assert message == f"Drainage {drainage}, requested by editor: disk fault \ufffd[31m"
    assert status.keys() == {
        "phase",
        "message",
        "conditions",
        "pods",
        "progress",
        "nodeUID",
        "evicted",
        "outage",
    }
    until(
        "the Events", lambda: scene.events(drainage) == ["Running", "DisruptionBudget", "Succeeded"]
    )


def test_a_partial_drain_does_not_call_the_node_drained(scene, node):
    scene.reaches(scene.drain(node, podSelector="app=web"), "Succeeded")
    assert scene.marks(node)["Drained"] == "False"


@pytest.mark.parametrize("how", ["cancel", "delete"])
def test_a_stopped_drain_evicts_no_more_and_keeps_the_cordon(scene, node, how):
    drainage, budget = held_drain(scene, node)
    if how == "cancel":
        scene.cancel(drainage)
        status = scene.reaches(drainage, "Cancelled")
        assert [each["type"] for each in status["conditions"]] == ["Started", "Cancelled"]
    else:
        scene.delete(paths.named(paths.DRAINAGES, drainage))
    until("the Node to say so", lambda: scene.marks(node).get("DrainInProgress") == "False")
    scene.delete(budget)
    let_time_pass(scene)
    assert scene.evictions(201) == []
    assert scene.is_cordoned(node)


def test_a_timeout_names_the_blocker_and_keeps_the_cordon(scene, node):
    scene.held(node)
    drainage = scene.drain(node, timeout=1)
    assert f"PodDisruptionBudget {scene.name}/held" in scene.fails(drainage, "Timeout")
    obj = scene.drainage(drainage)
    ended = parse_time(obj["status"]["conditions"][-1]["lastTransitionTime"])
    assert ended - parse_time(obj["metadata"]["creationTimestamp"]) >= 2
    assert scene.is_cordoned(node)
    scene.cancel(drainage)
    assert len(scene.reaches(drainage, "Cancelled")["conditions"]) == 3


def test_uncordon_acts_once_and_removes_every_mark(scene, node):
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    answer = scene.uncordon(drainage)
    assert (answer["status"], answer["reason"]) == ("True", "Uncordoned")
    until("the marks to go", lambda: scene.marks(node) == {})
    assert not scene.is_cordoned(node)
    scene.cordon(node)
    scene.cancel(drainage)
    scene.reaches(drainage, "Cancelled")
    assert scene.is_cordoned(node)


def test_uncordon_says_when_there_was_nothing_to_do(scene, node):
    gone = scene.node()
    first, second = scene.drain(node), scene.drain(gone)
    scene.reaches(first, "Succeeded")
    scene.reaches(second, "Succeeded")
    scene.sandbox.kubectl("uncordon", node)
    until("the marks to go", lambda: scene.marks(node) == {})
    scene.delete(paths.named(paths.NODES, gone))
    answers = [scene.uncordon(each) for each in (first, second)]
    assert [(each["status"], each["reason"]) for each in answers] == [
        ("True", "AlreadySchedulable"),
        ("False", "NodeDeleted"),
    ]


def test_uncordon_is_refused_while_the_drain_runs(scene, node):
    drainage, _ = held_drain(scene, node)
    assert "has not ended" in refusal(scene.uncordon, drainage).message


def test_someone_elses_cordon_is_not_taken(scene, node):
    scene.cordon(node)
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    assert "cordoned-by" not in scene.marks(node)
    assert "cordoned by someone else" in refusal(scene.uncordon, drainage).message


def test_a_cordon_that_another_client_has_applied_too_is_not_lifted(sandbox, scene, node):
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    theirs = (
        f"{{apiVersion: v1, kind: Node, metadata: {{name: {node}}}, spec: {{unschedulable: true}}}}"
    )
    sandbox.kubectl("apply", "--server-side", "-f", "-", stdin=f"---\n{theirs}")
    assert "cordoned by someone else" in refusal(scene.uncordon, drainage).message
    assert scene.is_cordoned(node)


def test_a_later_drainage_takes_the_cordon_over(scene, node):
    first = scene.drain(node)
    scene.reaches(first, "Succeeded")
    second = scene.drain(node)
    scene.reaches(second, "Succeeded")
    assert scene.marks(node)["cordoned-by"] == uid(scene, second)
    assert "another Drainage" in refusal(scene.uncordon, first).message
    assert scene.uncordon(second)["reason"] == "Uncordoned"


def test_a_cordon_made_anew_while_the_sidecar_was_down_is_not_ours(sandbox, scene, node):
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    sandbox.sidecars[0].stop(gently=True)
    try:
        scene.editor.patch(
            paths.named(paths.DRAINAGES, drainage),
            {"metadata": {"annotations": {"node.cce.io/drainage-uncordon": "TRUE"}}},
        )
        sandbox.kubectl("uncordon", node)
        sandbox.kubectl("cordon", node)
    finally:
        sandbox.sidecars[0].start()
    answer = scene.uncordon(drainage)
    assert (answer["status"], answer["reason"]) == ("False", "CordonedByOther")
    until("the marks to go", lambda: scene.marks(node) == {})
    assert scene.is_cordoned(node)


def test_an_abandoned_drain_gives_back_the_cordon_that_it_found(scene, node):
    scene.held(node)
    first = scene.drain(node, podSelector="app=none")
    scene.reaches(first, "Succeeded")
    second = scene.drain(node)
    scene.blocker(second, "DisruptionBudget")
    scene.pod("bare", node)
    scene.fails(second, "Abandoned")
    assert scene.status(second)["untouched"]
    assert scene.marks(node)["cordoned-by"] == uid(scene, first)
    assert scene.uncordon(first)["reason"] == "Uncordoned"


def test_one_runs_on_a_node_at_a_time(scene, node):
    first, budget = held_drain(scene, node)
    second = scene.drain(node)
    status = scene.reaches(second, "Pending")
    assert status["message"] == f"waiting for {first} on the same node"
    assert "conditions" not in status
    scene.delete(budget)
    scene.reaches(second, "Succeeded")


def test_the_queue_starts_the_oldest_first_and_lets_dead_nodes_by(sandbox, scene, node):
    restart_for(scene, sandbox.sidecars, "--max-concurrent-drains=1")
    first, budget = held_drain(scene, node)
    nodes = [scene.node() for _ in range(6)]
    queued = [scene.drain(each, name=f"{scene.name}-{9 - n}") for n, each in enumerate(nodes[:3])]
    assert first in scene.reaches(queued[0], "Pending")["message"]

    hurried, cancelled = scene.drain(nodes[3], timeout=1), scene.drain(nodes[4])
    scene.cancel(cancelled)
    dead = scene.drain(nodes[5])
    scene.reaches(dead, "Pending")
    objects.set_ready(scene.admin, nodes[5], False)
    scene.reaches(dead, "Succeeded")
    assert first in scene.fails(hurried, "Timeout")
    assert len(scene.reaches(cancelled, "Cancelled")["conditions"]) == 1
    assert not any(map(scene.is_cordoned, nodes[:5]))

    scene.delete(budget)
    for each in queued:
        scene.reaches(each, "Succeeded")
    versions = [int(scene.drainage(each)["metadata"]["resourceVersion"]) for each in queued]
    assert versions == sorted(versions)
