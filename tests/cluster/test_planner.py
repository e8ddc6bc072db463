"""The planner as the sidecar and a Maintenance's admission call it, with the product's rights."""

import threading

import pytest

from tests.support import placing, planners
from tests.support.placing import ZONE, add_node
from tests.support.scene import EMPTY_DIR, until
from webhook.admission.preview import Previewer
from webhook.model import names
from webhook.model.spec import Spec, Strategy
from webhook.model.topology import HOSTNAME
from webhook.policy.admission.request import Change
from webhook.policy.plan.roll import Itinerary
from webhook.sandbox.kubelets import NEVER_READY

SECONDS = 30  # no test here is about speed
ROLLING = Spec(strategy=Strategy.ROLLING)


@pytest.fixture
def start_planner(scene):
    """Started once the scene is set, so that its caches are current."""

    def start(through=None):
        planner, cluster = planners.start(scene.sandbox, scene.defer, through)
        planners.await_caches(scene, cluster)
        return planner

    return start


def roll(planner, *zones, at_once=1, seconds=SECONDS, **spec):
    nodes = {node: str(number) for number, zone in enumerate(zones) for node in zone}
    itinerary = Itinerary(Spec.parse({"then": "AwaitReboot", **spec}), nodes, at_once)
    return planner.plan_roll(itinerary, seconds, remedies=True)


def dangers(made):
    return [
        [(each.risk and f"{each.risk}?") or each.reason for each in p.dangers] for p in made.plans
    ]


def reasons(plan):
    return [each.reason for each in plan.findings]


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
    scene.deploy("web", 8, **placing.needs(cpu=1), **placing.spread("web", HOSTNAME, maxSkew=8))
    planner = start_planner()

    rolled = roll(planner, [a, b], at_once=2, strategy="Rolling", then="StayCordoned")
    assert rolled.safe, rolled.dangers
    assert roll(planner, [a, b], [c, d], at_once=4, strategy="Rolling").safe  # zones never overlap
    assert roll(planner, [a, b, c], at_once=3, strategy="Rolling").outcome == "Blocked"
    retired = roll(planner, [a, b, c], strategy="Rolling", then="StayCordoned")
    assert [each.safe for each in retired.plans] == [True, True, False]
    assert roll(planner, ["gone", a]).roll.skipped == {"gone": "there is no such node"}


def test_replicas_on_nodes_that_are_out_together_go_down_together(scene, start_planner):
    pair = [scene.node(), scene.node()]
    scene.deploy("web", 2, **placing.away_from("web", HOSTNAME))
    spares = {scene.node(), scene.node()}
    planner = start_planner()
    assert roll(planner, pair).safe
    together = roll(planner, pair, at_once=2, then="StayCordoned")
    assert dangers(together) == [["Downtime"], ["Downtime"]]
    assert {node for each in together.plans for node in each.to.values()} == spares
    assert reasons(planner.plan(Spec(pair[0]), SECONDS, draining=pair[1:])) == ["Downtime"]
    empty = Spec(min(spares))
    assert planner.plan(empty, SECONDS, draining=pair[1:]).safe
    assert reasons(planner.plan(empty, SECONDS, draining=pair)) == ["NoPlaceToGo"]


def test_replicas_gather_and_a_job_is_evicted_again_on_a_later_node(scene, start_planner):
    first = scene.node()
    placing.add_job(scene, "once-more", backoffLimit=1)
    second = scene.node()
    scene.deploy("web", 2, **placing.spread("web", HOSTNAME, whenUnsatisfiable="ScheduleAnyway"))
    while len({pod.node for pod in scene.ready("web", 2)}) == 1:
        scene.delete(scene.path("pods", scene.pods(app="web")[0].name), gracePeriodSeconds=0)
    made = roll(start_planner(), [first, second])
    assert dangers(made) == [["JobFails"], ["Downtime"]]
    assert made.way == ((("strategy", "Rolling"), ("waitFor", ("Jobs",))), [])

    scene.node()  # now the scheduler has a choice
    planner = start_planner()
    assert dangers(roll(planner, [first, second])) == [["JobFails?"], ["Downtime?"]]
    assert roll(planner, [first, second], accept=["JobFails", "Downtime"]).safe
    assert roll(planner, [first, second], then="StayCordoned").safe


def test_a_statefulset_on_local_disks_can_be_rebooted_but_not_retired(scene, start_planner):
    nodes = [scene.node() for _ in range(3)]
    for app in ("db", "queue"):
        disks = {**placing.local_disks(scene, app, nodes), "podManagementPolicy": "Parallel"}
        scene.deploy(app, 3, kind="StatefulSet", spec=disks)
        scene.budget(app, maxUnavailable=1)
    planner = start_planner()
    made = roll(planner, nodes, strategy="Surge")
    assert made.safe, made.dangers
    assert "WaitsForNode" in reasons(made.plans[0])
    assert not roll(planner, nodes[:1], then="StayCordoned").safe
    # Each of two nodes can take the one disruption of a budget that the other needs.
    assert "wait for each other" in roll(planner, nodes, at_once=2).dangers[0]


def test_the_remedies_of_a_roll_are_the_narrowest_that_make_it_safe(scene, start_planner):
    nodes = [add_node(scene, cpu=1), add_node(scene, cpu=1)]
    scene.deploy("edge", 2, volumes=EMPTY_DIR, **placing.needs(cpu=1))
    scene.deploy("tool", volumes=[{"name": "tmp", "emptyDir": {}}])
    planner = start_planner()
    # Surge would spare the tool, but the edge has no room for a second copy.
    remedies, unresolved = roll(planner, nodes, strategy="Surge").way
    found = {
        field: sorted(value) if isinstance(value, tuple) else value for field, value in remedies
    }
    assert (found, unresolved) == (
        {"strategy": "Rolling", "disposableVolumes": ["scratch", "tmp"], "accept": ["Downtime"]},
        [],
    )
    assert roll(planner, nodes, **found).safe


def test_what_a_controller_will_not_do_is_found(scene, node, start_planner):
    scene.deploy("web", 2)
    done = scene.path("pods", scene.pod("done", node, metadata={"labels": {"app": "web"}}))
    scene.admin.patch(f"{done}/status", {"status": {"phase": "Succeeded", "conditions": []}})
    scene.budget("web", minAvailable=2)
    placing.add_job(scene, "pinned", {"nodeName": node}, backoffLimit=9)
    other = scene.node()
    scene.deploy("db", 2, other, "StatefulSet")
    scene.cordon(other)
    scene.delete(scene.path("pods", "db-1"), gracePeriodSeconds=0)
    until("db-1 to move", lambda: (pod := scene.get_pod("db-1")) and pod.ready and pod.node == node)
    scene.cordon(other, False)
    scene.annotate_pod("db-0", NEVER_READY, "true")
    scene.ready("db", 1)
    planner = start_planner()

    def found(app, **spec):
        made = planner.plan(Spec.parse({"nodeName": node, **spec}), SECONDS)
        mine = (each for each in made.findings if {p.labels["app"] for p in each.pods} == {app})
        return {each.reason: each for each in mine}, made

    assert "can never allow" in found("web")[0]["DisruptionBudget"].message
    assert "makes no pod until db-0 is Ready" in found("db")[0]["NoReplacement"].message
    assert found("db", strategy="Rolling")[0]["ReplacementNotReady"].harm
    returns, made = found("pinned", then="AwaitReboot")
    assert returns["Returns"].stuck
    assert returns["Returns"].pods[0].uid not in made.to

    drainage = scene.drain(node, podSelector="app=web,pod-template-hash")
    assert scene.blocker(drainage, "DisruptionBudget", "can never allow")["stuck"]

    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"pods": "5"}}}
    scene.create({**quota, "metadata": {"name": "full"}})
    full = until("the quota", lambda: found("web", strategy="Surge")[0].get("NoReplacement"))
    assert full.stuck
    assert f"ResourceQuota {scene.name}/full has no room for a second copy" in full.message


def test_the_pods_of_another_running_drain_want_the_same_room(scene, start_planner):
    first, second = add_node(scene, cpu=1), add_node(scene, cpu=1)
    scene.deploy("web", 2, **placing.needs(cpu=1))
    scene.budget("web", minAvailable=2)
    add_node(scene, cpu=1)
    assert reasons(start_planner().plan(Spec(second), SECONDS)) == ["DisruptionBudget"]
    scene.blocker(scene.drain(first), "DisruptionBudget")
    assert "Tight" in reasons(start_planner().plan(Spec(second), SECONDS))


def test_a_large_cluster_is_read_only_as_far_as_needed(scene, start_planner, proxy):
    scene.defer(scene.clear_away)
    node = add_node(scene, "a")
    scene.deploy("web", 2)
    for _ in range(35):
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
    scene.pod("loner", far, ("example.com/v1", "Loner"), **placing.away_from("web", ZONE))
    plan = start_planner().plan(Spec(node), SECONDS)
    assert "other pods' anti-affinity" in plan.why
    assert "loner" not in plan.annotation()


def test_what_cannot_be_read_is_unchecked_and_not_safe(scene, node, start_planner, proxy):
    scene.deploy("web", 2)
    other = scene.node()
    planner = start_planner(proxy)
    proxy.fault = lambda method, path: "hang" if other in path else None
    plan = planner.plan(ROLLING.changed("nodeName", node), 2)
    assert (reasons(plan), plan.outcome, plan.safe) == (["Unchecked"], "Clear", False)
    assert plan.cut_short
    many = roll(planner, [other, node], seconds=1)
    assert (many.plans, many.safe, many.dangers) == ([], False, [])


def test_a_plan_with_a_ticket_goes_on_between_dry_runs(scene, node, start_planner, proxy):
    other, answered = scene.node(), threading.Event()
    previewer = Previewer(start_planner(proxy))

    def hold_up(method, path):
        if other in path:
            answered.wait(SECONDS)

    proxy.fault = hold_up
    itinerary = Itinerary(Spec(), {node: "", other: ""})
    dry_run = Change("editor", {"metadata": {"annotations": {names.PLAN_TICKET: "t"}}}, None)
    assert previewer.plan_roll(itinerary, dry_run).planning
    assert previewer.plan(Spec(node)).safe
    proxy.fault = lambda method, path: "500"  # so it can only be the first that ends
    answered.set()
    assert previewer.plan_roll(itinerary, dry_run).safe
