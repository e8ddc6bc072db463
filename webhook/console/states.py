"""The one word that the page shows for a node or a Drainage. Pure."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from webhook.model import names, outage
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.status import Phase
from webhook.policy import cordons, marks
from webhook.policy.outcome import is_fully_drained, shortfall


class Badge(StrEnum):
    SCHEDULABLE = "schedulable"
    CORDONED = "cordoned"
    QUEUED = "queued"
    DRAINING = "draining"
    DRAINED = "drained"
    PARTIAL = "partial"  # it succeeded, yet the node is not fully drained
    RETURNING = "returning"
    RECOVERING = "recovering"
    DONE = "done"  # of a Drainage alone: its node is back
    CANCELLED = "cancelled"
    FAILED = "failed"


class NodeState(NamedTuple):
    state: Badge
    source: Drainage | None = None  # the one whose state the node has
    drainage: Drainage | None = None  # the one to show beside it


_BY_PHASE = {
    Phase.NEW: Badge.QUEUED,
    Phase.PENDING: Badge.QUEUED,
    Phase.RUNNING: Badge.DRAINING,
    Phase.CANCELLED: Badge.CANCELLED,
    Phase.FAILED: Badge.FAILED,
}
_AFTER_THE_DRAIN = {
    outage.State.RETURNING: Badge.RETURNING,
    outage.State.RECOVERING: Badge.RECOVERING,
    outage.State.DONE: Badge.DONE,
    outage.State.FAILED: Badge.FAILED,
}


def state_of(drainage: Drainage) -> Badge:
    if drainage.status.phase is not Phase.SUCCEEDED:
        return _BY_PHASE[drainage.status.phase]
    if drainage.outage and drainage.outage.command and drainage.outage.command.failed:
        return Badge.FAILED  # even once it has been skipped
    if drainage.spec.returns and drainage.outage and drainage.outage.state in _AFTER_THE_DRAIN:
        return _AFTER_THE_DRAIN[drainage.outage.state]
    return Badge.DRAINED if is_fully_drained(drainage.spec, drainage.status) else Badge.PARTIAL


def node_state(node: Node, drainages: Iterable[Drainage]) -> NodeState:
    """An ended Drainage gives its state to a node only while the cordon of its time lasts."""
    own = sorted((each for each in drainages if each.is_for(node)), key=lambda d: d.age_order)
    if active := unfinished(node, own):
        return NodeState(state_of(active[0]), active[0], active[0])
    for each in reversed(own):  # these two outlast a cordon
        if state_of(each) in (Badge.RETURNING, Badge.RECOVERING):
            return NodeState(state_of(each), each, each)
    shown = source = _behind_cordon(node, own)
    if source and state_of(source) is Badge.DONE:
        shown = source = None
    if source and state_of(source) is Badge.DRAINED and not marks.is_drained(node):
        source = None
    # An abandoned drain leaves the node as it was, and must not look as if nobody had asked.
    if own and state_of(own[-1]) is Badge.FAILED and not own[-1].uncordon:
        shown = own[-1]
    if source:
        return NodeState(state_of(source), source, shown)
    return NodeState(Badge.CORDONED if node.unschedulable else Badge.SCHEDULABLE, None, shown)


def unfinished(node: Node, drainages: Iterable[Drainage]) -> list[Drainage]:
    """In the order of their turns."""
    active = (each for each in drainages if each.is_for(node) and not each.status.phase.ended)
    return sorted(active, key=lambda d: (d.status.phase is not Phase.RUNNING, d.age_order))


def _behind_cordon(node: Node, own: list[Drainage]) -> Drainage | None:
    if cordons.is_ours(node):
        return cordons.owner_of(node, own)
    mark = node.condition(names.DRAINED)
    if mark is None or cordons.is_stale(node):
        return None
    if node.marked_by:
        return next((each for each in own if each.uid == node.marked_by), None)
    # Marks of an earlier release name no Drainage, but tell how it ended. If the last on record
    # ended otherwise, they are those of a later one that has been deleted.
    last = next((each for each in reversed(own) if each.status.started is not None), None)
    if last and mark.reason in (last.status.outcome, shortfall(last.spec, last.status)):
        return last
    return None
