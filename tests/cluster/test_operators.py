"""A roll with default settings gets through the budgets and eviction webhooks of operators.

Each test makes the objects in the shape that the operator's source gives them, and then plays the
operator's part.
"""

from tests.support.maintenances import Roll
from tests.support.proxy import EvictionGuard
from tests.support.scene import until
from webhook.kube import paths
from webhook.model.pod_marks import ACCEPT
from webhook.sandbox import objects

POLICY = "policy/v1"


def create_budget(scene, name, labels, owner=None, **spec):
    """Returns the budget's path, once its controller has looked at it."""
    budget = objects.budget(name, name, **spec)
    budget["spec"]["selector"] = {"matchLabels": labels}
    if owner:
        ref = {"apiVersion": owner[0], "kind": owner[1], "name": "owner", "uid": scene.name}
        budget["metadata"]["ownerReferences"] = [{**ref, "controller": True}]
    scene.create(budget)
    path = scene.path("poddisruptionbudgets", name, POLICY)
    until("the budget's status", lambda: scene.admin.get(path)["status"].get("conditions"))
    return path


def start_roll(scene, node, **drain):
    """Starts a roll, whose plan must be safe and await an operator. Returns it and its Drainage."""
    spec = {"then": "AwaitRelease", "strategy": "Rolling", **drain}

    def plan_if_it_awaits():
        plan = scene.plan(node, **spec)
        return any(each["reason"] == "AwaitsOperator" for each in plan["findings"]) and plan

    plan = until("the plan to await an operator", plan_if_it_awaits)
    assert (plan["safe"], plan["outcome"]) == (True, "Clear"), plan
    roll = Roll(scene, nodeNames=[node], drain={"minReadySeconds": 1, **drain})
    return roll, roll.node_is(node, "Draining")["drainage"]


def assert_waits_unstuck(scene, drainage):
    assert not scene.blocker(drainage, "DisruptionBudget").get("stuck")


def test_longhorn_deletes_a_budget_that_has_no_owner(scene, node):
    scene.node()
    scene.pod("manager", node, ("longhorn.io/v1beta2", "InstanceManager"))
    budget = create_budget(scene, "manager", {"app": "manager"}, minAvailable=1)
    roll, drainage = start_roll(scene, node)
    assert_waits_unstuck(scene, drainage)
    scene.delete(budget)
    roll.node_is(node, "Drained")


def test_cloudnative_pg_moves_the_primary_out_from_under_its_budget(scene, node):
    cluster, role = ("postgresql.cnpg.io/v1", "Cluster"), "cnpg.io/instanceRole"
    for name, on in (("db-1", node), ("db-2", scene.node()), ("db-3", scene.node())):
        labels = {role: "primary" if on == node else "replica"}
        scene.pod(name, on, cluster, metadata={"labels": labels})
    create_budget(scene, "db", {role: "replica"}, cluster, minAvailable=1)
    create_budget(scene, "db-primary", {role: "primary"}, cluster, minAvailable=1)
    roll, drainage = start_roll(scene, node)
    assert_waits_unstuck(scene, drainage)
    for name, value in (("db-2", "primary"), ("db-1", "replica")):
        scene.admin.patch(scene.path("pods", name), {"metadata": {"labels": {role: value}}})
    roll.node_is(node, "Drained")
    assert scene.evictions(201) == ["db-1"]


def test_rook_lifts_its_budget_once_the_first_disk_of_a_node_is_down(scene, node):
    osd = {"app": "rook-ceph-osd"}
    for number, on in enumerate((node, node, scene.node())):
        template = scene.template("", nodeSelector={"kubernetes.io/hostname": on})
        template["metadata"]["labels"] = {**osd, "ceph-osd-id": str(number)}
        deployment = objects.workload("Deployment", template, strategy={"type": "Recreate"})
        scene.create({**deployment, "metadata": {"name": f"osd-{number}"}})
    scene.ready("rook-ceph-osd", 3)
    budget = create_budget(scene, "osd", osd, ("ceph.rook.io/v1", "CephCluster"), maxUnavailable=1)
    roll, drainage = start_roll(scene, node)
    until("the first disk to go", lambda: len(scene.pods(on=node)) == 1)
    assert_waits_unstuck(scene, drainage)
    scene.delete(budget)
    roll.node_is(node, "Drained")


def test_strimzi_rolls_a_broker_whose_eviction_it_has_denied(scene, node):
    pod_set, labels = ("core.strimzi.io/v1beta2", "StrimziPodSet"), {"app": "kafka"}
    for number, on in enumerate((node, scene.node(), scene.node())):
        scene.pod(f"kafka-{number}", on, pod_set, metadata={"labels": labels})
    create_budget(scene, "kafka", labels, ("kafka.strimzi.io/v1beta2", "Kafka"), minAvailable=3)
    asked = []

    def drain_cleaner(pod):
        asked.append(pod)
        return 500, "The pod will be rolled by the Strimzi Cluster Operator"

    EvictionGuard(scene, drain_cleaner)
    roll, _ = start_roll(scene, node)
    until("an eviction, though the budget is closed", lambda: "kafka-0" in asked)
    scene.delete(scene.path("pods", "kafka-0"))
    roll.node_is(node, "Drained")


def test_agones_ends_a_game_under_a_budget_that_never_opens(scene, node):
    scene.node()
    labels = {"agones.dev/safe-to-evict": "false"}
    marks = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
    scene.pod("game", node, ("agones.dev/v1", "GameServer"), marks, {"labels": labels})
    create_budget(scene, "games", labels, maxUnavailable="0%")
    roll = Roll(scene, nodeNames=[node])
    drainage = roll.node_is(node, "Draining")["drainage"]
    assert not scene.blocker(drainage, "Protected").get("stuck")
    scene.delete(scene.path("pods", "game"))
    roll.node_is(node, "Drained")
    assert scene.evictions(201) == []


def start_virtual_machine(scene, node):
    """Returns its owner, and the evictions that KubeVirt's webhook has denied so far."""
    scene.node()
    instance, denied = ("kubevirt.io/v1", "VirtualMachineInstance"), []
    scene.pod("launcher", node, instance, restartPolicy="Never")

    def interceptor(pod):
        if scene.get_pod(pod).finished:
            return None
        denied.append(pod)
        return 429, "Eviction triggered evacuation of VMI"

    EvictionGuard(scene, interceptor)
    return instance, denied


def test_kubevirt_migrates_a_machine_whose_eviction_it_has_denied(scene, node):
    instance, denied = start_virtual_machine(scene, node)
    create_budget(scene, "launcher", {"app": "launcher"}, instance, minAvailable=1)
    roll, _ = start_roll(scene, node)
    until("the eviction that starts the migration", lambda: denied)
    scene.set_phase("launcher", "Succeeded")
    roll.node_is(node, "Drained")


def test_kubevirt_without_budgets_is_asked_again_until_the_machine_has_moved(scene, node):
    _, denied = start_virtual_machine(scene, node)
    accept = {"metadata": {"annotations": {ACCEPT: "Downtime"}}}
    scene.admin.patch(paths.named(paths.NAMESPACES, scene.name), accept)
    until("a safe plan", lambda: scene.plan(node, then="AwaitRelease")["safe"])
    roll = Roll(scene, nodeNames=[node])
    until("a second try", lambda: len(denied) >= 2)
    scene.set_phase("launcher", "Succeeded")
    roll.node_is(node, "Drained")
