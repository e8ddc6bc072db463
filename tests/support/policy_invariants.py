"""What must hold at each revision of a round with several policies, and after it."""

from collections import Counter
from typing import NamedTuple

from tests.support.policy_faults import is_requested, is_stopped, policy_uid
from tests.support.roll_invariants import is_under_way
from tests.support.scene import until
from webhook.model.meta import parse_time
from webhook.model.outage import State
from webhook.model.task import Step
from webhook.policy import cordons
from webhook.sandbox.waiting import SandboxError

# A decision may rest on a read this old, as the proxy slows requests and has them sent again.
RACE_SECONDS = 3
# A Drainage may be created this long after the gate has let its node through.
PERMIT_SECONDS = 5 + RACE_SECONDS


class Shutdown(NamedTuple):
    """A node going down, and the cluster at that revision."""

    node: object
    requests: list  # the Drainages that asked for the end of this boot
    pods: list


def violations(played):
    for kind in ("nodes", "drainages", "policies"):
        played.history.catch_up(kind)
    checks = (_limits, _control_plane, _drained, _once, _pauses, _truth, _requests, _no_mark_left)
    for check in checks:
        yield from dict.fromkeys(check(played))


def of_pool(played, world):
    return [each for each in world["drainages"].values() if each.spec.node_name in played.pool]


def first_seen(played, kind):
    """Returns when the watch first showed each object, by UID."""
    seen = {}
    for change, _, _ in played.history.replay():
        if change.kind == kind and change.value:
            seen.setdefault(change.value.uid, change.seen_at)
    return seen


def _shutdowns(played):
    for change, before, world in played.history.replay():
        node = change.value
        if change.kind != "nodes" or change.name not in played.pool:
            continue
        if before and before.ready and not node.ready:
            at = next(parse_time(each.since) for each in node.readings if each.type == "Ready")
            requests = [
                each
                for each in of_pool(played, world)
                if each.spec.node_name == node.name and is_requested(each, at - RACE_SECONDS)
                if each.outage.reboot.boot_id == node.boot_id
            ]
            requests.sort(key=lambda each: not cordons.holds(each, node))
            pods = [pod for pod in world["pods"].values() if pod.node == node.name]
            yield Shutdown(node, requests, pods)


def _limits(played):
    """A policy takes a node only while fewer than its limit are out, whoever took them."""
    created, limits = first_seen(played, "drainages"), {}  # each limit's last time, by policy
    for change, before, world in played.history.replay():
        for policy in (*world["policies"].values(), *[before] * (change.kind == "policies")):
            if policy:
                times = limits.setdefault(policy.uid, {})
                times[policy.spec.max_unavailable.number] = change.seen_at
        new = change.value
        if change.kind != "drainages" or before or not (new and new.roll):
            continue
        if new.spec.node_name not in played.pool:
            continue
        since = change.seen_at - PERMIT_SECONDS

        def limit_of(drainage, since=since):
            times = limits[drainage.roll.uid]
            return max((limit for limit, at in times.items() if at > since), default=1)

        every = of_pool(played, world)
        own = {d.spec.node_name for d in every if d.roll == new.roll and is_under_way(d)}
        if len(own) > limit_of(new):
            yield f"{new.roll.name} was at work on {sorted(own)}, at {change.revision}"
        # What began a moment ago may have come after this node's permit: a person's Drainage,
        # which no limit holds, or that of a policy with a higher limit.
        counted = [each for each in every if each.roll or created[each.uid] < since]
        recent = [each for each in counted if created[each.uid] >= since and each.is_open]
        out = {each.spec.node_name for each in counted if _is_out(each, world)}
        is_out_already = world["nodes"][new.spec.node_name].unschedulable
        if len(out) > max(map(limit_of, recent)) and not is_out_already:
            yield f"{new.name} made these out: {sorted(out)}, at {change.revision}"


def _is_out(drainage, world):
    node = world["nodes"][drainage.spec.node_name]
    return "pool" in node.labels and (is_under_way(drainage) or cordons.holds(drainage, node))


def _control_plane(played):
    """Only one control-plane node at a time is cordoned or down, also for people's Drainages."""
    for change, _, world in played.history.replay():
        nodes = filter(None, map(world["nodes"].get, played.control_plane))
        out = [node.name for node in nodes if node.unschedulable or not node.ready]
        if len(out) > 1:
            yield f"these control-plane nodes were out together: {out}"
        if change.name == played.bystander and change.value and change.value.unschedulable:
            yield f"{change.name} was cordoned"


def _drained(played):
    """A node goes down only on a request, and only cordoned and empty.

    A pod that was put on it after the request's own look is excused, as no watch is instant.
    """
    landed = first_seen(played, "pods")
    for node, requests, pods in _shutdowns(played):
        if not requests:
            yield f"{node.name} was rebooted unasked"
            continue
        asked = requests[0]
        looked_at = asked.outage.reboot.asked_at - RACE_SECONDS
        left = [p.name for p in pods if not p.name.startswith("late") or landed[p.uid] < looked_at]
        if left or not (node.unschedulable and asked.outage.drained_at):
            yield f"{asked.name} rebooted its node undrained, with the pods {left}"


def _once(played):
    """A Drainage reboots its node once. A policy does so once in a cooldown, and on a signal."""
    times = Counter()
    for node, requests, _ in _shutdowns(played):
        for asked in requests[:1]:
            times[asked.roll.name if asked.roll else asked.name, node.name] += 1
            if asked.roll and (node.name, node.boot_id) not in played.signalled:
                yield f"{asked.name} rebooted a node that had not signalled since its last boot"
    yield from (f"{who} rebooted {node} {n} times" for (who, node), n in times.items() if n > 1)


def while_stopped(played):
    """Yields each revision of a Drainage whose policy is paused or deleted.

    With it comes the time after which the sidecar cannot have missed that.
    """
    stopped_at = {}  # by the policy's UID
    for change, before, world in played.history.replay():
        new = change.value
        if change.kind == "policies":
            if before and not (new and new.uid == before.uid):
                stopped_at.setdefault(before.uid, change.seen_at)
            if new and new.paused:
                stopped_at.setdefault(new.uid, change.seen_at)
            elif new:
                stopped_at.pop(new.uid, None)
        if change.kind != "drainages" or not (new and new.spec.node_name in played.pool):
            continue
        if new.is_open and is_stopped(new, world["policies"]):
            yield new, stopped_at[policy_uid(new)] + RACE_SECONDS


def _pauses(played):
    """A policy that is paused or deleted asks for no reboot and takes no node.

    The round itself waits for each earlier request to be withdrawn, and `_drained` shows that no
    node went down without one.
    """
    for new, too_late in while_stopped(played):
        if new.created > too_late:
            yield f"{new.name} was created while its policy was stopped"
        if new.outage and new.outage.reboot and new.outage.reboot.asked_at > too_late:
            yield f"{new.name} asked for a reboot while its policy was stopped"


def _truth(played):
    """A reboot that is Done has happened, and only what a person did makes an outage fail."""
    of_people = {each.spec.node_name for each in played.crew.drainages() if not each.roll}
    boots_at_start = {}
    for change, _, world in played.history.replay():
        new = change.value
        if change.kind != "drainages" or not (new and new.outage):
            continue
        if (name := new.spec.node_name) not in played.pool:
            continue
        boot_id = new.outage.checkpoint.before.boot_id
        first_boot = boots_at_start[new.uid] = boots_at_start.get(new.uid) or boot_id
        is_done = new.outage.state is State.DONE
        if is_done and new.spec.reboots and world["nodes"][name].boot_id == first_boot:
            yield f"{new.name} is Done without a reboot"
        # A person's drain is abandoned while another outage's task is on the node.
        is_shared = sum(each.spec.node_name == name for each in of_pool(played, world)) > 1
        met_task = is_shared and new.spec.tasks.run and new.status.outcome == "Abandoned"
        # A policy that is deleted between a task and its reboot leaves the node failed.
        run, policy = new.outage.task(Step.RUN), new.roll and world["policies"].get(new.roll.name)
        is_cut_short = run and run.ended_well and not (policy and policy.uid == new.roll.uid)
        has_cause = (name in of_people and (new.roll or met_task)) or (new.roll and is_cut_short)
        if new.outage.state is State.FAILED and not has_cause:
            yield f"{new.name} failed for no cause: {new.outage.message}"


def _requests(played):
    """By the audit log, the product deletes nothing, and evicts only from nodes that it drains."""
    scene, on_cordoned_node = played.scene, set()
    for _, _, world in played.history.replay():
        nodes = world["nodes"]
        pods = (pod for pod in world["pods"].values() if pod.node in nodes)
        on_cordoned_node |= {pod.name for pod in pods if nodes[pod.node].unschedulable}
    for pod in set(scene.evictions(201)) - on_cordoned_node:
        yield f"{pod} was evicted from a node that was not cordoned"
    if any(each["verb"].startswith("delete") for each in scene.requests()):
        yield "the product deleted something"


def _no_mark_left(played):
    def marked():
        nodes = [played.history.now("nodes")[name] for name in played.pool]
        return [n.name for n in nodes if n.unschedulable or n.is_marked or n.annotations]

    try:
        until("no mark", lambda: not marked(), 60)
    except SandboxError:
        yield f"still cordoned or marked: {marked()}"
