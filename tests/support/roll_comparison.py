"""Plans a roll of a small random cluster, carries it out whatever the plan said, and compares."""

import os
import random
import time
from collections import Counter
from typing import NamedTuple

from tests.support import placing
from tests.support.comparison import Pods, a_rule, settle
from tests.support.placing import ZONE
from tests.support.planners import await_caches
from webhook.kube import drainages, paths, rolls
from webhook.kube.admitted import submit
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.meta import Raw, conditions_of
from webhook.model.roll import Roll
from webhook.model.topology import HOSTNAME
from webhook.policy import members
from webhook.policy.plan.roll import Itinerary
from webhook.sandbox import objects

VERDICTS = ("Safe", "Tight", "Not safe")
HARMS = ("Downtime", "JobFailed", "Stalled", "Quorum", "Pending")
# With no change of a pod or of the roll for this long, it has stalled. That is longer than the
# scheduler's longest backoff, and where the plan was safe it gets longer still.
QUIET, QUIET_IF_SAFE = 12, 30
# The same where it names nothing that it waits for, as the sidecar may only be busy.
QUIET_FOR_NOTHING = 300
# A drained node is out for this long, which is longer than a pod takes to start.
OUT_SECONDS = 2.5


class Result(NamedTuple):
    seed: int
    verdict: str
    harms: list
    spec: dict
    dangers: list
    end: dict  # for whoever looks into a fault


def compare(scene, seed, planner, cluster):
    dice = random.Random(seed)
    scene.defer(scene.clear_away)
    zones = add_nodes(scene, dice)
    spec = a_spec(dice, list(zones))
    # Admission would refuse a roll that is blocked, so it is made while the nodes are empty.
    paused = {names.PAUSED: "true"}
    roll = Roll.parse(
        submit("Maintenance", paths.MAINTENANCES, scene.editor, spec, annotations=paused)
    )
    scene.defer(scene.delete, rolls.path_of(roll))
    pods = Pods(scene)
    replicas, unbudgeted = add_workloads(scene, dice, zones, pods)
    jobs = add_jobs(scene, dice)

    by_zone = "topologyKey" in spec
    order = sorted(spec["nodeNames"], key=lambda node: zones[node] * by_zone)
    itinerary = Itinerary(
        roll.spec.for_node(""), {n: zones[n] * by_zone for n in order}, spec["maxUnavailable"]
    )
    await_caches(scene, cluster)
    plan = planner.plan_roll(itinerary, 120)
    assert plan.complete, plan.why_no_more
    reasons = {each.reason for node in plan.plans for each in node.dangers}
    verdict = "Safe" if plan.safe else "Tight" if reasons == {"Tight"} else "Not safe"

    lowest = pods.lowest_ready()
    # Half go on with no second look. Of the others, a node that is not safe at its turn stalls it.
    if plan.safe and seed % 2:
        rolls.change(scene.editor, roll, {"drain": {"onHarm": "Refuse"}})
    rolls.resume(scene.editor, roll)
    harms = (
        [] if carry_out(scene, roll, pods, QUIET_IF_SAFE if plan.safe else QUIET) else ["Stalled"]
    )
    harms += ["Downtime"] * any(lowest[app] == 0 for app in +Counter(replicas))
    harms += ["JobFailed"] * any(has_failed(scene, job) for job in jobs)
    harms += ["Quorum"] * any(lowest[app] < members.majority(replicas[app]) for app in unbudgeted)
    harms += ["Pending"] * any(pod.unschedulable for pod in pods.live() if not harms)
    status = scene.admin.get(rolls.path_of(roll))["status"]
    end = {
        "nodes": {each["name"]: each["state"] for each in status["nodes"]},
        "message": status["message"],
        "waits": [each["message"] for each in status.get("waitingFor", ())],
        "pods": {pod.name: pod.trouble or pod.node for pod in pods.live()},
    }
    return Result(seed, verdict, harms, spec, plan.dangers, end)


def add_nodes(scene, dice):
    """Returns the zone of each."""
    number, zones = dice.choice([1, 2, 2, 3]), {}
    for index in range(dice.randint(3, 5)):
        zone, cpu = f"z{index % number}", dice.choice([4, 4, 8])
        labels = {"disk": dice.choice(["ssd", "ssd", "hdd"])}
        room = {"cpu": cpu, "memory": f"{cpu * 4}Gi", "gpu": dice.choice([0, 2, 2])}
        zones[placing.add_node(scene, zone, labels, **room)] = zone
    return zones


def a_spec(dice, nodes):
    retires = dice.random() < 0.15
    chosen = 2 if retires else dice.choice([2, len(nodes) - 1, len(nodes), len(nodes)])
    strategy = dice.choice(["Parallel", "Rolling", "Rolling", "Surge", "Surge"])
    return {
        "nodeNames": dice.sample(nodes, chosen),
        "maxUnavailable": dice.choice([1, 1, 1, 2]),
        "then": "StayCordoned" if retires else "AwaitRelease",
        # The default of `minReadySeconds` is longer than QUIET, and would be taken for a stall.
        "drain": {"strategy": strategy, "waitFor": [], "onHarm": "Warn", "minReadySeconds": 0},
        **({"topologyKey": ZONE} if dice.random() < 0.2 else {}),
    }


def add_workloads(scene, dice, zones, pods):
    """Returns the replicas of each, and the StatefulSets that no budget covers."""
    replicas, stateful = {}, set()
    for app in (f"w{number}" for number in range(dice.randint(2, 5))):
        number, cpu = dice.choice([1, 2, 2, 3, 3, 3, 3, 4]), dice.choice([0.25, 0.25, 0.5, 1, 1.5])
        kind = dice.choice(["Deployment"] * 4 + ["StatefulSet", "local disks", "local disks"])
        pod, more = placing.needs(cpu=cpu), {}
        if kind == "local disks":
            number = min(max(number, 2), len(zones))
            more = placing.local_disks(scene, app, dice.sample(list(zones), number))
        elif replicas and dice.random() < 0.4:
            other = dice.choice(list(replicas))
            pod |= a_rule(scene, dice, app, other, cpu, sorted(set(zones.values())))
            number = 1 if "volumes" in pod else number
        elif dice.random() < 0.3:
            pod |= placing.away_from(app, HOSTNAME)
        if kind != "Deployment":
            kind, more["podManagementPolicy"] = (
                "StatefulSet",
                dice.choice(["OrderedReady", "Parallel"]),
            )
            stateful.add(app)
        scene.create(objects.workload(kind, scene.template(app, **pod), replicas=number, **more))
        replicas[app] = number
        settle(scene, pods, replicas)
    apps = [app for app, number in replicas.items() if number]
    dice.shuffle(apps)
    while apps:
        covered = [apps.pop() for _ in range(min(len(apps), dice.choice([1, 1, 2])))]
        size = sum(replicas[app] for app in covered)
        if size > 1 and dice.random() < 0.6:
            limit = [{"maxUnavailable": 1}] * 3 + [{"minAvailable": dice.randint(1, size - 1)}]
            scene.budget(covered[0], selector=placing.any_of(covered), **dice.choice(limit))
            stateful -= set(covered)
    return replicas, stateful


def add_jobs(scene, dice):
    jobs = ["job"] * (dice.random() < 0.35)
    for job in jobs:
        placing.add_job(scene, job, backoffLimit=dice.choice([0, 1, 2, 6, 6, 6]))
    return jobs


def carry_out(scene, roll, pods, quiet):
    """Releases each drained node. Returns whether the roll came to its end."""
    params = {"fieldSelector": f"metadata.name={roll.name}"}
    watch = Informer(scene.admin, paths.MAINTENANCES, Raw.parse, params).start()
    scene.defer(watch.stop)
    drained, released, last, changed = {}, set(), None, time.monotonic()
    while True:
        time.sleep(0.1)
        seen, now = watch.get(roll.name), time.monotonic()
        status = seen.body.get("status", {}) if seen else {}
        if status.get("phase") in ("Succeeded", "Failed"):
            return status["phase"] == "Succeeded"
        states = [(each["state"], each.get("drainage")) for each in status.get("nodes", ())]
        if states != last:
            last, changed = states, now
        for name in {name for state, name in states if state == "Drained"} - released:
            if now - drained.setdefault(name, now) > OUT_SECONDS:
                drainages.annotate(scene.editor, name, names.UNCORDON)
                released.add(name)
        reasons = {each["reason"] for each in status.get("waitingFor", ())} - {"Limit", "Error"}
        waits = reasons or any(pod.unschedulable for pod in pods.live())
        slowdown = max(1, os.getloadavg()[0] / (2 * os.cpu_count()))
        if min(now - changed, pods.quiet()) > (quiet * slowdown if waits else QUIET_FOR_NOTHING):
            if not has_disrupted_pods(scene):
                return False
            changed = now


def has_disrupted_pods(scene):
    """A budget can take a StatefulSet's new pod for the evicted one, for up to two minutes."""
    budgets = scene.admin.get(paths.within(scene.name, "poddisruptionbudgets", "policy/v1"))
    return any(each["status"].get("disruptedPods") for each in budgets["items"])


def has_failed(scene, job):
    conditions = conditions_of(scene.admin.get(scene.path("jobs", job, "batch/v1")))
    return bool(conditions.keys() & {"Failed", "FailureTarget"})


def report(results):
    """Prints the table, and returns what falls short."""
    print(f"| The plan said | Harmless | Harmful | {' | '.join(HARMS)} |")
    print("|---" * (3 + len(HARMS)) + "|")
    for verdict in VERDICTS:
        harms = [each.harms for each in results if each.verdict == verdict]
        cells = [
            harms.count([]),
            sum(map(bool, harms)),
            *(sum(h in e for e in harms) for h in HARMS),
        ]
        print(f"| {verdict} | {' | '.join(map(str, cells))} |")
    harmless = [each for each in results if not each.harms]
    refused = [each.seed for each in harmless if each.verdict == "Not safe"]
    missed = [each.seed for each in results if each.harms and each.verdict == "Safe"]
    print(f"\nHarmless, but refused and not Tight: {len(refused)} of {len(harmless)} {refused}")
    faults = [f"rolls that were called safe did harm with the seeds {missed}"] * bool(missed)
    return faults + ["over 2% of the harmless rolls were refused"] * (
        50 * len(refused) > len(harmless)
    )
