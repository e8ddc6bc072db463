"""The product goes on working while its own pods are moved, replaced or lost."""

from tests.real import traffic
from tests.real.cluster import NEXT, PATIENCE
from webhook.kube import paths


def test_the_leader_drains_its_own_node_and_no_request_fails(cluster, scene):
    node = scene.leaders_node()
    first_leader = cluster.leader()
    scene.deploy("web", 3, on=node, serves_on=traffic.SERVES_ON)
    service = scene.service("web")

    with (
        traffic.steadily(lambda: traffic.get(service), per_second=20) as requests,
        traffic.steadily(lambda: scene.plan(node), per_second=1) as admissions,
    ):
        status = scene.reaches(scene.drain(node, strategy="Surge"), "Succeeded")

    assert (status["pods"]["removed"], status["pods"]["remaining"]) == (4, 0)
    assert scene.every_pod_on(node) == []
    assert scene.marks(node)["Drained"] == "True"
    assert cluster.leader().name != first_leader.name
    assert (requests.failures, admissions.failures) == ([], [])
    assert requests.sent > 100


def test_an_upgrade_refuses_no_create_and_loses_no_drain(cluster, scene):
    node = scene.spare_node()
    before = {pod.uid for pod in cluster.product_pods()}

    def create():
        return scene.drain(node, podSelector="app=none")

    with traffic.steadily(create, per_second=1) as creates:
        cluster.install(NEXT)
        rollout = ["rollout", "status", "deployment/drainage", f"--timeout={PATIENCE}s"]
        cluster.kubectl(*rollout, "--namespace", cluster.namespace)
        scene.wait_for(
            "the old pods to go", lambda: before.isdisjoint(p.uid for p in cluster.product_pods())
        )

    assert creates.failures == []
    assert creates.sent > 5
    for drainage in creates.results:
        scene.reaches(drainage, "Succeeded")
    pods = scene.admin.items(paths.within(cluster.namespace, "pods"))
    containers = [each for pod in pods for each in pod["spec"]["containers"]]
    assert [each["image"] for each in containers] == [NEXT] * 4


def test_a_node_that_loses_power_under_its_leader_is_not_called_drained(cluster, scene):
    node = scene.leaders_node()
    first_leader = cluster.leader()
    pods = scene.deploy("web", 2, on=node, terminationGracePeriodSeconds=5)
    budget = scene.budget("web", maxUnavailable=0)
    drainage = scene.drain(node)
    scene.blocker(drainage, "DisruptionBudget")

    cluster.nodes[node].power_off()
    scene.delete(budget)
    status = scene.reaches(drainage, "Succeeded")

    left = {each["name"]: each["reason"] for each in status["leftBehind"]}
    assert left == {pod.name: "Unconfirmed" for pod in (*pods, first_leader)}
    assert scene.marks(node)["Drained"] == "False"
    assert {pod.uid for pod in scene.pods(on=node)} == {pod.uid for pod in pods}
    assert node not in {pod.node for pod in scene.ready("web", 2)}

    cluster.nodes[node].power_on()
    scene.wait_for("the kubelet to confirm that they are gone", lambda: not scene.pods(on=node))
    assert scene.is_cordoned(node)
