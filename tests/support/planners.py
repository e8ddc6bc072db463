"""A planner in the test's own process, with the product's rights."""

from tests.support.scene import until
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.planner import Planner


def start(sandbox, defer, through=None):
    """Also returns its caches."""
    path = sandbox.plane.kubeconfig("planner", sandbox.token, through and through.url)
    client = Client.from_kubeconfig("planner", str(path))
    cluster = Cluster(client).start()
    defer(cluster.stop)
    for informer in (*cluster.informers, cluster.quotas):
        assert informer.synced.wait(60)
    return Planner(client, cluster), cluster


def await_caches(scene, cluster):
    """Until the controllers have counted the scene's pods, and the caches have seen them do so."""
    path = paths.within(scene.name, "poddisruptionbudgets", "policy/v1")

    def has_caught_up():
        pods = scene.pods()
        around = cluster.surroundings(pods, with_claims=False)
        budgets = {each for covering in around.budgets.values() for each in covering}
        counted = {p.workload for p in pods if p.workload.kind in ("Deployment", "StatefulSet")}
        return (
            all(cluster.nodes.get(name) for name in scene.nodes)
            and counted <= around.workloads.keys()
            and len(budgets) == len(scene.admin.items(path))
            and all(
                b.healthy == sum(p.serving and b.covers(p.labels) for p in pods) for b in budgets
            )
            and all(
                each.ready_replicas == sum(p.serving and p.workload == name for p in pods)
                for name, each in around.workloads.items()
            )
        )

    until("the caches", has_caught_up, 60)
