"""One decision of the gate: Drainages go first, oldest first, and then each roll's next node."""

from collections.abc import Iterator, Mapping

from webhook.model.drainage import Drainage
from webhook.model.outage import OutageState
from webhook.model.roll import Roll
from webhook.model.spec import Spec
from webhook.model.stored import replace
from webhook.model.wait import MAX_WAITS, Ref, Wait, WaitReason
from webhook.policy import cordons
from webhook.policy.drain.start import wait_for_before_task
from webhook.policy.gate import limits
from webhook.policy.gate.checks import Case, Objection, Unknown, first_objection
from webhook.policy.gate.inputs import Candidate, GateDecision, GateInput, RollQueue
from webhook.policy.gate.limits import RollUsage
from webhook.policy.outage import quorum

# How many queued Drainages list the running drains in their status. If all did, each would need a
# write whenever a drain ends.
TOLD_WHO_IS_AHEAD = 3
# A node that should go last goes all the same once this many others have been found no better.
LOOK_AHEAD = 30
# These come from an inspection, so a later one may lift them.
_FOUND_BY_INSPECTION = (WaitReason.ERROR, WaitReason.QUORUM, WaitReason.NOT_SAFE)


def decide(given: GateInput) -> GateDecision:
    gate = _Gate(given)
    gate.admit_drainages()
    for queue in given.queues:
        gate.admit_from_roll(queue)
    return gate.decision


class _Gate:
    """Builds up one decision. Each node that is let through counts against those after it."""

    def __init__(self, given: GateInput) -> None:
        self._given = given
        self.decision = GateDecision()
        self._begun = [each for each in given.outages if quorum.has_begun(each)]
        self._queued = sorted(
            (each for each in given.outages if not quorum.has_begun(each)),
            key=lambda each: each.age_order,
        )
        # The nodes that later ones must count on being out: those with a permit, and those of
        # Drainages that are ahead of them and only wait for a read.
        self._starting: list[str] = []
        self._last_on_node: dict[str, Drainage] = {}
        for each in (each for each in self._begun if not each.status.phase.ended):
            self._last_on_node[each.spec.node_name] = each
            self._take_slot(each.spec.node_name, each.name)
        for each in self._queued:  # a node keeps its turn while its `before` task runs
            if each.outage and each.outage.machine_state is OutageState.PREPARING:
                self._last_on_node[each.spec.node_name] = each
                self._starting.append(each.spec.node_name)
                self._take_slot(each.spec.node_name, each.name)
        by_uid = {each.uid: each for each in self._queued}
        for permit in sorted(given.permits):
            drainage = by_uid.get(permit.owner)
            self._permit(permit, drainage.name if drainage else permit.node)
            if drainage:
                self._last_on_node[permit.node] = drainage

    def admit_drainages(self) -> None:
        """Gives each Drainage that has not started a permit, or a wait."""
        told = 0
        for each in self._queued:
            candidate = Candidate(each.uid, each.spec.node_name)
            if candidate in self._given.permits:
                continue
            wait: Wait | None
            if not quorum.is_at_gate(each):
                wait = wait_for_before_task(each)
            elif ahead := self._last_on_node.get(candidate.node):
                message = f"waiting for {ahead.name} on the same node"
                wait = Wait(WaitReason.QUEUED, ahead.ref, message)
            elif not self._has_slot(candidate.node):
                told += 1
                holders = self.decision.slot_holders if told <= TOLD_WHO_IS_AHEAD else ()
                wait = limits.no_drain_slot(holders)
            else:
                wait = self._check_drainage(each, candidate)
            if wait:
                self.decision.waits[each.uid] = [wait]
            else:
                self._permit(candidate, each.name)
            self._last_on_node[candidate.node] = each

    def admit_from_roll(self, queue: RollQueue) -> None:
        """Lets at most one of the roll's nodes through. A node that must wait lets the next go."""
        given, uid = self._given, queue.roll.uid
        usage = RollUsage.of(queue, given.outages, self.decision.permits, given.nodes)
        if waits := list(dict.fromkeys(self._walk(queue, usage)))[:MAX_WAITS]:
            self.decision.waits[uid] = waits
        signalling = [Candidate(uid, name) for name in (*queue.waiting, *queue.upcoming)]
        inspections = filter(None, map(given.inspections.get, signalling))
        if unsafe := [each.unsafe_plan for each in inspections if each.unsafe_plan]:
            self.decision.unsafe_plans[uid] = unsafe
        if queue.roll.is_policy and not usage.active:
            # A new leader first looks at the nodes that the last one had found blocked.
            blocked = set(queue.roll.status.blocked.nodes if queue.roll.status.blocked else ())
            self.decision.plan_ahead += sorted(
                signalling, key=lambda each: each.node not in blocked
            )

    def _check_drainage(self, drainage: Drainage, candidate: Candidate) -> Wait | None:
        roll = self._given.rolls.get(drainage.roll.uid) if drainage.roll else None
        if roll and (wait := self._held_by_own_roll(candidate, roll)):
            return wait
        case = self._case(candidate, drainage.spec, roll, {})
        objection = first_objection(case)
        if isinstance(objection, Wait) and not self._is_refused(drainage, case, objection):
            self._note_for_later(candidate, roll, objection)
            return objection
        if self._request_missing_reads(candidate, case, roll):
            self._starting.append(candidate.node)  # so that no later node takes its turn meanwhile
            return _being_checked(candidate)
        return replace(objection, stuck=True) if isinstance(objection, Wait) else None

    def _held_by_own_roll(self, candidate: Candidate, roll: Roll) -> Wait | None:
        """Applies a roll's pause and limit again to its Drainage whose permit has expired."""
        given, node = self._given, self._given.nodes.get(candidate.node)
        if roll.is_paused:
            message = f"{candidate.node} waits for a resume before its drain"
            return Wait(WaitReason.PAUSED, Ref("Node", candidate.node), message)
        queue = next((each for each in given.queues if each.roll.uid == roll.uid), None)
        if queue is None:  # a new leader has yet to look at the roll
            return None if roll.status.phase.ended else _being_checked(candidate)
        # Drainages that still wait here do not count, or two of them would wait for each other.
        permits = self.decision.permits
        going = (e for e in self._queued if Candidate(e.uid, e.spec.node_name) in permits)
        queue = queue._replace(active=frozenset())
        usage = RollUsage.of(queue, [*self._begun, *going], permits, given.nodes)
        return None if node is None or usage.has_slot_for(node) else usage.wait()

    def _is_refused(self, drainage: Drainage, case: Case, wait: Wait) -> bool:
        """Whether a person's Drainage with `onHarm: Refuse` is abandoned for its plan.

        The refusal is final unless another drain is running, because that may change the plan.
        """
        plan = case.inspection.unsafe_plan if case.inspection else None
        if drainage.roll or plan is None or wait.reason is not WaitReason.NOT_SAFE:
            return False
        return plan.outcome == "Abandoned" or not self.decision.draining

    def _walk(self, queue: RollQueue, usage: RollUsage) -> Iterator[Wait]:
        """Goes through the roll's nodes in order until one is chosen, and yields their waits."""
        roll, is_limited = queue.roll, usage.is_full and bool(queue.waiting)
        spec, busy = roll.spec.for_node(""), self._busy_nodes()
        going_last: list[tuple[Candidate, Case]] = []
        for name in () if usage.is_full else queue.waiting:
            node = self._given.nodes.get(name)
            if node is None or name in usage.active:
                continue
            if not usage.has_slot_for(node):
                is_limited = True
                continue
            if not self._has_slot(name):
                yield limits.no_drain_slot(self.decision.slot_holders)
                return
            candidate = Candidate(roll.uid, name)
            case = self._case(candidate, spec, roll, busy)
            objection = _unless_faulty(first_objection(case), roll)
            if isinstance(objection, Wait):
                self._note_for_later(candidate, roll, objection)
                yield from _as_listed_by_roll(objection, name)
            elif objection is None and case.inspection and case.inspection.goes_last:
                self.decision.inspect_again.append(candidate)
                going_last.append((candidate, case))
                yield replace(case.inspection.goes_last, node=name)
                if len(going_last) >= LOOK_AHEAD:
                    break
            else:
                self._permit_when_read(candidate, case, roll)
                return
        if going_last:
            self._permit_when_read(*going_last[0], roll)
        elif is_limited:
            yield usage.wait()

    def _case(
        self,
        candidate: Candidate,
        spec: Spec,
        roll: Roll | None,
        busy: Mapping[str, Drainage | None],
    ) -> Case:
        given = self._given
        inspection = given.inspections.get(candidate)
        node = given.nodes.get(candidate.node) or (inspection.node if inspection else None)
        hold = None
        if roll and self._obeys_hold(candidate, roll):
            hold = given.holds.get(roll.uid, Unknown.HOLD)
        around = quorum.Disruptions(given.nodes, self._begun, self._starting)
        is_offered = roll is not None and candidate.owner == roll.uid
        return Case(candidate.node, spec, node, is_offered, around, busy, hold, inspection)

    def _obeys_hold(self, candidate: Candidate, roll: Roll) -> bool:
        """`holdWhile` stops new nodes. It never keeps out a node that we have cordoned already."""
        node = self._given.nodes.get(candidate.node)
        return bool(roll.spec.hold_while) and not (node and cordons.is_ours(node))

    def _busy_nodes(self) -> dict[str, Drainage | None]:
        under_way = (each for each in self._given.outages if quorum.is_under_way(each))
        return {**dict.fromkeys(self._starting), **{e.spec.node_name: e for e in under_way}}

    def _note_for_later(self, candidate: Candidate, roll: Roll | None, wait: Wait) -> None:
        """Has whatever holds the node read again in a while."""
        if wait.reason is WaitReason.HELD and roll:
            self.decision.ask_holds.add(roll.uid)
        elif wait.reason in _FOUND_BY_INSPECTION and candidate in self._given.inspections:
            self.decision.inspect_again.append(candidate)

    def _permit_when_read(self, candidate: Candidate, case: Case, roll: Roll) -> None:
        if not self._request_missing_reads(candidate, case, roll):
            self._permit(candidate, candidate.node)

    def _request_missing_reads(self, candidate: Candidate, case: Case, roll: Roll | None) -> bool:
        """Asks for each answer that is too old to act on. Returns whether there was any.

        An inspection is also too old once another node has been let through after it.
        """
        given = self._given
        is_fresh = candidate in given.fresh_inspections and self.decision.permits == given.permits
        lacks_inspection = case.needs_inspection and not is_fresh
        if lacks_inspection and case.hold is not Unknown.HOLD:
            self.decision.inspect_now.append(candidate)
        if not (roll and self._obeys_hold(candidate, roll)):
            return lacks_inspection
        # Both answers must be fresh at once, so the query is repeated during a slow inspection.
        is_missing = lacks_inspection or roll.uid not in given.fresh_holds
        if is_missing:
            self.decision.ask_holds.add(roll.uid)
        return is_missing

    def _has_slot(self, node: str) -> bool:
        is_free = len(self.decision.slot_holders) < self._given.max_drains
        return is_free or not limits.needs_drain_slot(node, self._given.nodes)

    def _take_slot(self, node: str, holder: str) -> None:
        self.decision.draining.append(node)
        if limits.needs_drain_slot(node, self._given.nodes):
            self.decision.slot_holders.append(holder)

    def _permit(self, candidate: Candidate, holder: str) -> None:
        self.decision.permits.add(candidate)
        self._starting.append(candidate.node)
        self._take_slot(candidate.node, holder)


def _being_checked(candidate: Candidate) -> Wait:
    message = "waiting for the checks before its start"
    return Wait(WaitReason.QUEUED, Ref("Node", candidate.node), message)


def _unless_faulty(objection: Objection, roll: Roll) -> Objection:
    """Lets a faulty node through though its plan is not safe, so that it is cordoned at once.

    Its Drainage then comes to the gate itself, and waits there until the drain is safe.
    """
    is_unsafe = isinstance(objection, Wait) and objection.reason is WaitReason.NOT_SAFE
    return None if is_unsafe and roll.is_policy and roll.spec.retires else objection


def _as_listed_by_roll(wait: Wait, node: str) -> Iterator[Wait]:
    """Yields a node's wait as its roll lists it.

    A hold is about the roll and names no node. The roll groups unsafe plans by their causes itself.
    """
    if wait.reason is WaitReason.HELD:
        yield wait
    elif wait.reason is not WaitReason.NOT_SAFE:
        yield replace(wait, node=node)
