"""The planner as the sidecar and a Maintenance's admission call it, with the product's rights."""

import pytest

from tests.support import placing
from tests.support.placing import ZONE, add_node
from tests.support.scene import until
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.model.spec import Spec, Strategy
from webhook.model.topology import HOSTNAME
from webhook.planner import Planner
from webhook.planner.survey import FEW_NODES

SECONDS = 30  # no test here is about speed
ROLLING = Spec(strategy=Strategy.ROLLING)


@pytest.fixture
def start_planner(scene):
    """Started once the scene is set, so that its caches are current."""

    def start(through=None):
        sandbox = scene.sandbox
        path = sandbox.plane.kubeconfig("planner", sandbox.token, through and through.url)
        client = Client.from_kubeconfig("planner", str(path))
        cluster = Cluster(client).start()
        for informer in cluster.informers:
            scene.defer(informer.stop)
            assert informer.synced.wait(SECONDS)
        return Planner(client, cluster)

    return start


def reasons(plan):
    return [each.reason for each in plan.findings]


def deploy(scene, app, replicas, **more):
    """Also waits for the Deployment to count its pods."""
    scene.deploy(app, replicas, **more)
    path = scene.path("deployments", app, "apps/v1")
    until("its status", lambda: scene.admin.get(path)["status"].get("readyReplicas") == replicas)


def test_a_pending_pod_gets_the_cause_that_the_plan_gave(scene, node, start_planner):
    scene.node()
    scene.deploy("db", kind="StatefulSet", **placing.add_volume(scene, "local", HOSTNAME, node))
    scene.reaches(scene.drain(node), "Succeeded")
    (pod,) = until("a pod with no place", lambda: [p for p in scene.pods() if p.unschedulable])
    assert start_planner().why_unschedulable(pod) == (
        f"only node {node} suits its volume local, and it is cordoned; move the data, or add a "
        "node that can use the volume"
    )
    scene.cordon(node, False)
    assert start_planner().why_unschedulable(pod) == ""


def test_nodes_that_can_each_be_out_may_not_all_be(scene, start_planner):
    a, b, c, d = [add_node(scene, cpu=4) for _ in range(4)]
    deploy(scene, "web", 8, **placing.needs(cpu=1), **placing.spread("web", HOSTNAME, maxSkew=8))
    planner = start_planner()

    def plan(order, at_once, stay_out=False):
        return planner.plan_many(ROLLING, order, at_once, stay_out, SECONDS)

    rolled = plan([[a, b, c, d]], 2)
    assert (rolled.safe, rolled.planned) == (True, 4), rolled.why
    assert plan([[a, b], [c, d]], 4).safe  # groups never overlap
    assert plan([[a, b]], 2, stay_out=True).safe
    assert "NoRoom" in {r for each in plan([[a, b, c]], 3).plans for r in reasons(each)}
    retired = plan([[a, b, c]], 1, stay_out=True)
    assert [each.safe for each in retired.plans] == [True, True, False]
    assert retired.why.startswith(f"node {c}: ")
    assert reasons(plan([["gone", a]], 1).plans[0]) == ["Unchecked"]


def test_replicas_on_nodes_that_are_out_together_go_down_together(scene, start_planner):
    pair = [scene.node(), scene.node()]
    deploy(scene, "web", 2, **placing.away_from("web", HOSTNAME))
    spares = {scene.node(), scene.node()}
    planner = start_planner()
    assert planner.plan_many(Spec(), [pair], 1, False, SECONDS).safe
    together = planner.plan_many(Spec(), [pair], 2, True, SECONDS)
    assert [reasons(each) for each in together.plans] == [["Downtime"], ["Downtime"]]
    assert {node for each in together.plans for node in each.to.values()} == spares


def test_the_pods_of_another_running_drain_want_the_same_room(scene, start_planner):
    first, second = add_node(scene, cpu=1), add_node(scene, cpu=1)
    deploy(scene, "web", 2, **placing.needs(cpu=1))
    scene.budget("web", minAvailable=2)
    add_node(scene, cpu=1)
    assert reasons(start_planner().plan(Spec(second), SECONDS)) == ["DisruptionBudget"]
    scene.blocker(scene.drain(first), "DisruptionBudget")
    assert "Tight" in reasons(start_planner().plan(Spec(second), SECONDS))


def test_a_large_cluster_is_read_only_as_far_as_needed(scene, start_planner, proxy):
    scene.defer(scene.clear_away)
    node = add_node(scene, "a")
    deploy(scene, "web", 2)
    for _ in range(FEW_NODES + 10):
        add_node(scene, "b")
    planner, asked = start_planner(proxy), []
    proxy.fault = lambda method, path: asked.append(path)
    assert planner.plan(ROLLING.changed("nodeName", node), SECONDS).safe
    assert 2 <= sum("spec.nodeName%3D" in path for path in asked) <= 4

    # No node has a GPU, which takes no reading to see.
    gpu_node = add_node(scene, "a", gpu=1)
    scene.pod("model", gpu_node, ("example.com/v1", "Model"), **placing.needs(gpu=1))
    planner = start_planner(proxy)
    asked.clear()
    assert "NoRoom" in reasons(planner.plan(Spec(gpu_node), SECONDS))
    assert sum("spec.nodeName%3D" in path for path in asked) == 1
    scene.cordon(gpu_node)

    # A pod on a node that is never read keeps the replacements out of its whole zone.
    far = add_node(scene, "b", {"scene": f"{scene.name}-far"})
    rule = {"nodeSelector": {HOSTNAME: far}, **placing.away_from("web", ZONE)}
    deploy(scene, "loner", 1, **rule)
    plan = start_planner().plan(Spec(node), SECONDS)
    assert "other pods' anti-affinity" in plan.why
    assert "loner" not in plan.annotation()


def test_what_cannot_be_read_is_unchecked_and_not_safe(scene, node, start_planner, proxy):
    deploy(scene, "web", 2)
    other = scene.node()
    planner = start_planner(proxy)
    proxy.fault = lambda method, path: "hang" if other in path else None
    plan = planner.plan(ROLLING.changed("nodeName", node), 2)
    assert (reasons(plan), plan.outcome, plan.safe) == (["Unchecked"], "Clear", False)
    many = planner.plan_many(ROLLING, [[other, node]], 1, False, 1)
    assert (many.planned, many.safe) == (0, False)
    assert "after 0 of 2 nodes" in many.why
