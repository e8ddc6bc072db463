"""Rolls at size: large pools, years of records, and policies that have nothing to do."""

import json
import time
from datetime import date
from statistics import median

from benchmarks import profile, realistic, runs
from benchmarks.figures import resident_mib, row, spread, table
from benchmarks.roll import work_through
from benchmarks.scale import settle
from tests.support import tools
from tests.support.maintenances import Roll, submit
from tests.support.scene import Scene
from tests.support.servers import leader, restart
from webhook.kube import paths
from webhook.kube.client import STRATEGIC
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import format_time
from webhook.model.outage import State
from webhook.model.roll_spec import RollKind
from webhook.sandbox import objects
from webhook.sandbox.cluster import Sandbox
from webhook.sandbox.waiting import wait_for

SMALL, LARGE, WORKED, PODS_EACH, WORKLOADS = 40, 1000, 15, 3, 5
DRAINAGES, MAINTENANCES, CREATES = 50_000, 500, 40
POLICIES, NODES, IDLE_SECONDS = 20, 5000, 30
# A kubelet reports an unchanged status this often. Its Lease is nothing to the product.
HEARTBEAT_SECONDS = 300
SERVERS = ("sidecar-0", "webhook-0")


def own_sandbox():
    return Sandbox(start_seconds=0.1, stop_seconds=0.1, surge=True, etcd=tools.newer_etcd())


def name_of(number):
    """As long as a cloud's."""
    return f"ip-10-0-{number:05}.eu-central-1.compute.internal"


def add_nodes(scene, first, last):
    """Restart the servers next: copies share revisions, so a watch may miss some."""
    stored = scene.get_node(scene.node(name_of(first), {"pool": "rolled"}))
    renamings = ({name_of(first): name_of(n)} for n in range(first + 1, last))
    realistic.clone(scene.sandbox, f"minions/{name_of(first)}", stored, renamings)


def pools(_):
    table("A Maintenance with default settings, one node at a time", "Result")
    with own_sandbox() as sandbox, Scene(sandbox) as scene:
        small = pace(scene, 0, SMALL)
        large = pace(scene, SMALL, LARGE)
        row("The sidecar's CPU for a node, large pool / small", f"{large / small:.2f}")
        status_size(scene)


def pace(scene, first, size):
    """The sidecar's CPU for each of the first nodes, which alone have pods in either pool."""
    sandbox, pool = scene.sandbox, [name_of(n) for n in range(first, first + size)]
    group = {"group": f"g{first}"}
    for name in pool[:WORKED]:
        scene.node(name, group)
    spare = {"matchExpressions": [{"key": "spare", "operator": "Exists"}]}
    liking = [{"weight": 100, "preference": spare}]
    affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": liking}}
    for number in range(WORKLOADS):
        template = scene.template(f"app-{first}-{number}", nodeSelector=group, affinity=affinity)
        replicas = WORKED * PODS_EACH // WORKLOADS
        scene.create(objects.workload("Deployment", template, replicas=replicas))
    runs.await_ready(scene, (2 if first else 1) * WORKED * PODS_EACH)
    for _ in range(WORKLOADS):
        scene.node(labels={**group, "spare": "true"})
    add_nodes(scene, first + WORKED, first + size)
    start_afresh(scene)
    before = profile.cpu_seconds(sandbox, ["sidecar-0"])
    roll = Roll(scene, nodeNames=pool)
    gaps = work_through(scene, roll, WORKED)
    cpu = (profile.cpu_seconds(sandbox, ["sidecar-0"]) - before) / WORKED
    roll.cancel(uncordon=True)
    roll.reaches("Cancelled")
    scene.cordon(pool[WORKED], False)  # if it stayed cordoned, it would count against the next roll
    gaps = spread([1000 * each for each in gaps], "ms", 0)
    row(f"Of {size:,} nodes", f"{1000 * cpu:.0f} ms of CPU a node; the next starts after {gaps}")
    return cpu


def status_size(scene):
    """From the end of the pool, where no node has been used."""
    pool = [name_of(n) for n in reversed(range(SMALL, SMALL + LARGE))]
    watcher = runs.Watcher(scene, paths.DRAINAGES, Drainage.parse)
    before = profile.cpu_seconds(scene.sandbox, ["sidecar-0"])
    roll = Roll(scene, nodeNames=pool, maxUnavailable="25%", then="AwaitReboot")

    def drained():
        own = (d for d in watcher.informer.values() if d.roll and d.roll.name == roll.name)
        return sum(bool(each.outage and each.outage.state is State.DRAINED) for each in own)

    watcher.until(lambda: drained() == LARGE // 4)
    cpu = (profile.cpu_seconds(scene.sandbox, ["sidecar-0"]) - before) / drained()
    wait_for(
        "its status", lambda: list(roll.states().values()).count("Drained") == drained(), 60, 1
    )
    size = len(json.dumps(roll.status(), separators=(",", ":"))) / 1000
    row(
        f"Of {LARGE:,} nodes, 25% out",
        f"a status of {size:.0f} KB; {1000 * cpu:.0f} ms of CPU a node",
    )


def records(_):
    with own_sandbox() as sandbox, Scene(sandbox) as scene:
        add_nodes(scene, 0, DRAINAGES // MAINTENANCES)
        titles = ("A create: a Drainage, a Maintenance", "The webhook's CPU for both")
        table("Ended records", *titles, "RSS: sidecar, webhook")
        creates(scene, "None")
        add_records(scene)
        creates(scene, f"{DRAINAGES:,} Drainages, {MAINTENANCES} Maintenances")


def start_afresh(scene):
    """Returns once the servers have read all that there is."""
    sandbox = scene.sandbox
    restart([*sandbox.webhooks, *sandbox.sidecars])
    sandbox.wait_for_admission()
    leader(sandbox)
    scene.reaches(scene.drain(scene.node()), "Succeeded", 600)
    settle(sandbox)


def creates(scene, title):
    sandbox = scene.sandbox
    start_afresh(scene)
    memory = ", ".join(f"{resident_mib(sandbox, name):.1f}" for name in SERVERS)
    nodes = [scene.node() for _ in range(CREATES)]
    sandbox.sidecars[0].stop(gently=True)  # its drains would compete with the next create
    before, medians = profile.cpu_seconds(sandbox, ["webhook-0"]), []
    for create in (scene.drain, lambda node: submit(scene.editor, {"nodeNames": [node]})):
        samples = []
        for node in nodes:
            started = time.perf_counter()
            create(node)
            samples.append(1000 * (time.perf_counter() - started))
        medians.append(f"{median(samples):.1f}")
    cpu = (profile.cpu_seconds(sandbox, ["webhook-0"]) - before) / CREATES
    row(title, f"{', '.join(medians)} ms", f"{1000 * cpu:.1f} ms", f"{memory} MiB")
    if title == "None":
        for path in (paths.MAINTENANCES, paths.DRAINAGES):
            scene.admin.call("DELETE", path, timeout=120)
        restart(sandbox.sidecars)


def add_records(scene):
    """Copies of a real Maintenance and of one of its Drainages, as of last year."""
    pool = [name_of(n) for n in range(DRAINAGES // MAINTENANCES)]
    roll = Roll(scene, nodeNames=pool, skip=pool[1:])
    roll.release(pool[0])
    entry = roll.reaches("Succeeded")["nodes"][0]
    done = [{**entry, "name": name} for name in pool]
    maintenance = scene.admin.patch(f"{roll.path}/status", {"status": {"nodes": done}})
    (drainage,), year = roll.drainages(), date.today().year
    scene.sandbox.sidecars[0].stop(gently=True)  # it would read each copy for nothing
    for plural, stored, copies in (
        ("maintenances", maintenance, MAINTENANCES),
        ("drainages", drainage, DRAINAGES),
    ):
        name = stored["metadata"]["name"]
        copy_names = [f"{n:05}-{name[6:]}".replace("--", "-a") for n in range(copies)]
        renamings = ({name: each, f'"{year}-': f'"{year - 1}-'} for each in copy_names)
        realistic.clone(scene.sandbox, f"{names.GROUP}/{plural}/{name}", stored, renamings)
        last = f"/apis/{names.API_VERSION}/{plural}/{copy_names[-1]}"
        wait_for(
            "the API server's cache",
            lambda p=last: scene.admin.get(p, {"resourceVersion": 0}),
            1800,
            2,
        )


def policies(_):
    with own_sandbox() as sandbox, Scene(sandbox) as scene:
        add_nodes(scene, 0, NODES)
        table(f"{NODES:,} nodes that send heartbeats", "The sidecar's CPU", "Its RSS", "Writes")
        idle(scene, "No policy")
        when = [{"condition": "KernelDeadlock"}, {"label": "example.com/due"}, {"taint": "faulty"}]
        spec = {"nodeSelector": "pool=rolled", "when": when}
        for each in [Roll(scene, kind=RollKind.POLICY, **spec) for _ in range(POLICIES)]:
            each.when("its nodes", lambda s: s.get("counts", {}).get("matching") == NODES, 300)
        idle(scene, f"{POLICIES} idle policies, each over all of them")


def idle(scene, title):
    sandbox, beats = scene.sandbox, NODES * IDLE_SECONDS // HEARTBEAT_SECONDS
    start_afresh(scene)
    time.sleep(IDLE_SECONDS)  # on a busy machine, the start's own work can look like quiet
    asked, started = len(scene.requests()), time.time()
    before = profile.cpu_seconds(sandbox, ["sidecar-0"])
    for number in range(beats):
        time.sleep(max(started + IDLE_SECONDS * number / beats - time.time(), 0))
        beat = {"conditions": [{"type": "Ready", "lastHeartbeatTime": format_time(time.time())}]}
        path = paths.named(paths.NODES, name_of(number))
        scene.admin.patch(f"{path}/status", {"status": beat}, STRATEGIC)
    share = (profile.cpu_seconds(sandbox, ["sidecar-0"]) - before) / IDLE_SECONDS
    writes = sum(
        each["verb"] not in ("get", "list", "watch") and each["objectRef"]["resource"] != "leases"
        for each in scene.requests()[asked:]
    )
    memory = resident_mib(sandbox, "sidecar-0")
    row(title, f"{share:.1%} of a core", f"{memory:.1f} MiB", writes)
