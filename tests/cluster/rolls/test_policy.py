"""A MaintenancePolicy, which chooses nodes by itself."""

import json

from tests.support.maintenances import Roll, submit
from tests.support.scene import refusal, until
from webhook.kube import admitted, paths, rolls
from webhook.model import names
from webhook.model.node import Node
from webhook.model.roll_spec import RollKind
from webhook.sandbox import objects

FAULT = [{"condition": "KernelDeadlock"}]


def policy(scene, client=None, **spec):
    return Roll(scene, client, RollKind.POLICY, **{"when": FAULT, "forSeconds": 0, **spec})


def label(scene, node, value):
    scene.admin.patch(paths.named(paths.NODES, node), {"metadata": {"labels": {"patch": value}}})


def test_a_fault_on_one_node_quarantines_it_and_on_half_the_pool_takes_none(scene):
    pool = [scene.node() for _ in range(8)]
    for node in pool[:4]:
        scene.set_conditions(node, KernelDeadlock="True")
    standing = policy(scene, then="StayCordoned")
    standing.waits("TooManyMatch", stuck=True)
    assert (standing.conditions(), standing.drainages()) == (["Stalled"], [])
    for node in pool[2:4]:
        scene.set_conditions(node, KernelDeadlock="False")
    drainage = scene.drainage(standing.node_is(pool[0], "Done")["drainage"])
    notes = drainage["metadata"]["annotations"]
    assert (notes[names.REQUESTED_BY], notes[names.POLICY]) == ("editor", standing.name)
    assert json.loads(notes[names.SIGNAL]) == FAULT[0]
    standing.waits("Limit")  # the node that it has left cordoned holds the one place
    assert standing.status()["counts"] == {"matching": 8, "signalling": 2, "out": 1, "failed": 0}
    scene.cordon(pool[0], False)
    standing.node_is(pool[1], "Done")
    standing.waits("Cooldown", pool[0])
    assert [node for node in pool if scene.is_cordoned(node)] == [pool[1]]


def test_a_signal_that_does_not_stand_takes_no_node(scene, node):
    standing = policy(scene, when=[{"label": "patch=due"}], forSeconds=3)
    for _ in range(2):
        label(scene, node, "due")
        standing.waits("Signal", node)
        label(scene, node, None)
        standing.when("it to be forgotten", lambda status: "nodes" not in status)
    assert (standing.drainages(), standing.conditions()) == ([], ["Ready"])


def test_two_policies_give_one_outage_and_a_label_counts_once_until_it_is_set_anew(scene, node):
    both = [policy(scene, when=[{"label": "patch=due"}], cooldownSeconds=0) for _ in range(2)]

    def outages():
        return [each for standing in both for each in standing.drainages()]

    for number in (1, 2):
        label(scene, node, "due")
        until("the cordon", lambda: scene.marks(node).get("Drained") == "True")
        scene.cordon(node, False)
        for standing in both:
            standing.when("it to be done", lambda status: status["nodes"][0].get("actedOn"))
        assert len(outages()) == number
        label(scene, node, None)
        for standing in both:
            standing.when("it to see that", lambda status: not status["counts"]["signalling"])


def test_the_agent_reboots_a_node_once_for_whoever_last_changed_the_policy(scene):
    node, bare = scene.node(labels=objects.WITH_AGENT), scene.node()
    until("the agent", lambda: Node.parse(scene.get_node(node)).has_agent)
    when = [{"condition": names.REBOOT_REQUIRED}, {"label": "patch=due"}]
    spec = {"when": when, "then": "Reboot"}
    assert "may not reboot" in refusal(policy, scene, **spec).message
    standing = policy(scene, scene.admin, **spec)
    assert refusal(rolls.change, scene.editor, standing.seen, {"soakSeconds": 1}).code == 403
    rolls.change(scene.client("rebooter"), standing.seen, {"maxUnavailable": 2})
    rolls.skip(scene.editor, standing.read(), ["another"])
    assert refusal(rolls.change, scene.editor, standing.seen, {"skip": None}).code == 403
    label(scene, bare, "due")
    standing.waits("NoAgent", bare)
    objects.require_reboot(scene.admin, node)
    drainage = scene.drainage(standing.node_is(node, "Done")["drainage"])
    assert drainage["metadata"]["annotations"][names.REQUESTED_BY] == "rebooter"
    after = Node.parse(scene.get_node(node))
    assert (after.boot_id != objects.FIRST_BOOT, after.unschedulable) == (True, False)
    assert standing.taken() == [node]


def test_a_node_that_is_no_longer_skipped_is_taken_again_only_if_it_signals(scene, node):
    scene.set_conditions(node, KernelDeadlock="True")
    standing = policy(scene, then="AwaitReboot")
    drainage = standing.node_is(node, "Drained")["drainage"]
    standing.skip(node)
    scene.status_when(drainage, "the skip", lambda s: s["outage"]["state"] == "Skipped")
    scene.set_conditions(node, KernelDeadlock="False")
    standing.when("no signal", lambda status: not status["counts"]["signalling"])
    standing.change(skip=None)
    until("the change", lambda: standing.read().is_current)
    assert (standing.states(), standing.taken()) == ({node: "Skipped"}, [node])


def test_an_outage_runs_to_its_end_once_its_policy_is_deleted(scene, node):
    scene.set_conditions(node, KernelDeadlock="True")
    standing = policy(scene, then="AwaitReboot")
    drainage = standing.node_is(node, "Drained")["drainage"]
    scene.delete(standing.path)
    objects.boot(scene.admin, node)
    scene.status_when(drainage, "the signal", lambda s: "to clear" in str(s["outage"]))
    scene.set_conditions(node, KernelDeadlock="False")
    scene.status_when(drainage, "the end", lambda status: status["outage"]["state"] == "Done")
    assert not scene.is_cordoned(node)


def test_a_dry_run_names_the_nodes_and_bad_input_gets_every_cause(scene, node):
    scene.node(taints=[{"key": "spot", "effect": "PreferNoSchedule"}])
    spec = {"nodeSelector": f"scene={scene.name}", "when": [{"taint": "spot"}]}

    def plan():
        return admitted.plan_in(submit(scene.editor, spec, kind=RollKind.POLICY, dry_run=True))

    assert until("a node", lambda: plan()["nodes"]) == [
        {"node": scene.nodes[1], "signal": "taint spot"}
    ]
    bad = {"when": [{"condition": "Ready", "taint": "x"}], "maxMatching": "0%", "forSeconds": -1}
    error = refusal(
        submit, scene.editor, {**bad, "drain": {"then": "Reboot"}}, kind=RollKind.POLICY
    )
    assert {each.field.removeprefix("spec.") for each in error.field_causes} == {
        *bad,
        "drain.then",
        "nodeSelector",
    }


def test_a_node_that_someone_has_cordoned_is_left_to_them_until_it_is_back(scene, node):
    theirs = scene.drain(node)
    scene.reaches(theirs, "Succeeded")
    scene.set_conditions(node, KernelDeadlock="True")
    standing = policy(scene, then="AwaitReboot")
    standing.node_is(node, "Skipped")
    assert standing.drainages() == []
    scene.uncordon(theirs)
    standing.node_is(node, "Drained")
