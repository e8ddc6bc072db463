"""Two claims, measured on real nodes: `make bench-real`. docs/performance.md has the method."""

import os
import time
from functools import partial
from statistics import median

import click

from benchmarks import runs
from benchmarks.figures import row, spread, table
from tests.real import traffic
from tests.real.cluster import PATIENCE, RealCluster
from tests.real.scene import RealScene
from webhook.kube import paths
from webhook.model.pod import Pod
from webhook.sandbox import objects

DEPLOYMENTS, REPLICAS = 10, 10
# Lets the scheduler, kubelets and kube-proxy finish with the set-up, for every tool alike.
QUIET_SECONDS = 2
PER_SECOND = 50


def settle(scene, node):
    """Until all the pods are Ready on this node, and no other is left."""
    watcher = runs.Watcher(scene, paths.within(scene.name, "pods"), Pod.parse)

    def is_settled():
        there = [pod.serving and pod.node == node for pod in watcher.informer.values()]
        return all(there) and len(there) == DEPLOYMENTS * REPLICAS

    watcher.until(is_settled)
    watcher.informer.stop()


def speed(cluster, repeats):
    """The same Deployments go back and forth between two nodes, to save filling one each time."""
    tools = {"kubectl drain": runs.kubectl, "Drainage": runs.product, "A bare loop": runs.bare_loop}
    seconds = {name: [] for name in tools}
    with RealScene(cluster) as scene:
        full, empty, products_node = scene.nodes
        scene.move_product(off=[full, empty])
        scene.cordon(products_node)
        scene.cordon(empty)
        time.sleep(QUIET_SECONDS)
        for number in range(DEPLOYMENTS):
            template = scene.template(f"app-{number}")
            scene.create(objects.workload("Deployment", template, replicas=REPLICAS))
        for name in [*tools] * repeats:
            settle(scene, full)
            scene.cordon(empty, False)
            scene.delete(paths.DRAINAGES)  # each is named after its node
            time.sleep(QUIET_SECONDS)
            seconds[name].append(tools[name](scene, [full]).seconds)
            full, empty = empty, full
    by_kubectl, by_product, by_loop = map(median, seconds.values())
    table("Work", *tools, "kubectl / Drainage", "Drainage / bare loop")
    row(
        f"One node, {DEPLOYMENTS * REPLICAS} pods",
        *map(spread, seconds.values()),
        f"{by_kubectl / by_product:.2f}",
        f"{by_product / by_loop:.2f}",
    )


def rollout(scene, nodes):
    """What the workload's owner does at each release, with the same pods to move."""
    for node in nodes:
        scene.cordon(node)
    kubectl = partial(scene.sandbox.kubectl, "--namespace", scene.name, "rollout")
    kubectl("restart", "deployment/web")
    kubectl("status", "deployment/web", f"--timeout={PATIENCE}s")


def requests_during(cluster, tool, serves_on):
    with RealScene(cluster) as scene:
        node = scene.spare_node()
        scene.deploy("web", 3, on=node, serves_on=serves_on)
        service = scene.service("web")
        time.sleep(QUIET_SECONDS)
        with traffic.steadily(lambda: traffic.get(service), PER_SECOND) as tally:
            tool(scene, [node])
            scene.wait_for("the node to be empty", lambda: not scene.pods(on=node))
            scene.ready("web", 3)
            time.sleep(QUIET_SECONDS)
        return tally


def failed_requests(cluster, repeats):
    tools = {
        "kubectl drain": runs.kubectl,
        "`Rolling`": partial(runs.product, strategy="Rolling"),
        "`Surge`": partial(runs.product, strategy="Surge"),
        "The Deployment's own rollout": rollout,
    }
    table("Failed requests, 3 replicas that", *tools)
    for case, serves_on in (("Exit at once on SIGTERM", 0), ("Serve on for 3 s", 3)):
        turns = [
            [requests_during(cluster, tool, serves_on) for tool in tools.values()]
            for _ in range(repeats)
        ]
        cells = [
            f"{sum(len(each.failures) for each in tallies)} of {sum(each.sent for each in tallies)}"
            for tallies in zip(*turns, strict=True)
        ]
        row(case, *cells)


PARTS = {"speed": speed, "requests": failed_requests}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--repeats", type=click.IntRange(1), default=1, show_default=True)
def main(parts, repeats):
    """Measure these parts, or both, and print Markdown tables."""
    with RealCluster() as cluster:
        version = cluster.admin.get("/version")["gitVersion"]
        print(f"Kubernetes {version}, three real nodes on {os.cpu_count()} cores; runs: {repeats}")
        for name, part in PARTS.items():
            if not parts or name in parts:
                part(cluster, repeats)


if __name__ == "__main__":
    main()
