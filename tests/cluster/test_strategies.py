"""Rolling and Surge, judged by a watch on the Ready replicas."""

import pytest

from tests.support.scene import refusal, until
from tests.support.servers import ROOT
from webhook.kube import paths
from webhook.kube.client import STRATEGIC
from webhook.model import names
from webhook.sandbox.kubelets import NEVER_READY, START_SECONDS

SLOW = {START_SECONDS: "0.3"}


def released(scene, node, **spec):
    """A Surge drain that has released its one pod, whose replacement has nowhere to go."""
    (pod,) = scene.deploy("web")
    drainage = scene.drain(node, strategy="Surge", **spec)
    scene.blocker(drainage, "ReplacementNotReady", "cannot be placed: ")
    assert scene.get_pod(pod.name).release
    return drainage, pod


def is_home(scene, pod):
    now = scene.get_pod(pod.name)
    annotations = scene.admin.get(scene.path("pods", pod.name))["metadata"].get("annotations")
    return (now.adopted, now.owner, now.labels, annotations) == (True, pod.owner, pod.labels, None)


@pytest.mark.parametrize(
    ("replicas", "budget", "strategy", "fewest"),
    [
        (3, None, "Parallel", 0),
        (3, None, "Rolling", 2),
        (3, None, "Surge", 3),
        (1, None, "Surge", 1),
        (1, {"minAvailable": 1}, "Surge", 1),
        (2, {"maxUnavailable": 0}, "Surge", 2),
    ],
)
def test_the_fewest_ready_replicas(scene, node, replicas, budget, strategy, fewest):
    scene.deploy("web", replicas, annotations=SLOW)
    if budget:
        scene.budget("web", **budget)
    scene.node()
    ready = scene.ready_counts("web")
    scene.reaches(scene.drain(node, strategy=strategy), "Succeeded")
    assert all(pod.adopted for pod in scene.ready("web", replicas))
    assert min(ready) == fewest
    assert max(ready) == replicas + (strategy == "Surge")
    assert (
        scene.admin.get(scene.path("deployments", "web", "apps/v1"))["metadata"]["generation"] == 1
    )


@pytest.mark.parametrize(("kind", "strategy", "fewest"), [
    ("Deployment", "Rolling", 3), ("StatefulSet", "Rolling", 3), ("Deployment", "Surge", 4)
])  # fmt: skip
def test_drains_that_run_together_take_turns(scene, node, kind, strategy, fewest):
    nodes = [node, scene.node()]
    assert {pod.node for pod in scene.deploy("web", 4, kind=kind, annotations=SLOW)} == set(nodes)
    scene.node()
    for each in nodes:
        scene.cordon(each)
    ready = scene.ready_counts("web")
    for drainage in [scene.drain(each, strategy=strategy) for each in nodes]:
        scene.reaches(drainage, "Succeeded")
    assert min(ready) == fewest


def test_a_replacement_that_never_turns_ready_holds_its_workload_alone(scene, node):
    sick = {"spec": {"template": {"metadata": {"annotations": {NEVER_READY: "true"}}}}}
    scene.deploy("web", 2, kind="ReplicaSet")
    scene.admin.patch(scene.path("replicasets", "web", "apps/v1"), sick)
    scene.deploy("other", 2)
    scene.node()
    drainage = scene.drain(node, strategy="Rolling")
    assert scene.blocker(drainage, "ReplacementNotReady", "CrashLoopBackOff")["name"].startswith(
        "web"
    )
    scene.status_when(drainage, "the rest to go", lambda status: status["pods"]["remaining"] == 1)

    scene.admin.patch(scene.path("replicasets", "web", "apps/v1"), {"spec": {"replicas": 1}})
    scene.reaches(drainage, "Succeeded")


def test_pods_that_are_not_ready_go_first_and_without_a_wait(scene, node):
    *sick, well = scene.deploy("web", 3)
    for pod in sick:
        scene.annotate_pod(pod.name, NEVER_READY, "true")
    scene.ready("web", 1)
    drainage = scene.drain(node, strategy="Rolling")
    assert scene.blocker(drainage, "ReplacementNotReady")["name"] == well.name
    until("the sick to go", lambda: set(scene.evictions(201)) == {pod.name for pod in sick})


def test_jobs_and_unknown_controllers_do_not_hang_the_drain(scene, node):
    template = scene.template("job", restartPolicy="Never")
    spec = {"parallelism": 2, "template": template}
    scene.create(
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}, "spec": spec}
    )
    scene.ready("job", 2)
    for name in ("one", "two"):
        scene.pod(name, node, ("example.com/v1", "Fleet"))
    assert scene.reaches(scene.drain(node, strategy="Surge"), "Succeeded")["pods"]["removed"] == 4


@pytest.mark.parametrize(
    "why", ["Recreate", "maxSurge: 0", "ReadWriteOnce", "pod-template-hash", None]
)
def test_two_copies_never_run_where_the_owner_has_said_not_to(scene, node, why):
    strategy = {
        "Recreate": {"type": "Recreate"},
        "maxSurge: 0": {"rollingUpdate": {"maxSurge": "0%", "maxUnavailable": 1}},
    }.get(why, {})
    claim = scene.volume("ReadWriteOnce" if why == "ReadWriteOnce" else "ReadWriteMany")
    (pod,) = scene.deploy("web", spec={"strategy": strategy}, volumes=[claim])
    if why == "pod-template-hash":
        scene.budget("web", maxUnavailable=1, selector={"matchLabels": dict(pod.labels)})
    scene.node()
    said = [
        f["message"]
        for f in scene.plan(node, strategy="Surge")["findings"]
        if f["reason"] == "NoSurge"
    ]
    assert [why in message for message in said] == ([True] if why else [])
    ready = scene.ready_counts("web")
    scene.reaches(scene.drain(node, strategy="Surge"), "Succeeded")
    assert max(ready) == (1 if why else 2)


@pytest.mark.parametrize("how", ["cancel", "timeout", "uncordon", "delete", "delete while down"])
def test_a_released_pod_is_given_back_when_the_drain_stops(sandbox, scene, node, how):
    drainage, pod = released(scene, node, timeout=2 if how == "timeout" else 0)
    if how == "delete while down":
        sandbox.sidecars[0].stop(gently=True)
    if how == "cancel":
        scene.cancel(drainage)
    elif how == "uncordon":
        taint = {"key": "closed", "effect": "NoSchedule"}  # keeps the replacement off
        scene.admin.patch(
            paths.named(paths.NODES, node), {"spec": {"unschedulable": None, "taints": [taint]}}
        )
    elif how != "timeout":
        scene.delete(paths.named(paths.DRAINAGES, drainage))
    if how == "delete while down":
        sandbox.sidecars[0].start()
    until("the pod to be home", lambda: is_home(scene, pod))
    until("the spare copy to go", lambda: [each.uid for each in scene.pods()] == [pod.uid])


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_released_pod_is_evicted_when_its_deployment_is_deleted(sandbox, scene, node, cancelled):
    drainage, pod = released(scene, node)
    sandbox.sidecars[0].stop(gently=True)
    scene.delete(scene.path("deployments", "web", "apps/v1"))
    until("the rest to be collected", lambda: len(scene.pods()) == 1)
    if cancelled:
        scene.cancel(drainage)
    sandbox.sidecars[0].start()
    scene.reaches(drainage, "Cancelled" if cancelled else "Succeeded")
    until("no orphan", lambda: scene.pods() == [])
    assert scene.evictions(201) == [pod.name]


def test_a_released_pod_is_evicted_when_its_deployment_has_rolled(scene, node):
    drainage, _ = released(scene, node)
    ready = scene.ready_counts("web")
    image = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "app:2"}]}}}}
    scene.admin.patch(scene.path("deployments", "web", "apps/v1"), image, STRATEGIC)
    scene.node()
    scene.reaches(drainage, "Succeeded")
    assert min(ready) == 1
    assert all(pod.adopted for pod in scene.pods())


@pytest.mark.parametrize(
    "patch",
    [
        {"spec": {"containers": [{"name": "app", "image": "other"}]}},
        {"spec": {"activeDeadlineSeconds": 1}},
        {"metadata": {"labels": {"app": "other"}}},
        {"metadata": {"labels": {"app": None}}},
        {"metadata": {"labels": {"new": "label"}}},
        {"metadata": {"annotations": {"new": "annotation"}}},
        {"metadata": {"finalizers": ["example.com/hold"]}},
        {
            "metadata": {
                "ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "x", "uid": "x"}]
            }
        },
    ],
)
def test_the_policy_confines_the_right_to_patch_pods(scene, node, patch):
    path, client = scene.path("pods", scene.pod("pod", node)), scene.client("product")
    assert "Drainage may" in refusal(client.patch, path, patch, STRATEGIC).message
    client.patch(path, {"metadata": {"labels": {names.TEMPLATE_HASH: "abc"}}})
    scene.admin.patch(path, patch, STRATEGIC)


def test_a_second_surge_says_that_it_waits_for_the_first(scene, node):
    (first,), other = scene.deploy("web"), scene.node()
    scene.budget("web", minAvailable=4)
    scene.cordon(node)
    scene.admin.patch(scene.path("deployments", "web", "apps/v1"), {"spec": {"replicas": 2}})
    scene.ready("web", 2)
    scene.cordon(other)
    scene.node()
    held = scene.drain(node, strategy="Surge")
    assert scene.blocker(held, "DisruptionBudget", "needs 4 healthy pods of 3")["stuck"]
    waiting = scene.drain(other, strategy="Surge")
    scene.blocker(waiting, "ReplacementNotReady", f"{first.name} has yet to leave node {node}")


def test_surge_is_refused_until_the_overlay_is_applied(sandbox, scene, node):
    overlay = ROOT / "manifests/surge"
    sandbox.kubectl("delete", "-k", overlay)
    try:
        assert "manifests/surge" in refusal(scene.drain, node, strategy="Surge").message
        scene.deploy("web", 2)
        spare = scene.node()
        scene.reaches(scene.drain(node, strategy="Rolling"), "Succeeded")
    finally:
        applied = sandbox.kubectl("apply", "-k", overlay).stdout
    assert applied.index("policybinding") < applied.index("clusterrole")
    until("the grant", lambda: scene.plan(spare, strategy="Surge"))
