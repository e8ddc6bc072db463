"""How long plans take among 5,000 nodes. It fills a sandbox of its own."""

import gc
import json
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import profile, realistic
from benchmarks.figures import peak_mib, row, spread, table
from benchmarks.scale import NODES, QUIET_CORES
from tests.support import placing
from tests.support.placing import ZONE
from tests.support.scene import Scene
from webhook.admission.boot import GC_THRESHOLD
from webhook.admission.preview import PLAN_SECONDS
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.model.spec import Spec, Strategy
from webhook.planner import Planner
from webhook.sandbox import objects
from webhook.sandbox.cluster import Sandbox
from webhook.sandbox.waiting import wait_for

PODS, POOL, PODS_EACH = 110, 100, 30
CPUS, POD_CPUS = 32, 0.25
SAMPLES = 7  # for each repeat


def plan(_, repeats):
    with Sandbox(start_seconds=0, stop_seconds=0) as sandbox, Scene(sandbox) as scene:
        node, pool, others = populate(scene)
        stored = scene.admin.get(paths.within(scene.name, "pods"), {"limit": 1})["items"][0]
        size = len(json.dumps(stored, separators=(",", ":"))) / 1000
        table(
            f"Among {NODES:,} nodes, with pods of {size:.0f} KB",
            "Time",
            "CPU: ours + API server",
            "Answer",
        )
        one_node(scene, f"{PODS} pods, with room", node, repeats * SAMPLES)
        planner = start_planner(scene)
        title = f"{POOL} nodes of {PODS_EACH} pods, 3 at a time"
        many(scene, planner, title, pool, repeats)
        many(scene, planner, "The same, with no time limit", pool, repeats, seconds=600)
        many(scene, planner, "1,000 nodes", [*pool, *others][:1000], repeats)
        leave_no_room(scene, pool, others)
        one_node(scene, f"{PODS} pods, with no room", node, repeats)
        row("Peak RSS of the webhook", "", "", f"{peak_mib(sandbox, sandbox.webhooks[0]):.0f} MiB")


def one_node(scene, title, node, samples):
    """A whole dry run, as a user sees it."""
    times, made = timed(scene, lambda: scene.plan(node, strategy="Rolling"), samples)
    answers = {
        ", ".join(sorted({each["reason"] for each in one["findings"]})) or "safe" if one else "none"
        for one in made
    }
    row(title, *times, " or ".join(sorted(answers)))


def many(scene, planner, title, nodes, samples, seconds=PLAN_SECONDS):
    spec = Spec(strategy=Strategy.ROLLING)
    times, made = timed(scene, lambda: planner.plan_many(spec, [nodes], 3, False, seconds), samples)
    answer = spread([each.planned for each in made], "nodes planned", 0)
    row(title, *times, answer + (", safe" if all(each.safe for each in made) else ""))


def timed(scene, work, samples):
    """Returns the cells for the time and the mean CPU time, and what the work gave."""

    def cpu():
        ours = profile.cpu_seconds(scene.sandbox, ["webhook-0"]) + time.process_time()
        return ours, profile.cpu_seconds(scene.sandbox, ["kube-apiserver", "etcd"])

    seconds, results, before = [], [], cpu()
    for _ in range(samples):
        started = time.perf_counter()
        results.append(work())
        seconds.append(time.perf_counter() - started)
    used = (f"{(end - start) / samples:.2f}" for start, end in zip(before, cpu(), strict=True))
    return (spread(seconds, digits=2), f"{' + '.join(used)} s"), results


def start_planner(scene):
    """In this process, set up as the webhook is."""
    gc.set_threshold(GC_THRESHOLD)
    client = Client.from_kubeconfig("benchmark", str(scene.sandbox.webhooks[0].kubeconfig))
    cluster = Cluster(client).start()
    for informer in cluster.informers:
        scene.defer(informer.stop)
        informer.synced.wait()
    return Planner(client, cluster)


def populate(scene):
    """The pool's names sort first, so that the nodes which a plan reads have pods on them."""

    def add_node(name, number):
        labels = {"scene": scene.name, ZONE: f"z{number % 3}"}
        objects.create(scene.admin, placing.sized(objects.node(name, labels), cpu=CPUS, pods=PODS))
        return name

    node = add_node("a-drained", 0)
    deploy(scene, "web", PODS // 5, 5)
    with ThreadPoolExecutor(8) as threads:
        pool = list(threads.map(lambda n: add_node(f"b-pool-{n:03}", n), range(POOL)))
        deploy(scene, "app", POOL * PODS_EACH // 10, 10)
        rest = range(NODES - POOL - 2)
        others = list(threads.map(lambda n: add_node(f"c-other-{n:04}", n), rest))
    settle(scene)
    return node, pool, others


def deploy(scene, prefix, workloads, replicas):
    """Every fourth workload has a hard spread over the zones."""
    container = {**placing.container(cpu=POD_CPUS, memory="256Mi"), "env": realistic.SETTINGS}
    for number in range(workloads):
        app = f"{prefix}-{number}"
        rules = placing.spread(app, ZONE) if number % 4 == 0 else {}
        template = scene.template(app, containers=[container], **rules)
        scene.create(objects.workload("Deployment", template, replicas=replicas))
    path = paths.within(scene.name, "deployments", "apps/v1")

    def are_ready():
        found = scene.admin.items(path)
        return all(
            each["status"].get("readyReplicas") == each["spec"]["replicas"] for each in found
        )

    wait_for("the pods", are_ready, 1800, every=5)


def leave_no_room(scene, pool, others):
    """A pod on each node that asks for all its CPUs. Being bound already, it needs no room."""

    def fill(node):
        template = objects.template("filler", nodeName=node, **placing.needs(cpu=CPUS))
        scene.create(objects.pod(node, template))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(fill, [*pool, *others]))
    settle(scene)


def settle(scene):
    wait_for("the set-up's backlog", lambda: profile.busy_cores(scene.sandbox) < QUIET_CORES, 600)
