"""A Maintenance on nodes that really restart."""

from tests.real import traffic
from tests.real.cluster import PATIENCE
from tests.support.maintenances import Roll


def test_a_maintenance_reboots_all_three_nodes_in_turn_and_no_request_fails(cluster, scene):
    scene.deploy("web", 3, serves_on=traffic.SERVES_ON)
    service = scene.service("web")
    boot_ids = {node: scene.boot_id(node) for node in scene.nodes}

    def wait_until_drained(node):
        def is_drained(status):
            assert status.get("phase") in (None, "Running"), status
            return roll.states(status).get(node) == "Drained"

        roll.when(f"{node} to be Drained", is_drained, PATIENCE)

    with traffic.steadily(lambda: traffic.get(service), per_second=20) as requests:
        roll = Roll(scene, nodeNames=scene.nodes, then="AwaitReboot", drain={"strategy": "Surge"})
        for node in list(roll.states(roll.when("the order", roll.states, PATIENCE))):
            wait_until_drained(node)
            assert scene.every_pod_on(node) == []
            assert list(filter(scene.is_cordoned, scene.nodes)) == [node]
            cluster.nodes[node].power_off()
            cluster.nodes[node].power_on()
        status = roll.reaches("Succeeded", PATIENCE)

    assert roll.states(status) == dict.fromkeys(scene.nodes, "Done")
    assert [each["status"]["phase"] for each in roll.drainages()] == ["Succeeded"] * 3
    for node in scene.nodes:
        assert scene.boot_id(node) != boot_ids[node]
        assert (cluster.is_ready(node), scene.is_cordoned(node)) == (True, False)
    assert requests.failures == []
    assert requests.sent > 100
