"""The comparisons with `kubectl drain`, and the product's manners."""

import time
from collections import Counter
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks import runs
from benchmarks.figures import peak_mib, ratio, row, spread, table
from tests.support.servers import leader, restart
from webhook.kube import paths
from webhook.kube.informer import Informer
from webhook.model.budget import Budget
from webhook.sandbox import objects
from webhook.sandbox.kubelets import STOP_SECONDS
from webhook.sandbox.processes import free_port

# Lets the controllers finish with the set-up, for every tool alike.
QUIET_SECONDS = 2


def fill(scene, nodes, pods, deployments=10, annotations=None, **pod):
    """Nodes that hold these pods between them, and as many empty ones. Returns the full ones."""
    full = [scene.node() for _ in range(nodes)]
    for number in range(deployments):
        template = scene.template(f"app-{number}", annotations, **pod)
        scene.create(objects.workload("Deployment", template, replicas=pods // deployments))
    runs.await_ready(scene, pods)
    for _ in range(nodes):
        scene.node()
    time.sleep(QUIET_SECONDS)
    return full


def add_unreplaced(scene, node, pods):
    for number in range(pods):
        scene.pod(f"{node}-{number}", node, ("example.com/v1", "Job"), wait=False)


def unreplaced(scene, nodes, pods):
    """Nothing replaces these pods, so the control plane has time to spare."""
    full = [scene.node() for _ in range(nodes)]
    for node in full:
        add_unreplaced(scene, node, pods)
    runs.await_ready(scene, nodes * pods)
    time.sleep(QUIET_SECONDS)
    return full


def budgeted(scene):
    nodes = fill(scene, 1, 10, deployments=1)
    scene.budget("app-0", maxUnavailable=1)
    return nodes


def one_node(scene):
    return fill(scene, 1, 110)


SPEED = {
    "One node, 110 pods": one_node,
    "10 nodes of 30 pods": lambda scene: fill(scene, 10, 300),
    "10 replicas, `maxUnavailable: 1`": budgeted,
    "110 pods that take 30 s to stop": lambda scene: fill(scene, 1, 110, 10, {STOP_SECONDS: "30"}),
}
# Against the bare loop alone: kubectl takes as long as with pods that are replaced.
UNREPLACED = {
    "110 pods that nothing replaces": lambda scene: unreplaced(scene, 1, 110),
    "10 such nodes of 30": lambda scene: unreplaced(scene, 10, 30),
}


def once(sandbox, build, tool):
    with runs.stage(sandbox) as scene:
        return tool(scene, build(scene))


def take_turns(sandbox, build, tools, repeats):
    """Each tool's runs. They alternate, so that a noisy spell falls on all alike."""
    turns = [[once(sandbox, build, tool) for tool in tools] for _ in range(repeats)]
    return list(zip(*turns, strict=True))


def speed(sandbox, repeats):
    """Returns the seconds by case and tool."""
    table("Work", "Drainage", "A bare loop", "Ratio", "kubectl drain", "kubectl / Drainage")
    results = {}
    for case, build in (SPEED | UNREPLACED).items():
        done, looped = take_turns(sandbox, build, (runs.product, runs.bare_loop), repeats)
        ours, bare = [run.seconds for run in done], [run.seconds for run in looped]
        requests, events = median(r.requests for r in done), median(r.events for r in done)
        sent = f"{requests:.0f} requests, {events:.0f} Events"
        cells = [
            f"{spread(ours, digits=2)}; {sent}",
            spread(bare, digits=2),
            ratio(ours, bare),
            "",
            "",
        ]
        if case in SPEED:  # once, since its own rate limit sets its time
            theirs = once(sandbox, build, runs.kubectl)
            cells[3:] = (
                f"{theirs.seconds:.1f} s; {theirs.requests} requests",
                ratio([theirs.seconds], ours),
            )
            results[case] = {"kubectl drain": [theirs.seconds], "Drainage": ours}
        row(case, *cells)
    return results


def reaction(sandbox, repeats):
    table("Measure", "Result")
    restart([*sandbox.webhooks, *sandbox.sidecars])
    sandbox.wait_for_admission()
    done = [once(sandbox, one_node, runs.product) for _ in range(repeats)]
    row(
        "Create to first eviction, 110 pods",
        spread([1000 * (r.evictions[0] - r.started) for r in done], "ms", 0),
    )
    for server in (*sandbox.sidecars, *sandbox.webhooks):
        row(f"Peak RSS of {server.name[:-2]}, 110 pods", f"{peak_mib(sandbox, server):.0f} MiB")

    with runs.stage(sandbox) as scene:
        nodes, opened = budgeted(scene), []

        def note(old, new):
            if old and new and old.allowed < new.allowed:
                opened.append(time.time())

        path = paths.within(scene.name, "poddisruptionbudgets", "policy/v1")
        scene.defer(Informer(scene.admin, path, Budget.parse, on_change=note).start().stop)
        evictions = runs.product(scene, nodes).evictions
        # The product may hear of it a moment before this watch does.
        waits = [
            min(e for e in evictions if e > at - 0.1) - at for at in opened if at < evictions[-1]
        ]
        row("Budget opens to next eviction", spread([1000 * each for each in waits], "ms", 0))

    with runs.stage(sandbox) as scene:
        nodes = fill(scene, 1, 10, deployments=1)
        scene.budget("app-0", maxUnavailable=0)
        scene.fails(scene.drain(nodes[0], timeout=25), "Timeout")
        row("Evictions tried in 25 s under a closed budget, 10 pods", len(scene.evictions()))
    with runs.stage(sandbox) as scene:
        time.sleep(30)
        kinds = Counter(
            "watches"
            if each["verb"] == "watch"
            else f"{each['verb']} {each['objectRef']['resource']}"
            for each in scene.requests()
        )
        row("Requests in 30 idle seconds", ", ".join(f"{n} {kind}" for kind, n in kinds.items()))


def failover(sandbox, repeats):
    table("The leader", "Time until the other leads")
    standby = replace(sandbox.sidecars[0], name="sidecar-1", probe_port=free_port())
    sandbox.sidecars.append(standby)
    restart([standby])
    for how, gently in (("Stops cleanly", True), ("Is killed", False)):
        samples = []
        for _ in range(repeats):
            first, started = leader(sandbox), time.time()
            first.stop(gently)
            leader(sandbox)
            samples.append(time.time() - started)
            restart([first])
        row(how, spread(samples))
    sandbox.sidecars.pop().stop(gently=True)


def strategies(sandbox, repeats):
    tools = {"kubectl drain": partial(runs.kubectl, timeout=12)}
    for name in ("Parallel", "Rolling", "Surge"):
        tools[f"`{name}`"] = partial(runs.product, strategy=name, timeout=12)
    table("Fewest Ready, and time", *tools)
    for case, replicas, budget in (
        ("3 replicas, no budget", 3, False),
        ("1 replica", 1, False),
        ("1 replica, `minAvailable: 1`", 1, True),
    ):
        cells = []
        for tool in tools.values():
            fewest, seconds = [], []
            while len(seconds) < repeats and None not in seconds:
                with runs.stage(sandbox) as scene:
                    nodes = fill(scene, 1, replicas, deployments=1)
                    if budget:
                        scene.budget("app-0", minAvailable=1)
                    ready = scene.ready_counts("app-0")
                    seconds.append(tool(scene, nodes).seconds)
                    fewest.append(min(ready))
            cells.append("does not end" if None in seconds else f"{min(fewest)}, {spread(seconds)}")
        row(case, *cells)
