"""The one word that the page shows for a node or a Drainage. Pure."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.status import Phase
from webhook.policy import marks


class State(StrEnum):
    SCHEDULABLE = "schedulable"
    CORDONED = "cordoned"
    QUEUED = "queued"
    DRAINING = "draining"
    DRAINED = "drained"
    PARTIAL = "partial"  # it succeeded, yet pods may still run on the node
    CANCELLED = "cancelled"
    FAILED = "failed"


class NodeState(NamedTuple):
    state: State
    drainage: Drainage | None = None  # the one that explains it, or a later one that failed


_BY_PHASE = {
    Phase.NEW: State.QUEUED,
    Phase.PENDING: State.QUEUED,
    Phase.RUNNING: State.DRAINING,
    Phase.SUCCEEDED: State.DRAINED,
    Phase.CANCELLED: State.CANCELLED,
    Phase.FAILED: State.FAILED,
}


def state_of(drainage: Drainage) -> State:
    state = _BY_PHASE[drainage.status.phase]
    has_exceptions = drainage.status.left_behind or drainage.spec.pod_selector
    return State.PARTIAL if state is State.DRAINED and has_exceptions else state


def node_state(node: Node, drainages: Iterable[Drainage]) -> NodeState:
    """An ended Drainage gives its state to a node only while the cordon of its time lasts."""
    own = sorted((each for each in drainages if each.is_for(node)), key=lambda d: d.age_order)
    if active := _active(own):
        return NodeState(state_of(active), active)
    if ended := _behind_cordon(node, own):
        state = state_of(ended)
    else:
        state = State.CORDONED if node.unschedulable else State.SCHEDULABLE
    # An abandoned drain leaves the node as it was, and must not look as if nobody had asked.
    if own and own[-1].status.phase is Phase.FAILED and not own[-1].uncordon:
        return NodeState(state, own[-1])
    return NodeState(state, ended)


def _active(own: list[Drainage]) -> Drainage | None:
    active = (each for each in own if not each.status.phase.ended)
    return min(active, key=lambda each: each.status.phase is not Phase.RUNNING, default=None)


def _behind_cordon(node: Node, own: list[Drainage]) -> Drainage | None:
    if node.cordon_owner:
        return next((each for each in own if each.uid == node.cordon_owner), None)
    # Under someone else's cordon, the conditions show that a drain has run since it was set.
    if node.conditions and not marks.are_stale(node):
        return next((each for each in reversed(own) if each.status.condition("Started")), None)
    return None
