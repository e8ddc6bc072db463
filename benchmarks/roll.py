"""A Maintenance over 30 nodes of 20 pods, beside a script of `kubectl drain`."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import runs
from benchmarks.cases import QUIET_SECONDS
from benchmarks.figures import ratio, row, spread, table
from tests.support.maintenances import Roll
from webhook.kube import paths
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import State
from webhook.model.meta import parse_time
from webhook.model.workload import Workload
from webhook.sandbox import objects

NODES, PODS_EACH, AT_ONCE, RETIRED = 30, 20, 3, 10
REPLICAS = 3


def roll(sandbox, repeats):
    ours, theirs, gaps = [], [], []
    for _ in range(repeats):
        with runs.stage(sandbox) as scene:
            seconds, waits = maintenance(scene, pool(scene))
            ours.append(seconds)
            gaps += waits
        with runs.stage(sandbox) as scene:
            theirs.append(script(scene, pool(scene)))
    table(f"{NODES} nodes of {PODS_EACH} pods, {AT_ONCE} at a time", "Result")
    row("A Maintenance", spread(ours))
    row("The script", spread(theirs))
    row("The script / a Maintenance", ratio(theirs, ours))
    row(
        "A place comes free, until the next node is cordoned",
        spread([1000 * g for g in gaps], "ms", 0),
    )
    with runs.stage(sandbox) as scene:
        nodes = pool(scene)[:RETIRED]
        pods = sum(pod.node in nodes for pod in scene.pods())
        Roll(scene, nodeNames=nodes, maxUnavailable=AT_ONCE, then="StayCordoned").reaches(
            "Succeeded", 600
        )
        row(f"Retiring {RETIRED} of them", f"{len(scene.evictions(201))} evictions for {pods} pods")


def pool(scene):
    nodes = [scene.node() for _ in range(NODES)]
    # With requests, the scheduler spreads them evenly.
    container = {"name": "app", "image": "app", "resources": {"requests": {"cpu": "2"}}}
    for number in range(NODES * PODS_EACH // REPLICAS):
        template = scene.template(f"app-{number}", containers=[container])
        scene.create(objects.workload("Deployment", template, replicas=REPLICAS))
    runs.await_ready(scene, NODES * PODS_EACH)
    time.sleep(QUIET_SECONDS)
    return nodes


def maintenance(scene, nodes):
    """The work on a node takes no time. Also returns how long each free place stood empty."""
    watcher = runs.Watcher(scene, paths.MAINTENANCES, Maintenance.parse)
    started, released, freed = time.time(), set(), {}
    made = Roll(scene, nodeNames=nodes, maxUnavailable=AT_ONCE)

    def work():
        if (now := watcher.informer.get(made.name)) is None:
            return False
        for each in now.status.in_state(State.DONE):
            freed.setdefault(each.name, time.time())
        for each in now.status.in_state(State.DRAINED):
            if each.name not in released:
                released.add(each.name)
                scene.cordon(each.name, False)
        return now.status.phase.ended

    watcher.until(work)
    seconds = time.time() - started
    made.reaches("Succeeded")
    cordons = {}
    for each in scene.requests():
        ref = each.get("objectRef", {})
        if each["verb"] == "patch" and ref["resource"] == "nodes":
            cordons.setdefault(ref["name"], parse_time(each["stageTimestamp"]))
    later = sorted(cordons.values())[AT_ONCE:]
    return seconds, [at - free for free, at in zip(sorted(freed.values()), later, strict=False)]


def script(scene, nodes):
    """As `xargs -P`: drain, wait for the workloads that were on the node, and uncordon."""
    path = paths.within(scene.name, "deployments", "apps/v1")
    changed = threading.Condition()
    watcher = runs.Watcher(scene, path, Workload.parse)

    def notify(*_):
        with changed:
            changed.notify_all()

    watcher.informer.subscribe(notify)

    def one(node):
        pods = scene.admin.items(paths.PODS, {"fieldSelector": f"spec.nodeName={node}"})
        keys = {f"{scene.name}/{pod['metadata']['labels']['app']}" for pod in pods}
        scene.sandbox.kubectl("drain", node)
        with changed:
            changed.wait_for(
                lambda: all(watcher.informer.get(k).ready_replicas >= REPLICAS for k in keys)
            )
        scene.sandbox.kubectl("uncordon", node)

    started = time.time()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(one, nodes))
    return time.time() - started
