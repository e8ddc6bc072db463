"""What the state machine needs to know of each kind of work on a drained node."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import NamedTuple

from webhook.model.meta import NEVER
from webhook.model.outage import Outage
from webhook.model.spec import Spec
from webhook.model.wait import Wait, WaitReason
from webhook.policy.outage.context import OutageContext


class WorkPhase(Enum):
    OPTIONAL = auto()  # the sidecar would start it if asked, but nothing waits for it
    NOT_STARTED = auto()  # only the sidecar can start it
    HANDED_OVER = auto()  # someone else does it, and does not say when they begin
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()


class WorkStatus(NamedTuple):
    phase: WorkPhase
    wait: Wait | None = None  # what the outage waits for, until the work has ended
    failure: str = ""
    wake_at: float = NEVER
    goes_on_while_down: bool = False  # whether `wait` still holds while the node is down


SUCCEEDED = WorkStatus(WorkPhase.SUCCEEDED)


class Rerun(NamedTuple):
    """Describes work that failed or never ended, and that only a person may have run again."""

    reason: WaitReason
    advice: str  # how to ask for that, with `{node}` for the node's name
    is_asked: bool


class Work(ABC):
    """One kind of work. It keeps its record in the outage, and never changes the outage's state.

    The sidecar starts work only by writing that record. Whoever carries the work out, such as the
    plugin, the agent or the code that makes a task's pod, acts on what they read there.
    """

    # Whether a resume drains the node anew even though this work was done.
    is_repeatable = False

    @abstractmethod
    def applies_to(self, spec: Spec) -> bool:
        """Whether an outage with this spec has, or may have, this work."""

    @abstractmethod
    def status(self, context: OutageContext) -> WorkStatus:
        """Says how far the work has come."""

    def has_deadline(self, context: OutageContext) -> bool:
        """Whether this work gives the node an hour to return, if `returnSeconds` is not set."""
        return True

    def observe(self, context: OutageContext) -> OutageContext:
        """Records news of the work, such as its result. This is called in every state."""
        return context

    def can_start(self, context: OutageContext) -> bool:
        """Whether `start` would set the work going now."""
        return False

    def start(self, context: OutageContext) -> Outage:
        """Returns the outage with the go-ahead. The node has just been seen to be empty."""
        raise NotImplementedError

    def offer(self, context: OutageContext) -> Outage:
        """Returns the outage with word that the work may start, for work that must be claimed."""
        return context.outage

    def can_withdraw(self, context: OutageContext) -> bool:
        """Whether the go-ahead stands, and can still be taken back."""
        return False

    def withdraw(self, context: OutageContext) -> Outage:
        """Returns the outage with the go-ahead taken back."""
        raise NotImplementedError

    def rerun(self, outage: Outage) -> Rerun | None:
        """Says how to run the work again, if it has not ended well and a resume may not."""
        return None

    def repeat_advice(self, outage: Outage) -> str:
        """Says how to repeat the work although it ended well, if a person may ask for that."""
        return ""


def failed(why: str) -> WorkStatus:
    return WorkStatus(WorkPhase.FAILED, failure=why)
