"""Waiting for the workloads that a node displaced to be as available as before."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from webhook.model.maintenance_status import NodeCheckpoint, NodeStatus, State
from webhook.model.meta import NEVER, format_time
from webhook.model.node import Node
from webhook.model.text import some
from webhook.model.workload import WorkloadId
from webhook.policy.maintenance.view import View


class Recovery(NamedTuple):
    """With neither `waits_for` nor `failure`, the node's place is free."""

    checkpoint: NodeCheckpoint
    waits_for: str = ""
    until: float = NEVER
    failure: str = ""


def baseline(name: str, entries: Iterable[NodeStatus], view: View) -> dict[WorkloadId, int]:
    """A workload that another node has displaced is taken as it was before that, too."""
    earlier = [
        each.checkpoint.baseline for each in entries if each.state.active or each.name == name
    ]
    return {
        key: max([workload.available_replicas, *(each.get(key, 0) for each in earlier)])
        for key in sorted({pod.workload for pod in view.pods[name] if not pod.finished})
        if (workload := view.workloads.get(key))
    }


def recovery(entry: NodeStatus, node: Node | None, view: View) -> Recovery:
    spec, checkpoint, now = view.maintenance.spec, entry.checkpoint, view.now
    short = _short(checkpoint, view) if spec.recover_seconds else {}
    lacking = list(short.values())
    if node and not node.ready and not view.retires and spec.recover_seconds:
        lacking.insert(0, "the node (not Ready)")
    if not lacking:
        return _soak(checkpoint, view)
    checkpoint = replace(checkpoint, recovered_at=0)
    if len(short) == len(lacking) and short.keys() <= _displaced_by_others(entry, view):
        # Their pods may be tied to a node that is still out, so the time does not count.
        return Recovery(
            replace(checkpoint, since=0), f"{some(lacking)}, with other nodes still out"
        )
    checkpoint = replace(checkpoint, since=checkpoint.since or int(now))
    until = checkpoint.since + spec.recover_seconds + 1
    if now < until:
        return Recovery(checkpoint, f"{some(lacking)}, until {format_time(until)}", until)
    failure = f"{some(lacking)} had not recovered after {spec.recover_seconds} s"
    return Recovery(checkpoint, failure=failure)


def _soak(checkpoint: NodeCheckpoint, view: View) -> Recovery:
    seconds = view.maintenance.spec.soak_seconds
    checkpoint = replace(checkpoint, recovered_at=checkpoint.recovered_at or math.ceil(view.now))
    until = checkpoint.recovered_at + seconds
    if not seconds or view.now >= until:
        return Recovery(checkpoint)
    return Recovery(checkpoint, f"the soak to end at {format_time(until)}", until)


def _short(checkpoint: NodeCheckpoint, view: View) -> dict[WorkloadId, str]:
    short = {}
    for key, before in checkpoint.baseline.items():
        if workload := view.workloads.get(key):
            wanted = min(before, workload.replicas)
            if workload.available_replicas < wanted:
                short[key] = f"{key} ({workload.available_replicas} of {wanted} available)"
    return short


def _displaced_by_others(entry: NodeStatus, view: View) -> set[WorkloadId]:
    out = view.maintenance.status.in_state(State.DRAINING, State.DRAINED)
    return {key for each in out if each.name != entry.name for key in each.checkpoint.baseline}
