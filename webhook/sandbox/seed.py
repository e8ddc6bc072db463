"""A small cluster to try things on."""

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.model.pod import Pod
from webhook.sandbox import objects
from webhook.sandbox.waiting import wait_for

NAMESPACE = "shop"
# Named as CCE names its nodes. They are names only.
FIRST, SECOND, THIRD = "192.168.1.67", "192.168.1.68", "192.168.1.69"


def seed(admin: Client) -> None:
    """The first node drains with `force`. The second holds a budget that can never open."""
    objects.create_namespace(admin, NAMESPACE)
    template, workload = objects.template, objects.workload
    scratch = [{"name": "scratch", "emptyDir": {}}]
    stages = [
        (FIRST, 6, [
            workload("DaemonSet", template("log-agent")),
            workload("Deployment", template("web"), replicas=3),
            objects.budget("web", "web", maxUnavailable=1),
            workload("Deployment", template("cache", volumes=scratch), replicas=1),
            objects.pod("debug", template("debug")),
        ]),
        (SECOND, 10, [
            workload("StatefulSet", template("db", affinity=_prefer(SECOND)), replicas=1),
            objects.budget("db", "db", minAvailable=1),
            workload("Deployment", template("api", affinity=_prefer(SECOND)), replicas=2),
        ]),
        (THIRD, 11, []),
    ]  # fmt: skip
    for node, pods_so_far, contents in stages:
        objects.create(admin, objects.node(node))
        for obj in contents:
            objects.create(admin, obj, NAMESPACE)
        _wait_for_pods(admin, pods_so_far)


def _prefer(node: str) -> object:
    match = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    preferred = [{"weight": 100, "preference": {"matchExpressions": [match]}}]
    return {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}


def _wait_for_pods(admin: Client, number: int) -> None:
    path = paths.within(NAMESPACE, "pods")
    wait_for("the pods", lambda: sum(Pod.parse(pod).ready for pod in admin.items(path)) == number)
