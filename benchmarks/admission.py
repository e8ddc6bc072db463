"""The webhook under load: many clients create Drainages at once, and each gets a plan."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks import runs
from benchmarks.figures import peak_mib, row, table
from benchmarks.scale import FIRST_NODES, Far, full_node, settle
from tests.support import tools
from tests.support.servers import restart
from webhook.kube.errors import ApiError
from webhook.sandbox.cluster import Sandbox

CLIENTS = (1, 8, 32, 64)
SECONDS = 10


class Answer(NamedTuple):
    seconds: float
    is_admitted: bool
    is_fully_planned: bool


def admission(_):
    with Sandbox(etcd=tools.newer_etcd()) as sandbox:
        far = Far(sandbox)
        far.add_nodes(1, FIRST_NODES)
        far.add_workloads()
        with runs.stage(sandbox) as scene:
            (node,) = full_node(scene)
            restart(sandbox.webhooks)
            sandbox.wait_for_admission()
            columns = "A second", "Median", "99th percentile", "Failed", "With a full plan"
            table("Clients", *columns, "Peak RSS")
            for clients in CLIENTS:
                settle(sandbox)
                figures = under_load(scene, node, clients)
                row(clients, *figures, f"{peak_mib(sandbox, sandbox.webhooks[0]):.0f} MiB")


def under_load(scene, node, clients):
    """Has each client send its next create as soon as the last is answered. Returns the cells."""
    started = time.monotonic()

    def client(_):
        answers = []
        while time.monotonic() < started + SECONDS:
            answers.append(dry_run(scene, node))
        return answers

    with ThreadPoolExecutor(clients) as pool:
        answers = [each for of_one in pool.map(client, range(clients)) for each in of_one]
    milliseconds = [1000 * each.seconds for each in answers]
    return (
        f"{len(answers) / (time.monotonic() - started):.0f}",
        f"{median(milliseconds):.0f} ms",
        f"{quantiles(milliseconds, n=100, method='inclusive')[98]:.0f} ms",
        f"{sum(not each.is_admitted for each in answers)} of {len(answers)}",
        sum(each.is_fully_planned for each in answers),
    )


def dry_run(scene, node):
    """Makes one create as a dry run, which is checked and planned like any other."""
    started = time.perf_counter()
    try:
        plan = scene.plan(node)
    except ApiError:
        return Answer(time.perf_counter() - started, False, False)
    is_full = bool(plan) and all(each["reason"] != "Unchecked" for each in plan["findings"])
    return Answer(time.perf_counter() - started, True, is_full)
