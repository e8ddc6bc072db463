"""Which nodes may start now: within `maxUnavailable`, and in one zone at a time."""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from webhook.model.maintenance_status import NodeCheckpoint, NodeStatus, State
from webhook.model.text import some
from webhook.policy.admission.naming import drainage_name
from webhook.policy.maintenance.order import is_out
from webhook.policy.maintenance.recovery import baseline
from webhook.policy.maintenance.view import View


class Turns(NamedTuple):
    starting: Sequence[NodeStatus]
    held_by: str = ""  # what keeps the next from starting, other than its own nodes at work


def turns(entries: Sequence[NodeStatus], out_at_start: Set[str], view: View) -> Turns:
    limit = view.maintenance.spec.max_unavailable
    active = [each for each in entries if each.state.active]
    waiting = [each for each in entries if each.state is State.WAITING]
    if not waiting:
        return Turns([])
    zone = (active or waiting)[0].zone
    others = {each.name for each in entries if _is_unavailable(each, out_at_start, view)}
    unavailable = others.union(each.name for each in active)
    starting: list[NodeStatus] = []
    not_ready = []
    for entry in (each for each in waiting if each.zone == zone):
        node = view.nodes[entry.name]
        # Nothing would confirm that its pods have stopped, so it could only fail.
        if not node.ready and not view.retires:
            not_ready.append(entry.name)
        # A node that is out already takes nothing more from the pool.
        elif len(active) + len(starting) < limit and (is_out(node) or len(unavailable) < limit):
            starting.append(entry)
            unavailable.add(entry.name)
    if starting:
        return Turns(starting)
    if others and len(unavailable) >= limit:
        return Turns(
            [], f"{some(others)} to be Ready and schedulable, as maxUnavailable is {limit}"
        )
    return Turns([], f"{some(not_ready)} to be Ready" if not_ready else "")


def started(entry: NodeStatus, entries: Sequence[NodeStatus], view: View) -> NodeStatus:
    node, is_own = view.nodes[entry.name], view.own_cordon(entry) is not None
    checkpoint = NodeCheckpoint(
        own_cordon=is_own,
        found_cordoned=node.unschedulable and not is_own,
        boot_id=node.boot_id,
        baseline=baseline(entry.name, entries, view),
    )
    name = drainage_name(entry.name, int(view.now * 1000))
    return replace(entry, state=State.DRAINING, drainage=name, message="", checkpoint=checkpoint)


def _is_unavailable(entry: NodeStatus, out_at_start: Set[str], view: View) -> bool:
    """For a node that holds no place of its own."""
    node = view.nodes.get(entry.name)
    is_retired = view.retires and entry.state is State.DONE
    is_exempt = entry.state.active or is_retired or entry.name in out_at_start
    return node is not None and is_out(node) and not is_exempt
