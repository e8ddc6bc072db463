"""Keeps the gate's decision up to date, has its reads made, and wakes those with news.

One thread makes the decisions. Inspections and `holdWhile` queries run in pools of their own, so
that a slow one delays nobody else. One lock guards the memory, and is never held during a request.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from webhook.kube.cluster import Cluster
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind
from webhook.model.spec import Spec
from webhook.model.text import one_line
from webhook.model.wait import Wait, WaitReason
from webhook.policy.gate import inspection
from webhook.policy.gate.decide import decide
from webhook.policy.gate.inputs import Candidate, GateDecision, GateInput, RollQueue
from webhook.policy.gate.memory import GateMemory, Remembered
from webhook.policy.outage import quorum
from webhook.policy.plan.plan import Plan
from webhook.sidecar.inspector import Inspector
from webhook.sidecar.work import WorkQueue

log = logging.getLogger(__name__)

# The pools make their threads only when they need them.
INSPECTION_THREADS, QUERY_THREADS = 8, 32
# Of the queued Drainages, only the first few are inspected at a time: each start outdates the rest.
DRAINAGES_AT_ONCE = 2
# Inspections that no start waits for run one at a time. After each, they rest this many times the
# CPU that it and its decisions took, which keeps them near 3% of a core however large the pool is.
REST_FACTOR, LONGEST_REST = 30, 10.0
# A pass over a roll costs as much as its pool is large, so a large one hears of new waits later.
# It hears later still while it offers no node, as the news then only goes into its status.
NEWS_SECONDS_A_NODE, IDLE_NEWS_SECONDS_A_NODE = 0.005, 0.015

Wake = Callable[[str, float], None]


class _Sources(NamedTuple):
    drainages: Informer[Drainage]
    rolls: Mapping[RollKind, Informer[Roll]]
    nodes: Informer[Node]
    inspector: Inspector
    max_drains: int


class GateController:
    def __init__(
        self,
        drainages: Informer[Drainage],
        rolls: Mapping[RollKind, Informer[Roll]],
        cluster: Cluster,
        inspector: Inspector,
        max_drains: int,
        wake_node: Wake,
        wake_roll: Mapping[RollKind, Wake],
    ) -> None:
        self._sources = _Sources(drainages, rolls, cluster.nodes, inspector, max_drains)
        self._wake_node, self._wake_roll = wake_node, wake_roll
        self._thread = WorkQueue(self._decide, workers=1)
        self._inspectors = ThreadPoolExecutor(INSPECTION_THREADS, "inspect")
        self._askers = ThreadPoolExecutor(QUERY_THREADS, "holdWhile")

        self._lock = threading.Lock()
        self._memory = GateMemory()
        self._reading: dict[Candidate | str, float] = {}  # since when; a query by its roll's UID
        self._rests_until, self._decision_cpu = 0.0, 0.0
        # The last decision and its input. The pair is replaced whole, so it is read with no lock.
        self._last = GateInput((), {}, max_drains), GateDecision()

        drainages.subscribe(self._on_drainage)
        cluster.nodes.subscribe(self._on_node)
        cluster.namespaces.subscribe(self._on_namespace)
        self._thread.start()

    @property
    def decision(self) -> GateDecision:
        """The last decision. Whoever a later one concerns is woken."""
        return self._last[1]

    def has_permit(self, drainage: Drainage) -> bool:
        with self._lock:
            candidate = Candidate(drainage.uid, drainage.spec.node_name)
            return self._memory.has_permit(candidate, time.monotonic())

    def offer(self, uid: str, queue: RollQueue | None) -> None:
        """Takes a roll's queue, or None once the roll has no use for the gate."""
        with self._lock:
            is_news = _is_in_use(queue) or _is_in_use(self._memory.queues.get(uid))
            self._memory.offer(uid, queue)
        if is_news:
            self._wake()

    def suspend(self, uid: str) -> None:
        """Grants the roll no permit until its next offer, since it could not use one."""
        with self._lock:
            self._memory.suspend(uid)
        self._wake()

    def permitted(self, roll: Roll) -> set[str]:
        """Returns the nodes for which the roll has a permit."""
        with self._lock:
            return {each.node for each in self._memory.permits if each.owner == roll.uid}

    def waits_of(self, roll: Roll) -> Sequence[Wait]:
        """Returns what holds the roll's next nodes, unless the roll has changed since."""
        given, decision = self._last
        decided_on = _roll_of(roll.uid, given)
        is_current = decided_on is not None and decided_on.generation == roll.generation
        return decision.waits.get(roll.uid, ()) if is_current else ()

    def unsafe_plans(self, roll: Roll) -> Sequence[Plan]:
        """Returns the plans of the roll's nodes that are not safe under its present spec."""
        given, decision = self._last
        decided_on = _roll_of(roll.uid, given)
        is_current = decided_on is not None and decided_on.spec.handed_down == roll.spec.handed_down
        return decision.unsafe_plans.get(roll.uid, ()) if is_current else ()

    def inspected(self, roll: Roll) -> set[str]:
        """Returns the roll's nodes that the last decision had an inspection of."""
        return {each.node for each in self._last[0].inspections if each.owner == roll.uid}

    def claim(self, candidate: Candidate, drainage: str) -> bool:
        """Returns whether the roll may create this Drainage now. A permit is good for one try."""
        with self._lock:
            return self._memory.claim(candidate, drainage, time.monotonic())

    def release(self, candidate: Candidate) -> None:
        with self._lock:
            self._memory.release(candidate)
        self._wake()

    def stall(self, limit: float) -> str | None:
        """Names a decision or a read that has run for more than `limit` seconds."""
        with self._lock:
            oldest = min(self._reading.values(), default=NEVER)
        if time.monotonic() - oldest > limit:
            return f"a read for the gate has run for over {limit:g} s"
        return self._thread.stall(limit)

    def stop(self) -> None:
        self._thread.stop()
        for pool in (self._inspectors, self._askers):
            pool.shutdown(wait=False, cancel_futures=True)

    def _wake(self, after: float = 0) -> None:
        self._thread.wake("the gate", after)

    def _decide(self, _: str) -> None:
        sources, cpu = self._sources, time.thread_time()
        if not sources.drainages.usable:  # its first list wakes the gate
            return
        with self._lock:
            now, before = time.monotonic(), self._last
            rolls = [roll for cache in sources.rolls.values() for roll in cache.values()]
            given = self._memory.gate_input(
                sources.drainages.values(), sources.nodes.values(), rolls, sources.max_drains, now
            )
            decision = decide(given)
            self._memory.grant(given, decision, now)
            self._last = given, decision
            due_at = min(self._start_reads(given, decision, now), self._memory.next_expiry())
        self._wake_those_with_news(*before, given, decision)
        self._decision_cpu = time.thread_time() - cpu
        if due_at < NEVER:
            self._wake(due_at - now)

    def _start_reads(self, given: GateInput, decision: GateDecision, now: float) -> float:
        """Starts the reads that the decision asks for and that are due. Returns when more are."""
        due_at = NEVER
        for uid in decision.ask_holds - self._reading.keys():
            if (at := self._memory.hold_due_at(uid)) > now:
                due_at = min(due_at, at)
            elif roll := _roll_of(uid, given) or given.rolls.get(uid):
                self._reading[uid] = now
                self._askers.submit(self._ask_hold, roll)
        of_rolls = [each for each in decision.inspect_now if each.owner in self._memory.queues]
        of_drainages = [each for each in decision.inspect_now if each not in of_rolls]
        for candidate in (*of_drainages[:DRAINAGES_AT_ONCE], *of_rolls):
            self._start_inspection(candidate, given, decision, now)
        at, repeat = self._memory.next_repeat(decision, now, self._reading.keys())
        if repeat and now >= max(at, self._rests_until):
            self._rests_until = now + LONGEST_REST  # or until it has ended
            self._start_inspection(repeat, given, decision, now)
        return min(due_at, max(at, self._rests_until))

    def _start_inspection(
        self, candidate: Candidate, given: GateInput, decision: GateDecision, now: float
    ) -> None:
        if candidate not in self._reading:
            self._reading[candidate] = now
            granted = self._memory.permits_granted
            self._inspectors.submit(self._inspect, candidate, given, decision, granted)

    def _inspect(
        self, candidate: Candidate, given: GateInput, decision: GateDecision, granted: int
    ) -> None:
        is_awaited = candidate in decision.inspect_now
        plan_only = not is_awaited and candidate not in decision.inspect_again
        draining = [name for name in decision.draining if name != candidate.node]
        cpu = time.process_time()
        try:
            spec = _spec_of(candidate, given)
            found = self._sources.inspector.inspect(spec, draining, plan_only=plan_only)
        except Exception as error:
            log.exception("the inspection of %s crashed", candidate.node)
            found = inspection.of_error(candidate.node, f"an internal error: {error!r}")
        now = time.monotonic()
        begun = (each for each in given.outages if quorum.has_begun(each))
        was_during_outage = bool(draining) or any(map(quorum.is_under_way, begun))
        remembered = Remembered(found, now, now, None if plan_only else granted, was_during_outage)
        with self._lock:
            del self._reading[candidate]
            if _is_still_wanted(candidate, given, self._memory):
                self._memory.note_inspection(candidate, remembered)
            if not is_awaited:
                # One decision has started this inspection, and another takes in its result.
                rest = (time.process_time() - cpu + 2 * self._decision_cpu) * REST_FACTOR
                self._rests_until = now + min(rest, LONGEST_REST)
        self._wake()

    def _ask_hold(self, roll: Roll) -> None:
        try:
            answer = self._sources.inspector.hold_of(roll)
        except Exception as error:
            log.exception("the holdWhile of %s crashed", roll.ref)
            message = f"holdWhile could not be asked, and will be again: {error!r}"
            answer = Wait(WaitReason.HELD, roll.ref, one_line(message))
        with self._lock:
            del self._reading[roll.uid]
            present = self._memory.queues.get(roll.uid)
            if present is None or present.roll.spec.hold_while == roll.spec.hold_while:
                self._memory.note_hold(roll.uid, answer, time.monotonic())
        self._wake()

    def _wake_those_with_news(
        self,
        given_before: GateInput,
        before: GateDecision,
        given: GateInput,
        decision: GateDecision,
    ) -> None:
        permitted = {each.owner for each in decision.permits - before.permits}
        permitted |= {each.owner for each in decision.permits - given.permits}
        for each in given.outages:
            if each.uid in permitted or before.waits.get(each.uid) != decision.waits.get(each.uid):
                self._wake_node(each.spec.node_name, 0)
        for queue in given.queues:
            roll = queue.roll
            if roll.uid in permitted:
                self._wake_roll[roll.kind](roll.uid, 0)
            elif _news_of(roll.uid, given_before, before) != _news_of(roll.uid, given, decision):
                seconds = NEWS_SECONDS_A_NODE if queue.waiting else IDLE_NEWS_SECONDS_A_NODE
                self._wake_roll[roll.kind](roll.uid, len(queue.pool) * seconds)

    def _on_drainage(self, old: Drainage | None, new: Drainage | None) -> None:
        if (old or new) and _drainage_facts(old) == _drainage_facts(new):
            return
        if old and quorum.has_begun(old) and _has_moved_on(old, new):
            with self._lock:
                self._memory.forget_what_an_outage_may_have_caused()
        self._wake()

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if not (old and new) or _node_facts(old) != _node_facts(new):
            self._wake()

    def _on_namespace(self, old: object, new: object) -> None:
        with self._lock:  # an owner may have accepted a harm
            self._memory.expect_change()
        self._wake()


def _is_in_use(queue: RollQueue | None) -> bool:
    return queue is not None and bool(queue.waiting or queue.upcoming or queue.active)


def _roll_of(uid: str, given: GateInput) -> Roll | None:
    """Returns the roll as it was when it offered its queue."""
    return next((each.roll for each in given.queues if each.roll.uid == uid), None)


def _spec_of(candidate: Candidate, given: GateInput) -> Spec:
    if roll := _roll_of(candidate.owner, given):
        return roll.spec.for_node(candidate.node)
    return next(each.spec for each in given.outages if each.uid == candidate.owner)


def _is_still_wanted(candidate: Candidate, given: GateInput, memory: GateMemory) -> bool:
    """Whether the roll's spec is still the one that its node was inspected under."""
    then, present = _roll_of(candidate.owner, given), memory.queues.get(candidate.owner)
    return not (then and present) or then.spec.handed_down == present.roll.spec.handed_down


def _news_of(uid: str, given: GateInput, decision: GateDecision) -> object:
    """Returns what a roll would read from a decision. That counts only for the spec it was on."""
    roll, plans = _roll_of(uid, given), decision.unsafe_plans.get(uid, ())
    found = [(each.node, [finding.explanation for finding in each.found]) for each in plans]
    return roll and roll.generation, decision.waits.get(uid), found


def _has_moved_on(old: Drainage, new: Drainage | None) -> bool:
    """Whether its drain or its outage has just ended, which may free what it held."""
    if new is None:
        return old.is_open
    return old.status.phase.ended != new.status.phase.ended or (
        quorum.is_under_way(old) != quorum.is_under_way(new)
    )


def _drainage_facts(drainage: Drainage | None) -> object:
    if drainage is None:
        return None
    status, state = drainage.status, drainage.outage and drainage.outage.state
    before_drain = drainage.outage and not status.started and drainage.outage.machine_state
    return drainage.uid, status.phase.ended, status.started, drainage.is_open, state, before_drain


def _node_facts(node: Node) -> object:
    return node.uid, node.is_up, node.ready, node.unschedulable, node.cordon_owner, node.has_agent
