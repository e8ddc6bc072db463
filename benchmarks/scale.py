"""A large node, and then ever larger clusters of realistic objects, on a sandbox of its own."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

from benchmarks import profile, realistic, runs
from benchmarks.cases import fill, take_turns
from benchmarks.figures import peak_mib, ratio, row, spread, table
from tests.support import tools
from tests.support.servers import leader, restart
from webhook.kube import paths
from webhook.model import names
from webhook.sandbox import objects
from webhook.sandbox.cluster import Sandbox
from webhook.sandbox.waiting import wait_for

NODES, PODS, WORKLOADS, DRAINAGES, NAMESPACES = 5000, 20_000, 2000, 5000, 100
FIRST_NODES = 1000
CREATES = 200
QUIET_CORES = 0.4


def full_node(scene, pods=110):
    return fill(scene, 1, pods, containers=[realistic.CONTAINER])


def scale(repeats):
    with Sandbox(surge=True, etcd=tools.newer_etcd()) as sandbox:
        table("Work", "Drainage", "A bare loop", "Ratio", "Peak RSS: sidecar, webhook")
        compare(sandbox, "110 pods, empty cluster", full_node, repeats)
        compare(sandbox, "1,100 pods, empty cluster", lambda scene: full_node(scene, 1100), 1)
        far = Far(sandbox)
        far.add_nodes(1, FIRST_NODES)
        far.add_workloads()
        compare(sandbox, "110 pods, middling cluster", full_node, repeats)
        far.add_nodes(FIRST_NODES, NODES)
        far.add_drainages()
        far.add_pods()
        compare(sandbox, "110 pods, large cluster", full_node, repeats)
        table("In the large cluster", "Result")
        creates(sandbox)


def compare(sandbox, title, build, repeats):
    restart([*sandbox.webhooks, *sandbox.sidecars])  # so that the peak includes their first lists
    sandbox.wait_for_admission()
    leader(sandbox)
    settle(sandbox)
    done = take_turns(sandbox, build, (runs.product, runs.bare_loop), repeats)
    ours, bare = ([run.seconds for run in each] for each in done)
    peaks = ", ".join(f"{peak_mib(sandbox, s):.0f}" for s in (*sandbox.sidecars, *sandbox.webhooks))
    row(title, spread(ours, digits=2), spread(bare, digits=2), ratio(ours, bare), f"{peaks} MiB")


def settle(sandbox):
    wait_for("the set-up's backlog", lambda: profile.busy_cores(sandbox) < QUIET_CORES, 900)


def creates(sandbox):
    with runs.stage(sandbox) as scene:
        (node,) = full_node(scene)
        started = time.time()
        scene.admin.get(paths.PODS, {"fieldSelector": f"spec.nodeName={node}"})
        row("One up-to-date list of a node's pods", f"{time.time() - started:.2f} s")
        scene.held(node)
        scene.blocker(scene.drain(node, podSelector="app=held"), "DisruptionBudget")
        samples = []
        for _ in range(CREATES):  # each is planned in full, and then queues behind the held one
            started = time.perf_counter()
            scene.drain(node)
            samples.append(1000 * (time.perf_counter() - started))
        p99 = quantiles(samples, n=100)[98]
        row(
            "A create with its plan of 111 pods",
            f"median {median(samples):.0f} ms, p99 {p99:.0f} ms",
        )


class Far:
    """The rest of a cluster, which no drain touches: one of each through the API, then copies."""

    def __init__(self, sandbox):
        self._sandbox, self._admin = sandbox, sandbox.admin
        with ThreadPoolExecutor(8) as pool:
            namespaces = (f"ns-{n:03}" for n in range(NAMESPACES))
            list(pool.map(lambda name: objects.create_namespace(self._admin, name), namespaces))
        self._node = objects.create(self._admin, realistic.node("far-00000"))

    def add_nodes(self, first, last):
        renamings = ({"far-00000": f"far-{n:05}"} for n in range(first, last))
        realistic.clone(self._sandbox, "minions/far-00000", self._node, renamings)

    def add_workloads(self):
        template = objects.template("app-00000", containers=[realistic.CONTAINER])
        # Paused, so that each copy does not set its controller to work.
        deployment = objects.workload("Deployment", template, replicas=0, paused=True)
        for plural, obj in (
            ("deployments", deployment),
            ("poddisruptionbudgets", realistic.budget("app-00000")),
        ):
            stored = objects.create(self._admin, obj, "ns-000")
            path = paths.named(paths.within("ns-000", plural, obj["apiVersion"]), "app-00000")
            wait_for(
                "its status", lambda p=path: self._admin.get(p)["status"].get("observedGeneration")
            )
            renamings = (
                {"app-00000": f"app-{n:05}", "ns-000": f"ns-{n % NAMESPACES:03}"}
                for n in range(1, WORKLOADS)
            )
            realistic.clone(self._sandbox, f"{plural}/ns-000/app-00000", stored, renamings)

    def add_pods(self):
        template = objects.template("far", containers=[realistic.CONTAINER], nodeName="far-00000")
        stored = objects.create(self._admin, objects.pod("pod-00000", template), "ns-000")
        path = paths.named(paths.within("ns-000", "pods"), "pod-00000")
        wait_for("it to run", lambda: self._admin.get(path)["status"]["phase"] == "Running")
        renamings = (
            {
                "pod-00000": f"pod-{n:05}",
                "far-00000": f"far-{n % NODES:05}",
                "ns-000": f"ns-{n % NAMESPACES:03}",
            }
            for n in range(1, PODS)
        )
        realistic.clone(self._sandbox, "pods/ns-000/pod-00000", stored, renamings)

    def add_drainages(self):
        metadata = {"name": "far-00000", "annotations": {names.CANCEL: "true"}}
        obj = {"apiVersion": names.API_VERSION, "kind": "Drainage", "metadata": metadata}
        stored = objects.create(self._admin, {**obj, "spec": {"nodeName": "far-00000"}})
        path = paths.named(paths.DRAINAGES, "far-00000")
        wait_for("its end", lambda: self._admin.get(path).get("status"))
        renamings = ({"far-00000": f"far-{n:05}"} for n in range(1, DRAINAGES))
        realistic.clone(self._sandbox, f"{names.GROUP}/drainages/far-00000", stored, renamings)
