"""What the gate keeps between its decisions: permits and answers, each with its age.

A roll's permit has three stages. The gate grants it for one node. The roll claims it, and creates
the Drainage. When the cache shows that Drainage, the permit becomes the Drainage's own, and it is
dropped once the drain has started. If that takes too long, the gate decides on the Drainage anew.

Nothing here is needed after a restart. Times are monotonic, and the caller passes them in.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.roll import Roll
from webhook.model.spec import OnHarm
from webhook.model.wait import Wait
from webhook.policy.gate.inputs import Candidate, GateDecision, GateInput, RollQueue
from webhook.policy.gate.inspection import Inspection
from webhook.policy.outage import quorum

T = TypeVar("T")

# No node is let through on an older inspection, or on an older answer of `holdWhile`.
FRESH_INSPECTION_SECONDS, FRESH_HOLD_SECONDS = 1.0, 3.0
# A permit that has not been used by then expires, and the gate decides again.
PERMIT_SECONDS = 5.0
# A claimed permit counts against the limits this much longer, as its Drainage may exist unseen.
CLAIM_SECONDS = 60.0
# While a start waits for its inspection, `holdWhile` is asked this often to keep its answer fresh.
CLEAR_HOLD_SECONDS = 1.0
# An answer that holds a node is asked for again after a tenth of the time for which it has not
# changed, within these bounds.
FIRST_REPEAT, LAST_REPEAT = 0.5, 15.0
# Plans that are made only to report on a policy's nodes are repeated more rarely.
LAST_REPLAN_OF_BLOCKED, REPLAN_OF_SAFE = 300.0, 900.0


class Permit(NamedTuple):
    expires_at: float
    drainage: str = ""  # the name under which a roll is creating its Drainage
    is_safe: bool = True  # False for a faulty node that is let through only to be cordoned

    @property
    def counts_until(self) -> float:
        return self.expires_at + (CLAIM_SECONDS if self.drainage else 0)


@dataclass(frozen=True)
class Remembered(Generic[T]):
    value: T
    read_at: float
    unchanged_since: float
    # An inspection is about the nodes that were going then, so a later permit outdates it.
    permits_granted: int | None = None  # None if the node was only planned ahead
    was_during_outage: bool = False

    def repeat_at(self, longest: float) -> float:
        unchanged_for = self.read_at - self.unchanged_since
        return self.read_at + min(max(unchanged_for / 10, FIRST_REPEAT), longest)


@dataclass
class GateMemory:
    queues: dict[str, RollQueue] = field(default_factory=dict)  # by UID; the last served is last
    permits: dict[Candidate, Permit] = field(default_factory=dict)
    inspections: dict[Candidate, Remembered[Inspection]] = field(default_factory=dict)
    holds: dict[str, Remembered[Wait | None]] = field(default_factory=dict)  # by roll's UID
    permits_granted: int = 0

    def offer(self, uid: str, queue: RollQueue | None) -> None:
        """Takes a roll's queue, or None once it has ended. A permit that it drops lapses."""
        before = self.queues.get(uid)
        is_same_roll = bool(before and queue and before.roll.generation == queue.roll.generation)
        wanted = set(queue.waiting) if queue and is_same_roll else set()
        for candidate, permit in list(self.permits.items()):
            if candidate.owner == uid and candidate.node not in wanted and not permit.drainage:
                del self.permits[candidate]
        if before and not (queue and _what_is_read(before.roll) == _what_is_read(queue.roll)):
            self.holds.pop(uid, None)
            self.inspections = {c: each for c, each in self.inspections.items() if c.owner != uid}
        if queue:
            self.queues[uid] = queue
        else:
            self.queues.pop(uid, None)

    def suspend(self, uid: str) -> None:
        """Stops granting permits to a roll that cannot act just now, until its next offer."""
        if queue := self.queues.get(uid):
            self.offer(uid, queue._replace(waiting=(), upcoming=(*queue.waiting, *queue.upcoming)))

    def claim(self, candidate: Candidate, drainage: str, now: float) -> bool:
        """Lets a roll use its permit, once, to create the Drainage of this name."""
        permit = self.permits.get(candidate)
        if permit is None or permit.drainage or now >= permit.expires_at:
            return False
        self.permits[candidate] = permit._replace(drainage=drainage)
        return True

    def release(self, candidate: Candidate) -> None:
        """Takes back a permit whose Drainage was not created."""
        self.permits.pop(candidate, None)

    def has_permit(self, candidate: Candidate, now: float) -> bool:
        return candidate in self.permits and now < self.permits[candidate].expires_at

    def gate_input(
        self,
        drainages: Sequence[Drainage],
        nodes: Iterable[Node],
        rolls: Iterable[Roll],
        max_drains: int,
        now: float,
    ) -> GateInput:
        """Drops what has expired or is of no more use, and returns the input of a decision."""
        outages = [each for each in drainages if each.is_open]
        queued = {each.uid for each in outages if quorum.is_at_gate(each)}
        self._hand_permits_over(drainages)
        self.permits = {
            candidate: permit
            for candidate, permit in self.permits.items()
            if now < permit.counts_until
            and (candidate.owner in queued or candidate.owner in self.queues or permit.drainage)
        }
        listed = {uid: {*each.waiting, *each.upcoming} for uid, each in self.queues.items()}
        self.inspections = {
            candidate: each
            for candidate, each in self.inspections.items()
            if candidate.owner in queued or candidate.node in listed.get(candidate.owner, ())
        }
        by_uid = {each.uid: each for each in rolls}
        self.holds = {uid: each for uid, each in self.holds.items() if uid in by_uid}
        return GateInput(
            outages,
            {each.name: each for each in nodes},
            max_drains,
            list(self.queues.values()),
            by_uid,
            set(self.permits),
            {candidate: each.value for candidate, each in self.inspections.items()},
            {c for c, each in self.inspections.items() if self._is_fresh(each, now)},
            {uid: each.value for uid, each in self.holds.items()},
            {uid for uid, each in self.holds.items() if now < each.read_at + FRESH_HOLD_SECONDS},
        )

    def grant(self, given: GateInput, decision: GateDecision, now: float) -> None:
        """Records the permits that are new in a decision."""
        drainages = {each.uid: each for each in given.outages}
        for candidate in decision.permits - given.permits:
            inspection = given.inspections.get(candidate)
            is_safe = inspection is None or inspection.unsafe_plan is None
            seconds = _permit_seconds(drainages.get(candidate.owner))
            self.permits[candidate] = Permit(now + seconds, is_safe=is_safe)
            self.permits_granted += 1
            if candidate.owner in self.queues:  # the other rolls are served first next time
                self.queues[candidate.owner] = self.queues.pop(candidate.owner)

    def note_inspection(self, candidate: Candidate, new: Remembered[Inspection]) -> None:
        old = self.inspections.get(candidate)
        if old and _verdict(old.value) == _verdict(new.value):
            new = replace(new, unchanged_since=old.unchanged_since)
        self.inspections[candidate] = new

    def note_hold(self, uid: str, answer: Wait | None, now: float) -> None:
        old = self.holds.get(uid)
        since = old.unchanged_since if old and old.value == answer else now
        self.holds[uid] = Remembered(answer, now, since)

    def forget_what_an_outage_may_have_caused(self) -> None:
        """Drops the inspections that were made while a node was out, now that one has moved on."""
        self.inspections = {c: e for c, e in self.inspections.items() if not e.was_during_outage}

    def expect_change(self) -> None:
        """Has every held node inspected again soon, as something that plans read has changed."""
        self.inspections = {
            candidate: replace(each, unchanged_since=each.read_at)
            for candidate, each in self.inspections.items()
        }

    def hold_due_at(self, uid: str) -> float:
        known = self.holds.get(uid)
        if known is None:
            return 0
        return known.repeat_at(LAST_REPEAT) if known.value else known.read_at + CLEAR_HOLD_SECONDS

    def next_repeat(
        self, decision: GateDecision, now: float, under_way: Container[object]
    ) -> tuple[float, Candidate | None]:
        """Returns the inspection that is due next with no start waiting for it, and its time.

        A node that could start if it were not held goes before one that is only reported on.
        """
        held = min(
            (
                (self.inspections[each].repeat_at(LAST_REPEAT), each)
                for each in decision.inspect_again
                if each in self.inspections and each not in under_way
            ),
            default=None,
        )
        if held and held[0] <= now:
            return held
        idle = (each for each in decision.plan_ahead if each not in under_way)
        timed = ((self._replan_at(each), each) for each in idle)
        ahead = min(timed, key=lambda each: each[0], default=None)  # in the order of the list
        return min(filter(None, (held, ahead)), default=(NEVER, None))

    def next_expiry(self) -> float:
        return min((each.counts_until for each in self.permits.values()), default=NEVER)

    def _replan_at(self, candidate: Candidate) -> float:
        known = self.inspections.get(candidate)
        if known is None:
            return 0
        if known.value.unsafe_plan or known.value.error:
            return known.repeat_at(LAST_REPLAN_OF_BLOCKED)
        return known.read_at + REPLAN_OF_SAFE

    def _is_fresh(self, known: Remembered[Inspection], now: float) -> bool:
        is_recent = now < known.read_at + FRESH_INSPECTION_SECONDS
        return is_recent and known.permits_granted == self.permits_granted

    def _hand_permits_over(self, drainages: Sequence[Drainage]) -> None:
        """Passes a roll's permit on to the Drainage that it has created with it."""
        claimed = {each.drainage: c for c, each in self.permits.items() if each.drainage}
        for drainage in (each for each in drainages if claimed and each.name in claimed):
            permit = self.permits.pop(claimed[drainage.name])
            if permit.is_safe:
                candidate = Candidate(drainage.uid, drainage.spec.node_name)
                self.permits[candidate] = Permit(permit.expires_at)


def _permit_seconds(drainage: Drainage | None) -> float:
    """Returns how long a permit lasts. A plain Drainage passed no check that could go stale."""
    is_plain = drainage and not (drainage.spec.then or drainage.spec.on_harm is OnHarm.REFUSE)
    return NEVER if is_plain else PERMIT_SECONDS


def _what_is_read(roll: Roll) -> tuple[Mapping[str, object], Sequence[str]]:
    return roll.spec.handed_down, roll.spec.hold_while


def _verdict(inspection: Inspection) -> object:
    """Returns what an inspection found, without the details that change all the time."""
    plan = inspection.unsafe_plan
    serving = {key: sum(p.serving for p in each.pods) for key, each in inspection.members.items()}
    return inspection.error, plan and plan.why, inspection.goes_last, serving
