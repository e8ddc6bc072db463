"""A Maintenance's status, to and from its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from webhook.model.meta import Json, format_time, parse_time, without_empty
from webhook.model.workload import WorkloadId


class MaintenancePhase(StrEnum):
    NEW = ""  # the sidecar has not answered yet
    RUNNING = "Running"
    PAUSED = "Paused"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"

    @property
    def ended(self) -> bool:
        return self in ("Succeeded", "Failed", "Cancelled")


class State(StrEnum):
    WAITING = "Waiting"
    DRAINING = "Draining"
    DRAINED = "Drained"
    RECOVERING = "Recovering"
    DONE = "Done"
    SKIPPED = "Skipped"
    FAILED = "Failed"

    @property
    def active(self) -> bool:
        """Whether the node holds one of the places under `maxUnavailable`."""
        return self in (State.DRAINING, State.DRAINED, State.RECOVERING)


@dataclass(frozen=True, slots=True)
class NodeCheckpoint:
    """All that a new leader needs to go on with one node."""

    drainage_uid: str = ""  # empty until the Drainage is known to exist
    withdrawn: bool = False  # it was still queued at a pause, or when the window closed
    own_cordon: bool = False  # the cordon that it found is that of an earlier try
    found_cordoned: bool = False  # by someone else, so it is never lifted
    boot_id: str = ""
    # The available replicas, before the drain, of each workload that it displaces.
    baseline: Mapping[WorkloadId, int] = field(default_factory=dict)
    work_done: bool = False  # another try has only to wait for the workloads
    failure: str = ""  # why it is being given back
    since: int = 0  # when the wait for the workloads began
    recovered_at: int = 0

    @classmethod
    def parse(cls, obj: Json) -> Self:
        return cls(
            obj.get("drainageUID", ""),
            obj.get("withdrawn", False),
            obj.get("ownCordon", False),
            obj.get("foundCordoned", False),
            obj.get("bootID", ""),
            {WorkloadId(*key.split("/")): n for key, n in obj.get("baseline", {}).items()},
            obj.get("workDone", False),
            obj.get("failure", ""),
            obj.get("since", 0),
            obj.get("recoveredAt", 0),
        )

    def to_json(self) -> Json:
        return without_empty(
            drainageUID=self.drainage_uid,
            withdrawn=self.withdrawn,
            ownCordon=self.own_cordon,
            foundCordoned=self.found_cordoned,
            bootID=self.boot_id,
            baseline={"/".join(name): replicas for name, replicas in self.baseline.items()},
            workDone=self.work_done,
            failure=self.failure,
            since=self.since,
            recoveredAt=self.recovered_at,
        )


NO_NODE_CHECKPOINT = NodeCheckpoint()


@dataclass(frozen=True, slots=True)
class NodeStatus:
    name: str
    state: State = State.WAITING
    zone: str = ""
    drainage: str = ""
    message: str = ""
    checkpoint: NodeCheckpoint = NO_NODE_CHECKPOINT

    @classmethod
    def parse(cls, obj: Json) -> Self:
        words = (obj.get(key, "") for key in ("zone", "drainage", "message"))
        zone, drainage, message = words
        checkpoint = (
            NodeCheckpoint.parse(obj["checkpoint"]) if "checkpoint" in obj else NO_NODE_CHECKPOINT
        )
        return cls(obj["name"], State(obj["state"]), zone, drainage, message, checkpoint)

    def to_json(self) -> Json:
        return without_empty(
            name=self.name,
            state=self.state.value,
            zone=self.zone,
            drainage=self.drainage,
            message=self.message,
            checkpoint=self.checkpoint.to_json(),
        )


@dataclass(frozen=True, slots=True)
class MaintenanceStatus:
    phase: MaintenancePhase = MaintenancePhase.NEW
    message: str = ""
    nodes: tuple[NodeStatus, ...] = ()
    next_window: float = 0
    # The checkpoint, which is dropped at the end:
    out_at_start: frozenset[str] = frozenset()  # cordoned or not Ready then, and ever since
    resumes: int = 0  # how many have been acted on
    progress_at: int = 0  # when a node's state last changed, or the window opened

    def in_state(self, *states: State) -> list[NodeStatus]:
        return [each for each in self.nodes if each.state in states]

    @property
    def progress(self) -> str:
        total = len(self.nodes) - len(self.in_state(State.SKIPPED))
        return f"{len(self.in_state(State.DONE))}/{total}" if self.nodes else ""

    @classmethod
    def parse(cls, obj: Json) -> Self:
        checkpoint = obj.get("checkpoint", {})
        return cls(
            MaintenancePhase(obj.get("phase", "")),
            obj.get("message", ""),
            tuple(map(NodeStatus.parse, obj.get("nodes", ()))),
            parse_time(obj["nextWindow"]) if "nextWindow" in obj else 0,
            frozenset(checkpoint.get("outAtStart", ())),
            checkpoint.get("resumes", 0),
            checkpoint.get("progressAt", 0),
        )

    def to_json(self) -> Json:
        return without_empty(
            phase=self.phase.value,
            message=self.message,
            progress=self.progress,
            nodes=[each.to_json() for each in self.nodes],
            nextWindow=self.next_window and format_time(self.next_window),
            checkpoint=without_empty(
                outAtStart=sorted(self.out_at_start),
                resumes=self.resumes,
                progressAt=self.progress_at,
            ),
        )
