"""Plans a drain of a small random cluster, carries it out, and sees what the real scheduler did."""

import random
import time
from collections import Counter
from typing import NamedTuple

from tests.support import placing
from tests.support.placing import ZONE
from tests.support.scene import ENDED, until
from webhook.kube import paths
from webhook.kube.informer import Informer
from webhook.model.pod import Pod
from webhook.model.topology import HOSTNAME
from webhook.sandbox import objects

FIRM = ("NoRoom", "NoPlaceToGo")
VERDICTS = ("Fits", "Tight", *FIRM, "Unchecked")
# With no change of any pod for this long, one that is unschedulable is taken to stay so. Where
# the plan found it a place, it gets longer than the scheduler's longest backoff.
QUIET, QUIET_IF_IT_SHOULD_FIT = 3, 15
RESERVED = {"key": "reserved", "effect": "NoSchedule"}


class Result(NamedTuple):
    seed: int
    verdict: str
    stranded: bool
    plan: dict


def compare(scene, seed):
    dice = random.Random(seed)
    scene.defer(scene.clear_away)
    pods = Pods(scene)
    replicas = build(scene, dice)
    settle(scene, pods, replicas)
    node = dice.choice(sorted({pod.node for pod in pods.live()}))
    for app, number in replicas.items():
        if number > 1 and dice.random() < 0.2:
            scene.budget(app, maxUnavailable=1)
    strategy = dice.choice(["Parallel", "Parallel", "Rolling", "Surge"])
    plan = scene.plan(node, strategy=strategy)
    reasons = {each["reason"] for each in plan["findings"]}
    verdict = next((each for each in reversed(VERDICTS) if each in reasons), "Fits")
    scene.cordon(node)  # so that its taint is there before the first pod moves
    drainage = scene.drain(node, strategy=strategy)

    def is_whole():
        live = pods.live()
        return len(live) == sum(replicas.values()) and all(p.ready and p.node != node for p in live)

    def is_stranded():
        quiet = QUIET_IF_IT_SHOULD_FIT if verdict == "Fits" else QUIET
        waiting = [pod for pod in pods.live() if not pod.ready]
        return waiting and all(pod.unschedulable for pod in waiting) and pods.quiet() > quiet

    until(f"seed {seed} to come to rest", lambda: is_whole() or is_stranded(), 180)
    if stranded := not is_whole():
        scene.cancel(drainage)
    scene.status_when(drainage, "the end", lambda status: status.get("phase") in ENDED, 60)
    return Result(seed, verdict, stranded, plan)


def build(scene, dice):
    """Returns the replicas that each workload asks for. Not all of them may find a place."""
    zones = [f"z{number}" for number in range(dice.choice([1, 2, 2, 3]))]
    cpus = 0
    for number in range(dice.randint(3, 5)):
        cpus += (cpu := dice.choice([2, 4, 4, 8]))
        node = placing.add_node(
            scene,
            zones[number % len(zones)],
            {"disk": dice.choice(["ssd", "ssd", "hdd"])},
            [RESERVED] * (number > 0 and dice.random() < 0.1),
            cpu=cpu,
            memory=f"{cpu * dice.choice([2, 4])}Gi",
            pods=dice.choice([5, 110, 110, 110]),
            gpu=dice.choice([0, 1, 2]),
        )
        placing.limit_volumes(scene, node, dice.choice([1, 8]))
    replicas, left = {}, cpus * dice.uniform(0.2, 0.7)
    while left > 0 and len(replicas) < 8:
        app, number, cpu = (
            f"w{len(replicas)}",
            dice.randint(1, 3),
            dice.choice([0.25, 0.5, 1, 1, 2]),
        )
        spec = placing.needs(cpu=cpu, memory=f"{int(cpu * dice.choice([1024, 2048, 4096]))}Mi")
        if replicas and dice.random() < 0.5:  # the first has no rule, so that some pod runs
            spec |= a_rule(scene, dice, app, dice.choice(list(replicas)), cpu, zones)
        kind = "StatefulSet" if "volumes" in spec else "Deployment"
        number = 1 if "volumes" in spec else number
        scene.create(objects.workload(kind, scene.template(app, **spec), replicas=number))
        replicas[app], left = number, left - number * cpu
    return replicas


def a_rule(scene, dice, app, other, cpu, zones):
    key = dice.choice([HOSTNAME, ZONE])
    sidecar = {**placing.container("sidecar", cpu=0.25), "restartPolicy": "Always"}
    rules = [
        lambda: placing.away_from(app, key),
        lambda: placing.away_from(other, key),
        lambda: placing.near(other, key),
        lambda: placing.near(app, key),
        lambda: placing.spread(app, key),
        lambda: placing.spread(app, key, nodeTaintsPolicy="Honor"),
        lambda: placing.spread(app, key, maxSkew=2, matchLabelKeys=["pod-template-hash"]),
        lambda: placing.needs(cpu=cpu, port=8080),
        lambda: placing.needs(cpu=cpu, gpu=1),
        lambda: {"initContainers": [sidecar, placing.container("init", cpu=cpu + 0.5)]},
        lambda: {"nodeSelector": {"scene": scene.name, "disk": "ssd"}},
        lambda: {"tolerations": [RESERVED]},
        lambda: placing.add_volume(scene, app, ZONE, dice.choice(zones)),
        lambda: placing.add_volume(scene, app, HOSTNAME, *dice.sample(scene.nodes, 2)),
    ]
    return dice.choice(rules)()


def settle(scene, pods, replicas):
    """Scales each workload down to the pods that found a place, so that none is Pending."""

    def is_at_rest():
        live = pods.live()
        # A StatefulSet may make no more pods after one that has no place.
        halted = {pod.labels["app"] for pod in live if pod.unschedulable}
        made = Counter(pod.labels["app"] for pod in live)
        as_asked = all(
            made[app] == n or (app in halted and made[app] < n) for app, n in replicas.items()
        )
        return as_asked and all(pod.ready or pod.unschedulable for pod in live)

    while until("the pods to be placed", is_at_rest, 180):
        unplaced = {p.workload: p for p in pods.live() if not p.ready}
        if not unplaced:
            return
        for name in unplaced:
            replicas[name.name] = sum(p.ready and p.workload == name for p in pods.live())
            path = scene.path(f"{name.kind.lower()}s", name.name, "apps/v1")
            scene.admin.patch(path, {"spec": {"replicas": replicas[name.name]}})


class Pods:
    """A scene's pods, by a watch, since polling would take the CPU from the control plane."""

    def __init__(self, scene):
        self._changed, self._lowest = time.monotonic(), Counter()
        path = paths.within(scene.name, "pods")
        self._informer = Informer(scene.admin, path, Pod.parse, on_change=self._note).start()
        scene.defer(self._informer.stop)

    def _note(self, old, new):
        if self._lowest:
            ready = self._ready()
            for app, fewest in list(self._lowest.items()):
                self._lowest[app] = min(fewest, ready[app])
        if not (old and new and old.unschedulable and new.unschedulable):
            self._changed = time.monotonic()

    def lowest_ready(self):
        """By app, the fewest Ready pods from now on. It is kept up to date."""
        self._lowest = self._ready()
        return self._lowest

    def _ready(self):
        return Counter(pod.labels["app"] for pod in self.live() if pod.serving)

    def live(self):
        return self._informer.values()

    def quiet(self):
        return time.monotonic() - self._changed


def report(results):
    """Prints the table, and returns what falls short."""
    counts = Counter((each.verdict, each.stranded) for each in results)
    print("| The plan said | Every pod was placed | A pod stayed Pending |\n|---|---|---|")
    for verdict in VERDICTS:
        print(f"| {verdict} | {counts[verdict, False]} | {counts[verdict, True]} |")
    missed = [each.seed for each in results if each.stranded and each.verdict == "Fits"]
    return [f"a pod stayed Pending unannounced with the seeds {missed}"] * bool(missed)
