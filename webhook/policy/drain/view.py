"""What goes into a decision about a Drainage, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

from webhook.model.budget import Budget
from webhook.model.drainage import Drainage
from webhook.model.meta import Condition
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.status import Status
from webhook.model.surroundings import Surroundings

NEVER = float("inf")


class Move(NamedTuple):
    """An eviction, or Surge's release of a pod from its ReplicaSet."""

    pod: Pod
    release: bool = False
    budget: Budget | None = None
    spends: bool = False  # whether it takes the budget's turn


class Reply(StrEnum):
    ACCEPTED = "accepted"
    GONE = "gone"
    BUDGET = "budget"
    CONFLICT = "conflict"  # the pod has changed, or is about to be deleted anyway
    THROTTLED = "throttled"
    REFUSED = "refused"
    UNKNOWN = "unknown"  # a 5xx or no answer: it may have happened

    @property
    def done(self) -> bool:
        return self in (Reply.ACCEPTED, Reply.GONE)


class Attempt(NamedTuple):
    """The last finished move of a pod."""

    move: Move
    reply: Reply
    at: float
    failures: int = 0  # in a row
    message: str = ""


class BudgetTry(NamedTuple):
    version: int  # the state of the budget that has been used up; 0 if none was
    at: float


@dataclass(frozen=True)
class Ledger:
    """The moves of all drains, which the watches may not show yet. Losing it costs only retries."""

    claimed: dict[str, Move] = field(default_factory=dict)  # queued or in flight, by pod UID
    attempts: dict[str, Attempt] = field(default_factory=dict)  # by pod UID
    budget_tries: dict[str, BudgetTry] = field(default_factory=dict)  # by budget UID

    def is_done(self, pod: Pod) -> bool:
        """Whether a move has succeeded that this state of the pod does not show."""
        attempt = self.attempts.get(pod.uid)
        return attempt is not None and attempt.reply.done and _is_news(attempt, pod)

    def may_be_done(self, pod: Pod, now: float) -> bool:
        attempt = self.attempts.get(pod.uid)
        doubt = attempt and attempt.reply is Reply.UNKNOWN and now < attempt.at + _DOUBT_SECONDS
        return bool(doubt) or self.is_done(pod)

    def is_leaving(self, pod: Pod, now: float) -> bool:
        return pod.uid in self.claimed or self.may_be_done(pod, now)


# By then even a watch that died silently has been replaced and has shown what happened.
_DOUBT_SECONDS = 30


def _is_news(attempt: Attempt, pod: Pod) -> bool:
    return not attempt.move.release or pod.version <= attempt.move.pod.version


class PodQuery(NamedTuple):
    """Pods beyond the node that a drain must follow."""

    namespace: str
    selector: str
    pending_only: bool = False


class Wait(NamedTuple):
    """Why a Drainage may not start."""

    ahead: tuple[str, ...]
    same_node: bool


@dataclass(frozen=True)
class View:
    drainage: Drainage
    node: Node | None
    now: float
    wait: Wait | None = None
    rival: Drainage | None = None  # another that is running on the node
    pods: Sequence[Pod] | None = None  # None until they have been listed
    quiet_since: float = 0  # when a pod last came to the node or left it
    surroundings: Surroundings = field(default_factory=Surroundings)
    followed: Mapping[PodQuery, Sequence[Pod] | None] = field(default_factory=dict)
    draining: Sequence[Pod] = ()  # the pods of every node that is being drained
    ledger: Ledger = field(default_factory=Ledger)
    trouble: str = ""  # why the pods cannot be followed


class Evidence(IntEnum):
    """How fresh a view must be before a decision that cannot be undone is carried out."""

    CACHE = 0
    OBJECTS = 1  # the Drainage and the Node, read now
    CACHED_PODS = 2  # also the pods, from the API server's cache
    CURRENT_PODS = 3  # also the pods, no older than anything seen so far


class Cordon(NamedTuple):
    unschedulable: bool
    owner: str | None


@dataclass(frozen=True)
class Decision:
    """Carried out in this order: the cordon, the Node's conditions, the status."""

    status: Status
    evidence: Evidence = Evidence.CACHE
    cordon: Cordon | None = None
    conditions: Sequence[Condition] = ()
    moves: Sequence[Move] = ()
    follow: frozenset[PodQuery] = frozenset()
    blocked: Mapping[str, int] = field(default_factory=dict)  # pods by reason, however many
    wake_at: float = NEVER
