"""What the sidecar spends under many workloads, queued drains, arrivals and old ReplicaSets."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import profile, realistic, runs
from benchmarks.cases import add_unreplaced
from benchmarks.figures import row, table
from benchmarks.scale import settle
from tests.support import tools
from tests.support.servers import log_lines, restart
from webhook.kube import paths
from webhook.sandbox import objects
from webhook.sandbox.cluster import Sandbox
from webhook.sandbox.waiting import wait_for

QUEUED, ARRIVALS, OLD_REPLICA_SETS = 1000, 520, 200_000


def load(repeats):
    with Sandbox(etcd=tools.newer_etcd()) as sandbox:
        table("Work", "Result")
        many_workloads(sandbox)
        arrivals(sandbox)
        long_queue(sandbox, repeats)
        old_replica_sets(sandbox)


def many_workloads(sandbox):
    (sidecar,) = sandbox.sidecars
    process, peaks, done = (
        Path(f"/proc/{sandbox.processes.pid(sidecar.name)}"),
        [0, 0],
        threading.Event(),
    )

    def sample():
        while not done.wait(0.1):
            sockets = sum(each.is_socket() for each in (process / "fd").iterdir())
            peaks[:] = map(max, peaks, (len(list((process / "task").iterdir())), sockets))

    with runs.stage(sandbox) as scene, ThreadPoolExecutor() as pool:
        nodes = []
        for number in range(10):
            nodes.append(scene.node(labels={"group": f"g{number}"}))
            for each in range(60):
                template = scene.template(
                    f"app-{number}-{each}", nodeSelector={"group": f"g{number}"}
                )
                scene.create(objects.workload("Deployment", template, replicas=2))
        runs.await_ready(scene, 1200)
        for number in range(10):
            scene.node(labels={"group": f"g{number}"})
        pool.submit(sample)
        try:
            seconds = runs.product(scene, nodes, strategy="Rolling").seconds
        finally:
            done.set()
        throttled = sum(each["responseStatus"]["code"] == 429 for each in scene.requests())
    lost = len(log_lines(sidecar, message="stopped leading"))
    result = f"{peaks[0]} threads, {peaks[1]} sockets, {throttled} 429s, Lease lost {lost} times"
    row("10 Rolling drains of 60 workloads each", f"{result}, in {seconds:.0f} s")


def arrivals(sandbox):
    with runs.stage(sandbox) as scene:
        node = scene.node()
        scene.held(node)
        drainage = scene.drain(node)
        scene.blocker(drainage, "DisruptionBudget")
        states, started = scene.states(paths.DRAINAGES), time.time()
        for number in range(ARRIVALS):
            owner = {
                "apiVersion": "example.com/v1",
                "kind": "Job",
                "name": f"j{number}",
                "uid": "u",
            }
            metadata = {"ownerReferences": [{**owner, "controller": True}]}
            scene.pod(f"p{number}", node, metadata=metadata, wait=False)
        scene.status_when(drainage, "them all", lambda s: s["pods"]["total"] > ARRIVALS, 120)
        own = [each["status"] for each in states if each["metadata"]["name"] == drainage]
        largest = max(len(str(each["checkpoint"])) for each in own) / 1000
        result = f"{len(own) - 1} status writes in {time.time() - started:.0f} s"
        row(
            f"{ARRIVALS} pods arrive on a held node",
            f"{result}; checkpoint at most {largest:.0f} KB",
        )


def long_queue(sandbox, repeats):
    """Drains of 30 pods go one at a time, with none behind them and then with a long queue."""

    def cpu_of_each(queued):
        with runs.stage(sandbox) as scene, ThreadPoolExecutor(8) as pool:
            nodes = [scene.node() for _ in range(repeats + 4)]
            first, last = scene.node(), scene.node()
            budget, _ = scene.held(first), scene.held(last, "also-held")
            for node in nodes:
                add_unreplaced(scene, node, 30)
            runs.await_ready(scene, 30 * len(nodes) + 2)
            *_, timed, _ = (scene.drain(node) for node in (first, *nodes, last))
            behind = list(
                pool.map(lambda n: scene.drain(scene.node(f"{scene.name}-q{n}")), range(queued))
            )
            for each in behind[-8:]:
                scene.reaches(each, "Pending", 300)
            settle(sandbox)
            before = profile.cpu_seconds(sandbox, ["sidecar-0"])
            scene.delete(budget)
            scene.reaches(timed, "Succeeded", 300)
            cpu = profile.cpu_seconds(sandbox, ["sidecar-0"]) - before
            sandbox.sidecars[0].stop(gently=True)  # or it would run the queue
            scene.admin.call("DELETE", paths.DRAINAGES, timeout=120)
        restart(sandbox.sidecars, "--max-concurrent-drains=1")
        return cpu / len(nodes)

    restart(sandbox.sidecars, "--max-concurrent-drains=1")
    alone, ahead = cpu_of_each(0), cpu_of_each(QUEUED)
    result = f"{1000 * ahead:.0f} ms of CPU for a drain, {ahead / alone:.2f} times that with none"
    row(f"{QUEUED:,} Pending Drainages", result)


def old_replica_sets(sandbox):
    with runs.stage(sandbox) as scene:
        template = objects.template("old-000000")
        template["metadata"]["labels"]["pod-template-hash"] = "h"
        obj = objects.workload("ReplicaSet", template, replicas=0)
        obj["metadata"]["labels"] = template["metadata"]["labels"]
        objects.create_namespace(scene.admin, "old")
        stored = objects.create(scene.admin, obj, "old")
        # Nothing but the API server needs to know of them, and the controller is slow to learn.
        sandbox.processes.stop("kube-controller-manager")
        renamings = ({"old-000000": f"old-{n:06}"} for n in range(1, OLD_REPLICA_SETS))
        realistic.clone(sandbox, "replicasets/old/old-000000", stored, renamings)
        last = paths.named(
            paths.within("old", "replicasets", "apps/v1"), f"old-{OLD_REPLICA_SETS - 1}"
        )
        wait_for(
            "the API server's cache", lambda: scene.admin.get(last, {"resourceVersion": 0}), 600
        )
        sandbox.sidecars[0].stop(gently=True)
        drainage, started = scene.drain(scene.node()), time.time()
        restart(sandbox.sidecars)
        scene.reaches(drainage, "Succeeded", 120)
        result = f"{time.time() - started:.1f} s from the sidecar's start to the end of a drain"
        row(f"{OLD_REPLICA_SETS:,} old ReplicaSets", result)
