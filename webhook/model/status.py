"""A Drainage's status, to and from its stored form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from webhook.model.meta import Condition, Json


class Phase(StrEnum):
    NEW = ""  # the sidecar has not answered yet
    PENDING = "Pending"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"

    @property
    def ended(self) -> bool:
        return self in (Phase.SUCCEEDED, Phase.FAILED, Phase.CANCELLED)


class Counts(NamedTuple):
    removed: int = 0
    remaining: int = 0
    ignored: int = 0

    @property
    def progress(self) -> str:
        return f"{self.removed}/{self.removed + self.remaining}"


class PodNote(NamedTuple):
    """An entry of `blockers` or `leftBehind`."""

    namespace: str
    name: str
    reason: str
    message: str
    stuck: bool = False

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"

    @classmethod
    def parse(cls, obj: Json) -> Self:
        return cls(**{key: obj[key] for key in cls._fields if key in obj})

    def to_json(self) -> Json:
        return {key: value for key, value in self._asdict().items() if value is not False}


class Landings(NamedTuple):
    """How many pods of a group the node has had during the drain."""

    in_all: int
    at_once: int


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """All that a new leader needs to go on with a drain. It is dropped when the drain ends."""

    order: int = 0  # breaks ties in the queue, as creation times have whole seconds only
    found_cordoned: bool = False
    found_owner: str = ""  # the Drainage whose cordon this one took over
    checked: bool = False  # the check after the cordon has passed
    pods: frozenset[str] = frozenset()  # tokens of the pods counted as remaining
    returned: frozenset[str] = frozenset()  # those among them that are out of rounds
    landings: Mapping[str, Landings] = field(default_factory=dict)  # by the group's token
    expects_returns: bool = False

    @classmethod
    def parse(cls, obj: Json) -> Self:
        landings = re.findall(r"(\w+)=(\d+)/(\d+)", obj.get("landings", ""))
        return cls(
            obj.get("order", 0),
            obj.get("foundCordoned", False),
            obj.get("foundOwner", ""),
            obj.get("checked", False),
            frozenset(obj.get("pods", "").split()),
            frozenset(obj.get("returned", "").split()),
            {key: Landings(int(in_all), int(at_once)) for key, in_all, at_once in landings},
            obj.get("expectsReturns", False),
        )

    def to_json(self) -> Json:
        return _without_empty(
            order=self.order,
            foundCordoned=self.found_cordoned,
            foundOwner=self.found_owner,
            checked=self.checked,
            pods=" ".join(sorted(self.pods)),
            returned=" ".join(sorted(self.returned)),
            landings=" ".join(
                f"{k}={n.in_all}/{n.at_once}" for k, n in sorted(self.landings.items())
            ),
            expectsReturns=self.expects_returns,
        )


NO_CHECKPOINT = Checkpoint()


@dataclass(frozen=True, slots=True)
class Status:
    phase: Phase = Phase.NEW
    message: str = ""
    conditions: tuple[Condition, ...] = ()
    pods: Counts | None = None
    blockers: tuple[PodNote, ...] = ()
    left_behind: tuple[PodNote, ...] = ()
    node_uid: str = ""
    checkpoint: Checkpoint = NO_CHECKPOINT

    def condition(self, kind: str) -> Condition | None:
        return next((each for each in self.conditions if each.type == kind), None)

    @property
    def outcome(self) -> str:
        """How it first ended: the reason of `Finished`, or else the phase."""
        finished = self.condition("Finished")
        return finished.reason if finished else self.phase.value

    @classmethod
    def parse(cls, obj: Json) -> Self:
        pods, checkpoint = obj.get("pods"), obj.get("checkpoint")
        return cls(
            Phase(obj.get("phase", "")),
            obj.get("message", ""),
            tuple(map(Condition.parse, obj.get("conditions", ()))),
            Counts(*(pods.get(key, 0) for key in Counts._fields)) if pods else None,
            tuple(map(PodNote.parse, obj.get("blockers", ()))),
            tuple(map(PodNote.parse, obj.get("leftBehind", ()))),
            obj.get("nodeUID", ""),
            Checkpoint.parse(checkpoint) if checkpoint else NO_CHECKPOINT,
        )

    def to_json(self) -> Json:
        pods = self.pods
        return _without_empty(
            phase=self.phase.value,
            message=self.message,
            conditions=[each.to_json() for each in self.conditions],
            pods=pods and {"total": sum(pods), **pods._asdict()},
            progress=pods and pods.progress,
            blockers=[each.to_json() for each in self.blockers],
            leftBehind=[each.to_json() for each in self.left_behind],
            nodeUID=self.node_uid,
            checkpoint=self.checkpoint.to_json(),
        )


def _without_empty(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value}
