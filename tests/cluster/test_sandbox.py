"""The sandbox plays what real nodes do."""

from tests.support.scene import until
from webhook.model.node import CORDON_TAINT
from webhook.sandbox import objects
from webhook.sandbox.kubelets import RESTART_SECONDS, STALE_SECONDS


def test_a_cordon_brings_its_taint_and_leaves_the_others(scene):
    node = scene.node(taints=[{"key": "gpu", "effect": "NoSchedule"}])
    for cordoned, keys in ((True, ["gpu", CORDON_TAINT.key]), (False, ["gpu"])):
        scene.cordon(node, cordoned)
        assert [each["key"] for each in scene.get_node(node)["spec"]["taints"]] == keys


def test_a_reboot_restarts_pods_whose_old_status_stands_at_first(scene, node):
    held = {STALE_SECONDS: "inf", RESTART_SECONDS: "inf"}
    static = scene.create(objects.static_pod("etcd", scene.get_node(node), held))["metadata"][
        "name"
    ]
    [daemon] = scene.deploy("network", kind="DaemonSet")
    scene.ready("etcd", 1)

    def seen(pod):
        [container] = scene.admin.get(scene.path("pods", pod))["status"]["containerStatuses"]
        return scene.get_pod(pod).ready, container["state"]["running"]["startedAt"]

    before = {pod: seen(pod) for pod in (static, daemon.name)}
    objects.shut_down(scene.admin, node)
    objects.boot(scene.admin, node)
    until("the DaemonSet's pod to be back", lambda: seen(daemon.name) > before[daemon.name])
    assert seen(static) == before[static]

    scene.annotate_pod(static, STALE_SECONDS, "0")
    until("the static pod to restart", lambda: seen(static)[1] > before[static][1])
    assert not seen(static)[0]
    scene.annotate_pod(static, RESTART_SECONDS, None)
    scene.ready("etcd", 1)
