"""Chooses the one word that the page shows for a node or a Drainage. Pure."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from webhook.model import names, outage
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.status import Phase
from webhook.model.task import TaskPhase
from webhook.policy import cordons, marks
from webhook.policy.outcome import is_fully_drained, shortfall


class Badge(StrEnum):
    """The state of a node or a Drainage, as the page names it."""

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
    # These two are only in the history: the node had its turn, and the work was not done.
    SKIPPED = "skipped"
    PUT_OFF = "putOff"


class NodeState(NamedTuple):
    """A node's state, and the Drainages behind it."""

    state: Badge
    source: Drainage | None = None  # the Drainage whose state the node has
    drainage: Drainage | None = None  # the Drainage to show beside the node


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
_CUT_SHORT = {
    outage.State.FAILED: Badge.FAILED,
    outage.State.SKIPPED: Badge.SKIPPED,
    outage.State.WAITING: Badge.PUT_OFF,
}
_BY_STATE_OF_FAILURE: dict[outage.OutageState | None, str] = {
    outage.OutageState.RETURNING: "NotHealthy",
    outage.OutageState.RECOVERING: "NotRecovered",
    outage.OutageState.CHECKING: "TaskFailed",
}


def state_of(drainage: Drainage) -> Badge:
    """Returns the state that a Drainage gives to its node."""
    if drainage.status.phase is not Phase.SUCCEEDED:
        return _BY_PHASE[drainage.status.phase]
    if drainage.outage and drainage.outage.command and drainage.outage.command.failed:
        return Badge.FAILED  # even once it has been skipped
    if drainage.spec.returns and drainage.outage and drainage.outage.state in _AFTER_THE_DRAIN:
        return _AFTER_THE_DRAIN[drainage.outage.state]
    return Badge.DRAINED if is_fully_drained(drainage.spec, drainage.status) else Badge.PARTIAL


def result_of(drainage: Drainage) -> Badge:
    """Returns a Drainage's state for the record, where an outage may end badly after its drain."""
    state = state_of(drainage)
    if not (drainage.spec.then and drainage.outage):
        return state
    if drainage.outage.state is outage.State.DONE and drainage.status.started is None:
        return Badge.DONE  # its `before` task found nothing to do
    is_put_off = drainage.outage.state is outage.State.WAITING and not drainage.cancel
    if is_put_off and state is Badge.CANCELLED:
        return Badge.PUT_OFF  # its roll has stopped the drain, and will try again
    return _CUT_SHORT.get(drainage.outage.state, state) if state is Badge.DRAINED else state


def failure_of(drainage: Drainage) -> str | None:
    """Returns why a drain or the work after it has failed, as a reason that the page can name."""
    status, after = drainage.status, drainage.outage
    if status.phase is Phase.FAILED:
        return status.outcome
    if after and after.command and after.command.failed:
        return "CommandFailed"
    if not (after and after.state is outage.State.FAILED):
        return None
    if any(each.phase in (TaskPhase.FAILED, TaskPhase.LOST) for each in after.tasks):
        return "TaskFailed"
    if drainage.cancel or status.phase is Phase.CANCELLED:
        return "CalledOff"
    if not is_fully_drained(drainage.spec, status):
        return "NotFullyDrained"
    return _BY_STATE_OF_FAILURE.get(after.checkpoint.stopped_in, "NotBack")


def awaits_reboot(drainage: Drainage) -> bool:
    """Whether the node is drained, and its reboot is still to come."""
    is_drained = drainage.outage is not None and drainage.outage.state is outage.State.DRAINED
    return drainage.spec.reboots and drainage.is_open and is_drained


def node_state(node: Node, drainages: Iterable[Drainage]) -> NodeState:
    """Returns a node's state. An ended Drainage counts only while its cordon lasts."""
    own = sorted((each for each in drainages if each.is_for(node)), key=lambda d: d.age_order)
    if active := unfinished(node, own):
        return NodeState(state_of(active[0]), active[0], active[0])
    shown = source = _behind_cordon(node, own)
    # These two states outlast the Drainage's own cordon, but not one that has come after it.
    coming_back = (d for d in reversed(own) if state_of(d) in (Badge.RETURNING, Badge.RECOVERING))
    if (back := next(coming_back, None)) and (not source or source.age_order <= back.age_order):
        if node.unschedulable and state_of(back) is Badge.RECOVERING:
            return NodeState(Badge.CORDONED, None, back)
        return NodeState(state_of(back), back, back)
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
    """Returns the node's drains that have not ended, in the order of their turns."""
    active = (each for each in drainages if each.is_for(node) and not each.status.phase.ended)
    return sorted(active, key=lambda d: (d.status.phase is not Phase.RUNNING, d.age_order))


def _behind_cordon(node: Node, own: list[Drainage]) -> Drainage | None:
    """Returns the Drainage that accounts for the node's present cordon, if any."""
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
