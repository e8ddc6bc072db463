"""Builds the `RollView` of a roll, and says which changes in the cluster bear on it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind
from webhook.model.roll_status import RollPhase, RollStatus
from webhook.model.selector import parse_selector
from webhook.policy.outage import format_2
from webhook.policy.rolls import maintenance
from webhook.policy.rolls.pool import RollView
from webhook.sidecar.controllers import Shared
from webhook.sidecar.controllers.roll import actions


@dataclass
class RollState:
    """What is kept between the steps of one roll. None of it is needed after a restart."""

    status: RollStatus | None = None  # as last worked out
    written_at: float = float("-inf")  # monotonic, like the next
    created: dict[str, float] = field(default_factory=dict)  # Drainages that no cache shows yet
    found: list[Drainage] = field(default_factory=list)  # that had the name of the next one
    refusals: dict[str, str] = field(default_factory=dict)  # by node
    trouble: str = ""  # why the last step failed


def observe(shared: Shared, roll: Roll, state: RollState) -> RollView:
    status = state.status or roll.status
    if roll.resumes != status.checkpoint.resumes:
        state.refusals.clear()
    cached = shared.drainages.values()
    migrated = [actions.migrate(shared, roll, entry) for entry in format_2.due(roll, status)]
    own = {
        d.name: d
        for d in (*state.found, *cached, *migrated)
        if d and d.roll and d.roll.uid == roll.uid
    }
    state.found = []
    for entry in status.nodes:  # one that the status names is gone only if the API server says so
        if (
            entry.state.active
            and entry.drainage not in own
            and (read := shared.drainages.reread(entry.drainage))
        ):
            own[read.name] = read
    policies = (
        d for d in cached if d.roll and d.roll.kind is RollKind.POLICY and d.name not in own
    )
    return RollView(
        roll,
        status,
        shared.now(),
        {node.name: node for node in _nodes(shared, roll)},
        _latest(own.values()),
        state.refusals,
        _latest(policies) if roll.is_policy else {},
    )


def bears_on(roll: Roll, old: Node | None, new: Node | None) -> bool:
    if not roll.is_policy:
        return any(node and node.name in roll.spec.node_names for node in (old, new))
    selector = parse_selector(roll.spec.node_selector)
    return any(node and selector.matches(node.labels) for node in (old, new))


def facts_of(node: Node | None) -> object:
    """All of a node that may bear on a roll. A heartbeat changes none of it."""
    if node is None:
        return None
    return node.uid, node.unschedulable, node.labels, node.taint_keys, node.readings


def _nodes(shared: Shared, roll: Roll) -> Iterable[Node]:
    cache = shared.cluster.nodes
    if roll.is_policy:
        selector = parse_selector(roll.spec.node_selector)
        return (node for node in cache.values() if selector.matches(node.labels))
    is_new = roll.status.phase is RollPhase.NEW  # and a node may have joined a moment ago
    nodes = (
        cache.get(name) or (cache.reread(name) if is_new else None) for name in roll.spec.node_names
    )
    return (node for node in nodes if node and maintenance.is_for(roll, node))


def _latest(drainages: Iterable[Drainage]) -> dict[str, Drainage]:
    """Creation times have whole seconds. Of two tries in one second, the first was put off."""

    def order(each: Drainage) -> tuple[float, bool, int]:
        return each.created, not (each.outage and each.outage.again), each.version

    return {each.spec.node_name: each for each in sorted(drainages, key=order) if not each.restored}
