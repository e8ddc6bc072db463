"""How long plans take among 5,000 nodes. It fills a sandbox of its own."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import profile, realistic
from benchmarks.figures import peak_mib, row, spread, table
from benchmarks.scale import NODES
from tests.support import placing, tools
from tests.support.placing import ZONE
from tests.support.scene import Scene
from tests.support.servers import restart
from webhook.kube import paths, roll_plan
from webhook.sandbox import objects
from webhook.sandbox.cluster import Sandbox
from webhook.sandbox.waiting import wait_for

PODS, POOL, PODS_EACH, REPLICAS = 110, 1000, 30, 10
CPUS, POD_CPUS = 32, 0.25
SAMPLES = 7  # for each repeat
FULL_NODE = "node-full"


def plan(_, repeats):
    slim = Sandbox(start_seconds=0, stop_seconds=0, etcd=tools.newer_etcd())
    with slim as sandbox, Scene(sandbox) as scene:
        size = populate(scene)
        title = f"Among {NODES:,} nodes, with pods of {size:.0f} KB"
        table(title, "Time", "CPU: webhook + API server", "Answer")
        one_node(scene, f"{PODS} pods, with room", repeats * SAMPLES)
        many(scene, 100, repeats)
        many(scene, POOL, repeats)
        with ThreadPoolExecutor() as threads:
            rolling = threads.submit(whole_plan, scene, POOL)
            time.sleep(5)  # until it is well under way
            one_node(scene, f"{PODS} pods, while {POOL:,} nodes are planned", SAMPLES)
            rolling.result()
        leave_no_room(scene)
        one_node(scene, f"{PODS} pods, with no room", repeats)
        row("Peak RSS of the webhook", "", "", f"{peak_mib(sandbox, sandbox.webhooks[0]):.0f} MiB")


def one_node(scene, title, samples):
    """A whole dry run, as a user sees it."""
    times, made = timed(scene, lambda: scene.plan(FULL_NODE, strategy="Rolling"), samples)
    answers = {
        ", ".join(sorted({each["reason"] for each in one["findings"]})) or "safe" if one else "none"
        for one in made
    }
    row(title, *times, " or ".join(sorted(answers)))


def many(scene, nodes, samples):
    times, made = timed(scene, lambda: whole_plan(scene, nodes), samples)
    answer = spread([each["planned"] for each in made], "nodes planned", 0)
    safe = ", safe" * all(each["safe"] for each in made)
    row(f"A roll of {nodes:,} nodes of {PODS_EACH} pods, 3 at a time", *times, answer + safe)


def whole_plan(scene, nodes):
    spec = {"nodeNames": [name_of(n) for n in range(nodes)], "maxUnavailable": 3}
    return roll_plan.plan(scene.editor, spec)[1]


def timed(scene, work, samples):
    """Returns the cells for the time and the mean CPU time, and what the work gave."""

    def cpu():
        programs = (["webhook-0"], ["kube-apiserver", "etcd"])
        return [profile.cpu_seconds(scene.sandbox, each) for each in programs]

    seconds, results, before = [], [], cpu()
    for _ in range(samples):
        started = time.perf_counter()
        results.append(work())
        seconds.append(time.perf_counter() - started)
    used = (f"{(end - start) / samples:.2f}" for start, end in zip(before, cpu(), strict=True))
    return (spread(seconds, digits=2), f"{' + '.join(used)} s"), results


def name_of(number):
    return f"node-{number:04}"


def populate(scene):
    """One of each through the API, then copies. Returns a pod's size in KB.

    Every fourth workload has a hard spread over the zones.
    """
    sandbox, admin = scene.sandbox, scene.admin

    def add_node(name, zone):
        labels = {"scene": scene.name, ZONE: f"zone-{zone}"}
        return objects.create(admin, placing.sized(objects.node(name, labels), cpu=CPUS, pods=250))

    node = add_node(name_of(0), 0)
    container = {**placing.container(cpu=POD_CPUS, memory="256Mi"), "env": realistic.SETTINGS}
    apps = ["app-0000", "app-0001"]
    for app, rules in zip(apps, (placing.spread(apps[0], ZONE), {}), strict=True):
        scene.deploy(app, containers=[container], **rules)
    # Nothing has to move, and the controllers would not know the copies for their own.
    for program in ("kube-controller-manager", "kube-scheduler", "kubelets"):
        sandbox.processes.stop(program)
    add_node(FULL_NODE, 0)
    renamings = ({name_of(0): name_of(n), "zone-0": f"zone-{n % 3}"} for n in range(1, NODES - 2))
    realistic.clone(sandbox, f"minions/{name_of(0)}", node, renamings)
    for app in apps:
        numbers = [
            n for n in range(POOL * PODS_EACH // REPLICAS) if (n % 4 == 0) == (app == apps[0])
        ]
        pod = copy_workload(scene, app, numbers)
    # A watch that resumes can miss copies, as many of them share one resourceVersion.
    restart(sandbox.webhooks)
    sandbox.wait_for_admission()
    settle(scene)
    return len(json.dumps(pod, separators=(",", ":"))) / 1000


def copy_workload(scene, app, numbers):
    """Each copy has its replicas on neighbouring nodes. The first few have one on the full node."""
    sandbox, admin, path = scene.sandbox, scene.admin, scene.path("deployments", app, "apps/v1")
    admin.patch(path, {"spec": {"replicas": REPLICAS}})
    counts = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), REPLICAS)
    stored = admin.patch(f"{path}/status", {"status": counts})
    renamings = ({app: f"app-{n:04}"} for n in numbers[1:])
    realistic.clone(sandbox, f"deployments/{scene.name}/{app}", stored, renamings)
    (pod,) = admin.items(paths.within(scene.name, "pods"), {"labelSelector": f"app={app}"})
    name = pod["metadata"]["name"]

    def renaming(number, replica):
        node = (number * REPLICAS + replica) % POOL
        is_on_full = number < PODS and replica < 3 and node % 3 == 0
        where = FULL_NODE if is_on_full else name_of(node)
        return {name: f"{name[:-5]}{replica:05}", app: f"app-{number:04}", name_of(0): where}

    renamings = (renaming(n, replica) for n in numbers for replica in range(REPLICAS))
    realistic.clone(sandbox, f"pods/{scene.name}/{name}", pod, renamings)
    scene.delete(scene.path("pods", name), gracePeriodSeconds=0)
    return pod


def leave_no_room(scene):
    """A pod on each node that asks for all its CPUs. Being bound already, it needs no room."""
    template = objects.template("filler", nodeName=name_of(0), **placing.needs(cpu=CPUS))
    stored = scene.create(objects.pod(name_of(0), template))
    renamings = ({name_of(0): name_of(n)} for n in range(1, NODES - 2))
    realistic.clone(scene.sandbox, f"pods/{scene.name}/{name_of(0)}", stored, renamings)
    settle(scene)


def settle(scene):
    def is_quiet():
        programs = ["kube-apiserver", "webhook-0", "sidecar-0"]
        before = profile.cpu_seconds(scene.sandbox, programs)
        time.sleep(4)
        return profile.cpu_seconds(scene.sandbox, programs) - before < 1

    wait_for("the set-up's backlog", is_quiet, 600)
