"""The status of a roll. It only sums up: each node's outage is on its Drainage."""

from enum import StrEnum
from typing import Any

import msgspec

from webhook.model.outage import State
from webhook.model.stored import Stored, Time
from webhook.model.wait import Ref, Wait


class RollPhase(StrEnum):
    NEW = ""  # the sidecar has not answered yet
    RUNNING = "Running"
    PAUSED = "Paused"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"

    @property
    def ended(self) -> bool:
        return self in ("Succeeded", "Failed", "Cancelled")


class RollCondition(Stored, frozen=True):
    type: str
    status: str
    reason: str
    message: str
    last_transition_time: Time


class NodeStatus(Stored, frozen=True):
    """An entry of a roll's `status.nodes`."""

    name: str
    state: State
    zone: str = ""
    drainage: str = ""  # its latest
    message: str = ""
    replaced_by: str = ""
    # Only until it is done: its cordon is then known for ours, even once the Drainage is deleted.
    drainage_uid: str = msgspec.field(name="drainageUID", default="")
    signal: str = ""  # of a policy, like all that follow
    since: Time | None = None  # when the signal was raised
    done_at: Time | None = None
    acted_on: tuple[str, ...] = ()  # the labels and taints that have stood since it was done
    retries: int = 0  # how many tries in a row have come to nothing
    retry_at: Time | None = None  # the node is not tried again before this
    blocked_by: Ref | None = None  # what the last try failed on, if that needs a person
    recurrences: int = 0  # after how many returns in a row the signal was soon back
    checkpoint: dict[str, Any] | None = None  # only in format 2, which kept the outage here


class RollCheckpoint(Stored, frozen=True):
    out_at_start: tuple[str, ...] = ()  # cordoned or not Ready then, and ever since
    resumes: int = 0  # how many have been acted on
    progress_at: int = 0  # when a node's state last changed, or the window opened
    window_closes: int = 0  # the next closing, while any node is not done


class NodeCounts(Stored, frozen=True):
    """A policy's nodes, for `kubectl get`."""

    matching: int
    signalling: int
    out: int
    failed: int


class Blocked(Stored, frozen=True):
    """The nodes that a roll could not drain under its present spec."""

    node_count: int
    nodes: tuple[str, ...]
    message: str
    workloads: tuple[Ref, ...] = ()  # or the pods or budgets that have stalled a drain
    remedies: tuple[dict[str, Any], ...] = ()  # fields of `spec.drain` that together lift it
    unresolved: tuple[str, ...] = ()  # the findings that no field lifts


class WhyLeft(StrEnum):
    """Why a window closed with nodes left."""

    PAUSED = "Paused"  # by a person or by a failure
    BLOCKED = "Blocked"  # some nodes could not be drained
    OUT_OF_TIME = "OutOfTime"  # the roll was at work, and nothing was stuck
    NOT_RUNNING = "NotRunning"  # no sidecar looked after the roll when the window closed
    HELD = "Held"  # by anything else, which the waits name

    @classmethod
    def _missing_(cls, value: object) -> "WhyLeft":
        return cls.HELD  # a later release may add a reason


class LastWindow(Stored, frozen=True):
    """The last window that closed before a roll's nodes were done."""

    closed_at: Time
    reason: WhyLeft
    node_count: int = 0  # of the nodes that were due by then, and still wait or have failed
    nodes: tuple[str, ...] = ()
    waiting_for: tuple[Wait, ...] = ()  # just before it closed
    workloads: tuple[Ref, ...] = ()  # those of `blocked` at that time


class RollStatus(Stored, frozen=True):
    phase: RollPhase = RollPhase.NEW
    message: str = ""
    progress: str = ""
    counts: NodeCounts | None = None
    waiting_for: tuple[Wait, ...] = ()
    blocked: Blocked | None = None
    conditions: tuple[RollCondition, ...] = ()
    observed_generation: int = 0
    start_time: Time | None = None
    completion_time: Time | None = None
    next_window: Time | None = None
    last_window: LastWindow | None = None
    nodes: tuple[NodeStatus, ...] = ()
    checkpoint: RollCheckpoint = RollCheckpoint()

    def in_state(self, *states: State) -> list[NodeStatus]:
        return [each for each in self.nodes if each.state in states]

    def condition(self, kind: str) -> RollCondition | None:
        return next((each for each in self.conditions if each.type == kind), None)

    def holds(self, kind: str) -> bool:
        """Whether `Ready`, `Reconciling` or `Stalled` is True."""
        return (condition := self.condition(kind)) is not None and condition.status == "True"
