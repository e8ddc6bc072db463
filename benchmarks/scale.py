"""A large node, and then a large cluster. It runs last, since it leaves the sandbox full."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

from benchmarks import profile, runs
from benchmarks.cases import fill, one_node, take_turns
from benchmarks.figures import peak_mib, row, spread, table
from tests.support.servers import restart
from webhook.kube import paths
from webhook.model import names
from webhook.sandbox import objects
from webhook.sandbox.waiting import wait_for

NODES, PODS, BUDGETS, DRAINAGES, NAMESPACES = 5000, 20_000, 1000, 5000, 100
CREATES = 300
QUIET_CORES = 0.4


def scale(sandbox, repeats):
    def compare(title, build, bases=None):
        done = take_turns(sandbox, build, (runs.product, runs.bare_loop), repeats)
        results = [[run.seconds for run in each] for each in done]
        cells = [spread(each, digits=2) for each in results]
        if bases:
            ratios = [
                median(each) / median(base) for each, base in zip(results, bases, strict=True)
            ]
            cells = [
                f"{cell}, {ratio:.2f} times" for cell, ratio in zip(cells, ratios, strict=True)
            ]
        row(title, *cells)
        return results

    table("Work", "Drainage", "A bare loop")
    small = compare("110 pods, empty cluster", one_node)
    empty = profile.medians(sandbox, one_node, repeats)
    compare("1,100 pods, empty cluster", lambda scene: fill(scene, 1, 1100), small)
    populate(sandbox)
    restart([*sandbox.webhooks, *sandbox.sidecars])  # so that the peak includes their first lists
    sandbox.wait_for_admission()
    wait_for("the set-up's backlog", lambda: profile.busy_cores(sandbox) < QUIET_CORES, 600)
    compare("110 pods, large cluster", one_node, small)
    large = profile.medians(sandbox, one_node, repeats)
    profile.report({"110 pods, empty cluster": empty, "110 pods, large cluster": large})

    table("In the large cluster", "Result")
    with runs.stage(sandbox) as scene:
        (node,) = one_node(scene)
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
    for server in (*sandbox.sidecars, *sandbox.webhooks):
        row(f"Peak RSS of {server.name[:-2]}", f"{peak_mib(sandbox, server):.0f} MiB")


def populate(sandbox):
    admin = sandbox.admin

    def node(n):
        objects.create(admin, objects.node(f"far-{n}", {"zone": f"z{n % 3}"}))

    def pod(n):
        template = objects.template(f"app-{n % BUDGETS}", nodeName=f"far-{n % NODES}")
        objects.create(admin, objects.pod(f"pod-{n}", template), f"far-{n % NAMESPACES}")

    def budget(n):
        objects.create(
            admin, objects.budget(f"app-{n}", f"app-{n}", minAvailable=1), f"far-{n % NAMESPACES}"
        )

    def ended(n):
        metadata = {"name": f"far-{n}", "annotations": {names.CANCEL: "true"}}
        obj = {"apiVersion": names.API_VERSION, "kind": "Drainage", "metadata": metadata}
        objects.create(admin, {**obj, "spec": {"nodeName": f"far-{n % NODES}"}})

    with ThreadPoolExecutor(8) as pool:
        for make, number in (
            (lambda n: objects.create_namespace(admin, f"far-{n}"), NAMESPACES),
            (node, NODES),
            (ended, DRAINAGES),
            (pod, PODS),
            (budget, BUDGETS),
        ):
            list(pool.map(make, range(number)))
    pending = {"fieldSelector": "status.phase=Pending", "resourceVersion": "0"}
    wait_for("the pods", lambda: not admin.get(paths.PODS, pending, 60)["items"], 900, every=5)
