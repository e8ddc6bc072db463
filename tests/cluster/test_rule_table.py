import pytest

from tests.support.scene import EMPTY_DIR, until
from webhook.sandbox.kubelets import STOP_SECONDS


def add(scene, node, kind):
    """Puts one pod of the kind on the node, and returns it."""
    if kind == "DaemonSet":
        return scene.deploy("subject", kind="DaemonSet")[0]
    if kind == "emptyDir":
        return scene.deploy("subject", volumes=EMPTY_DIR)[0]
    if kind == "OpenKruise DaemonSet":
        scene.pod("subject", node, owner=("apps.kruise.io/v1alpha1", "DaemonSet"))
    else:
        mirror = {"kubernetes.io/config.mirror": "hash"} if kind == "static" else None
        scene.pod("subject", node, annotations=mirror)
    if kind in ("Succeeded", "Failed"):
        scene.set_phase("subject", kind)
    return scene.get_pod("subject")


@pytest.mark.parametrize(
    ("kind", "spec", "fate"),
    [
        ("Succeeded", {"force": True}, "deleted"),
        ("Succeeded", {}, "deleted"),
        ("Failed", {}, "deleted"),
        ("bare", {"force": True}, "deleted"),
        ("bare", {}, "spec.force"),
        ("bare", {"ignoreDaemonSets": True, "deleteEmptyDirData": True}, "spec.force"),
        ("bare", {"podSelector": "app!=subject"}, "ignored"),
        ("DaemonSet", {"force": True}, "ignored"),
        ("DaemonSet", {}, "spec.ignoreDaemonSets"),
        ("DaemonSet", {"ignoreDaemonSets": True}, "ignored"),
        ("OpenKruise DaemonSet", {}, "spec.ignoreDaemonSets"),
        ("OpenKruise DaemonSet", {"force": True}, "ignored"),
        ("emptyDir", {"force": True}, "evicted"),
        ("emptyDir", {}, "spec.deleteEmptyDirData"),
        ("emptyDir", {"deleteEmptyDirData": True}, "evicted"),
        ("static", {"force": True}, "ignored"),
        ("static", {}, "ignored"),
    ],
)
def test_each_kind_of_pod_meets_its_fate(scene, node, kind, spec, fate):
    (plain,) = scene.deploy("plain")
    subject = add(scene, node, kind)
    spare = scene.node()
    drainage = scene.drain(node, **spec)

    if fate.startswith("spec."):
        message = scene.fails(drainage, "Abandoned")
        assert subject.key in message
        assert f"set {fate.removeprefix('spec.')} " in message
        assert {pod.uid for pod in scene.pods(on=node)} == {plain.uid, subject.uid}
        assert (scene.evictions(), scene.is_cordoned(node), scene.marks(node)) == ([], False, {})
        return
    ignored = int(fate == "ignored")
    counts = scene.reaches(drainage, "Succeeded")["pods"]
    assert counts == {"total": 2, "removed": 2 - ignored, "remaining": 0, "ignored": ignored}
    assert [pod.uid for pod in scene.pods(on=node)] == [subject.uid] * ignored
    if fate == "evicted":
        assert scene.ready("subject", 1)[0].node == spare
    if fate == "deleted":
        assert scene.pods(app="subject") == []


def test_a_terminating_pod_is_waited_for_and_not_evicted(scene, node):
    scene.pod("slow", node, annotations={STOP_SECONDS: "30"})
    scene.delete(scene.path("pods", "slow"))
    drainage = scene.drain(node)
    scene.status_when(drainage, "the wait", lambda s: "slow to stop" in s.get("message", ""))
    scene.delete(scene.path("pods", "slow"), gracePeriodSeconds=0)
    assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 1
    assert scene.evictions() == []


def test_grace_period_seconds_overrides_the_pods_own(scene, node):
    scene.pod("slow", node, annotations={STOP_SECONDS: "600"})
    scene.drain(node, force=True, gracePeriodSeconds=77)
    metadata = lambda: scene.admin.get(scene.path("pods", "slow"))["metadata"]  # noqa: E731
    assert until("the eviction", lambda: metadata().get("deletionGracePeriodSeconds")) == 77
