"""Everything that a decision about an outage is based on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.outage import NodeBefore, Outage, OutageCheckpoint, OutageState, State, Timers
from webhook.model.pod import Pod
from webhook.model.roll import Roll
from webhook.model.roll_spec import OnFailure, RollKind
from webhook.model.spec import Spec
from webhook.model.stored import replace
from webhook.model.surroundings import Surroundings
from webhook.model.task import TaskPod
from webhook.model.wait import Ref, Wait
from webhook.model.workload import Workload, WorkloadId
from webhook.policy import cordons
from webhook.policy.drain.result import Blocker

NEW_OUTAGE = Outage(State.WAITING, checkpoint=OutageCheckpoint(OutageState.QUEUED))


@dataclass(frozen=True)
class OutageContext:
    """A Drainage, and what the sidecar knows of the cluster around it."""

    drainage: Drainage  # with the status that its drain has just been given
    node: Node | None  # None once it is deleted, even if another node has its name
    now: float
    # The roll that made the Drainage, or the policy that has since been created under its name.
    roll: Roll | None = None
    same_node: Sequence[Drainage] = ()  # the node's Drainages
    is_outside_window: bool = False  # by its roll's window as that is now
    gate_wait: Wait | None = None  # why the gate keeps the drain from starting
    blockers: Sequence[Blocker] = ()  # of the running drain
    others: Sequence[Drainage] = ()  # every other open outage
    nodes: Mapping[str, Node] = field(default_factory=dict)  # every node, until the work has ended
    successor: Node | None = None  # the node that replaces a deleted one
    workloads: Mapping[WorkloadId, Workload] = field(default_factory=dict)
    task_pods: Mapping[str, TaskPod] | None = None  # by name; None while they cannot be listed
    task_refusals: Mapping[str, str] = field(default_factory=dict)  # why one could not be made
    # When the roll's window is next open, from now on, once the outage's own has closed.
    next_window: tuple[float, float] = (0, NEVER)

    # The rest is read only when a handler's result asks for it.
    pods: Sequence[Pod] | None = None  # of the node, or of its successor
    surroundings: Surroundings = field(default_factory=Surroundings)  # of those pods
    is_fresh: bool = False  # whether the pods and the node were read just now
    workload_pods: Mapping[WorkloadId, Sequence[Pod]] = field(default_factory=dict)
    # Whether each DaemonSet has a pod yet to place, or None if the DaemonSet has gone.
    daemon_sets: Mapping[WorkloadId, bool | None] = field(default_factory=dict)

    @property
    def spec(self) -> Spec:
        return self.drainage.spec

    @property
    def node_name(self) -> str:
        return self.drainage.spec.node_name

    @property
    def node_ref(self) -> Ref:
        return Ref("Node", self.node_name)

    @property
    def outage(self) -> Outage:
        return self.drainage.outage or NEW_OUTAGE

    @property
    def state(self) -> OutageState:
        return self.outage.machine_state

    @property
    def checkpoint(self) -> OutageCheckpoint:
        return self.outage.checkpoint

    @property
    def before(self) -> NodeBefore:
        return self.outage.checkpoint.before

    @property
    def timers(self) -> Timers:
        return self.outage.checkpoint.timers

    @property
    def window_closes(self) -> float:
        """When the window in which this outage may begin its drain or its work closes."""
        closes = self.checkpoint.window_closes or self.drainage.window_closes
        # A freeze or a window that someone has added since also keeps the work from beginning.
        is_shut = self.is_outside_window and self.outage.drained_at is not None
        return min(closes, self.now) if is_shut else closes

    def with_outage(self, outage: Outage) -> Self:
        if outage == self.drainage.outage:
            return self
        status = replace(self.drainage.status, outage=outage)
        return replace(self, drainage=replace(self.drainage, status=status))

    def with_checkpoint(self, checkpoint: OutageCheckpoint) -> Self:
        return self.with_outage(replace(self.outage, checkpoint=checkpoint))

    def with_timers(self, timers: Timers) -> Self:
        return self.with_checkpoint(replace(self.checkpoint, timers=timers))

    @property
    def is_of_policy(self) -> bool:
        link = self.drainage.roll
        return link is not None and link.kind is RollKind.POLICY

    @property
    def is_policy_deleted(self) -> bool:
        """Whether the policy that made the Drainage is gone, even if a new one has its name.

        The new policy does take over an outage that has failed, so that a resume can finish it.
        """
        link = self.drainage.roll
        # `resumes_of` is the UID of the policy that last saw this outage as failed.
        owners = (link and link.uid, self.checkpoint.resumes_of)
        return self.is_of_policy and not (self.roll and self.roll.uid in owners)

    @property
    def has_live_roll(self) -> bool:
        """Whether there is a roll that could make another Drainage for the node."""
        return self.roll is not None and not (self.roll.status.phase.ended or self.roll.cancel)

    @property
    def is_paused(self) -> bool:
        """Whether a person, or the failure of another node, has paused the roll."""
        roll = self.roll
        if roll is None or not self.has_live_roll:
            return False
        if roll.is_paused:
            return True
        # The roll's status may not show the failure yet.
        return any(_has_just_failed(each, roll) for each in self.others)

    @property
    def is_node_lost(self) -> bool:
        """Whether the node has been deleted, though it was to return."""
        return self.node is None and self.spec.returns

    @property
    def has_rebooted(self) -> bool:
        return self.node is not None and self.node.boot_id != self.before.boot_id

    @property
    def is_uncordoned(self) -> bool:
        """Whether someone has uncordoned the node, even if they have cordoned it again since."""
        node = self.node
        return node is not None and cordons.is_released(node, self.before.has_foreign_cordon)

    @property
    def holds_cordon(self) -> bool:
        return self.node is not None and cordons.holds(self.drainage, self.node)

    @property
    def is_taken_over(self) -> bool:
        """Whether the node's cordon is now another Drainage's."""
        return self.node is not None and cordons.is_ours(self.node) and not self.holds_cordon


def _has_just_failed(other: Drainage, roll: Roll) -> bool:
    """Whether this is a failure that pauses the roll, and that nobody has answered."""
    outage, link = other.outage, other.roll
    if not (outage and link and link.uid == roll.uid and roll.spec.on_failure is OnFailure.PAUSE):
        return False
    is_answered = (
        outage.checkpoint.resumes != roll.resumes or other.spec.node_name in roll.spec.skip
    )
    return outage.machine_state is OutageState.FAILED and not is_answered
