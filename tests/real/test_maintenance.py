"""A Maintenance with default settings, on nodes that really restart."""

import pytest

from tests.real import traffic
from tests.real.cluster import PATIENCE
from tests.real.etcd import Etcd
from tests.support.maintenances import Roll


def reboot_all(scene):
    """Cuts the power of each node as soon as it is called drained, whatever else is out."""
    roll, waiting = Roll(scene, nodeNames=scene.nodes, then="AwaitReboot"), set(scene.nodes)
    boot_ids = {node: scene.boot_id(node) for node in scene.nodes}

    def drained(status):
        assert status.get("phase") in (None, "Running"), status
        return [node for node in waiting if roll.states(status).get(node) == "Drained"]

    while waiting:
        for node in drained(roll.when("a drained node", drained, PATIENCE)):
            assert set(scene.every_pod_on(node)) <= {f"etcd-{node}"}
            assert list(filter(scene.is_cordoned, scene.nodes)) == [node]
            scene.sandbox.nodes[node].reboot()
            waiting.remove(node)
    assert roll.states(roll.reaches("Succeeded", PATIENCE)) == dict.fromkeys(scene.nodes, "Done")
    for node in scene.nodes:
        assert scene.boot_id(node) != boot_ids[node]
        assert (scene.sandbox.is_ready(node), scene.is_cordoned(node)) == (True, False)


@pytest.mark.timeout(1200)
def test_an_etcd_of_slow_static_pods_keeps_its_quorum_and_no_request_fails(scene):
    etcd = Etcd(scene).as_static_pods(start_seconds=40)
    scene.deploy("web", 3, serves_on=traffic.SERVES_ON)
    service = scene.service("web")
    with etcd.written_to(), traffic.steadily(lambda: traffic.get(service), 20) as requests:
        reboot_all(scene)
    assert requests.failures == []
    assert requests.sent > 100


@pytest.mark.timeout(1200)
def test_an_etcd_on_local_disks_keeps_its_quorum_with_no_budget(scene):
    with Etcd(scene).as_stateful_set(start_seconds=15).written_to():
        reboot_all(scene)
