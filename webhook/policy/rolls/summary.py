"""A roll's status, summed up from its nodes. The same state always gives the same status."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.roll_status import (
    Blocked,
    NodeCounts,
    NodeStatus,
    RollCheckpoint,
    RollCondition,
    RollPhase,
    RollStatus,
)
from webhook.model.stored import Time, replace
from webhook.model.text import count, one_line, some
from webhook.model.wait import Wait, WaitReason
from webhook.policy.drain.report import NOT_AN_ORDER
from webhook.policy.outage import events
from webhook.policy.outage.context import OutageContext
from webhook.policy.rolls import blocked, last_window, maintenance_policy, schedule
from webhook.policy.rolls.context import RollContext
from webhook.policy.rolls.maintenance import ahead_of
from webhook.policy.rolls.order import is_out
from webhook.policy.rolls.queue import Offer
from webhook.policy.rolls.waits import BLOCKED, waiting_for

_AT_WORK = {
    State.DRAINING: "draining {}",
    State.DRAINED: "{} drained",
    State.RETURNING: "waiting for {} to be healthy again",
    State.RECOVERING: "waiting for the workloads of {} to recover",
}
# These waits are part of every roll, so its message names them only when there is nothing else.
_ROUTINE = (WaitReason.PODS, WaitReason.LIMIT, WaitReason.ZONE, WaitReason.CONTROL_PLANE)


class Health(NamedTuple):
    """A roll's three conditions, and their common reason."""

    reason: str
    ready: bool = False
    reconciling: bool = False
    stalled: bool = False


def under_way(
    context: RollContext, entries: Sequence[NodeStatus], offer: Offer, at_gate: Sequence[Wait]
) -> RollStatus:
    """Returns the status of a roll that has not ended."""
    what_blocks, unsafe = blocked.describe(entries, context)
    waits = waiting_for(entries, [*offer.waits, *unsafe, *at_gate], context)
    is_active = any(each.state.active for each in entries)
    opens = next((each.until for each in waits if each.reason is WaitReason.WINDOW), None)
    status = replace(
        context.status,
        phase=RollPhase.PAUSED if offer.is_paused else RollPhase.RUNNING,
        waiting_for=tuple(waits),
        blocked=what_blocks,
        next_window=None if is_active or offer.is_paused else opens,
        last_window=last_window.describe(entries, context),
    )
    message = _message(entries, waits, what_blocks, context)
    health = _health(context.roll, status, is_active)
    status = _summed(status, entries, message, health, context)
    return replace(status, checkpoint=_checkpoint(status, context))


def is_over(context: RollContext, entries: Sequence[NodeStatus], offer: Offer) -> bool:
    """Whether a Maintenance has nothing left to do. A policy never ends."""
    if context.roll.is_policy or any(each.state.active for each in entries):
        return False
    if context.roll.cancel:
        return not any(_is_yet_to_stop(each, context) for each in context.drainages.values())
    states = {each.state for each in entries}
    return State.WAITING not in states and not (State.FAILED in states and offer.is_paused)


def ended(context: RollContext, entries: Sequence[NodeStatus]) -> RollStatus:
    """Returns the last status of a Maintenance."""
    roll, by_state = context.roll, Counter(each.state for each in entries)
    parts = [f"{by_state[State.DONE]} of {count(len(entries), 'node')} done"]
    for state in (State.FAILED, State.SKIPPED):
        if found := [each.name for each in entries if each.state is state]:
            parts.append(f"{len(found)} {state.lower()} ({some(found)})")
    message = ", ".join(parts)
    cordoned = [each.name for each in entries if context.has_own_cordon(each)]
    if cordoned and (roll.cancel or not roll.spec.retires):
        message += f"; left cordoned: {some(cordoned)}"
    if roll.cancel:
        message = f"cancelled, with {message}"
        return _final(RollPhase.CANCELLED, "Cancelled", message, entries, context)
    if by_state[State.FAILED]:
        return _final(RollPhase.FAILED, "Failed", message, entries, context)
    is_missed = any(e.state is State.SKIPPED and e.name not in context.skip for e in entries)
    reason = "NodesMissed" if is_missed else "Succeeded"
    return _final(RollPhase.SUCCEEDED, reason, message, entries, context)


def refused(context: RollContext, others: Iterable[Roll]) -> RollStatus | None:
    """Returns the last status of a Maintenance that must do nothing, or None if it may run."""
    roll = context.roll
    if roll.is_policy:
        return None
    if roll.restored:
        return _final(RollPhase.FAILED, "Restored", f"{NOT_AN_ORDER} Maintenance", (), context)
    if roll.status.phase is RollPhase.NEW and (other := ahead_of(roll, others)):
        message = f"{other.ref} has some of these nodes; create this one again once it has ended"
        return _final(RollPhase.FAILED, "Overlap", message, (), context)
    return None


def cannot_read(status: RollStatus, missing: str) -> RollStatus:
    message = f"waiting until the sidecar can read the cluster: {missing}; tell an admin"
    return replace(status, message=message)


def error(roll: Roll, cause: str) -> Wait:
    return Wait(WaitReason.ERROR, roll.ref, f"will try again: {one_line(cause)}")


def next_change(context: RollContext, status: RollStatus, offer: Offer) -> float:
    """Returns when the passing of time alone next changes the roll's status."""
    waits = (*offer.waits, *status.waiting_for)
    times: list[float] = [at for each in waits for at in (each.until, each.stuck_after) if at]
    times.append(status.checkpoint.window_closes)
    if context.roll.is_policy:
        times.append(schedule.next_change(status.nodes, context))
    return min((at for at in times if at > context.now), default=NEVER)


def _health(roll: Roll, status: RollStatus, is_active: bool) -> Health:
    """Works out the conditions. A policy at routine work is Ready, so GitOps tools do not wait."""
    stuck = next((each for each in status.waiting_for if each.stuck), None)
    if stuck:
        is_blocked = roll.is_policy and stuck.reason in BLOCKED
        return Health("NodesBlocked" if is_blocked else stuck.reason, stalled=True)
    if roll.is_policy:
        return Health(status.phase if is_active else "Idle", ready=True)
    return Health(status.phase, reconciling=status.phase is RollPhase.RUNNING)


def _message(
    entries: Sequence[NodeStatus],
    waits: Sequence[Wait],
    what_blocks: Blocked | None,
    context: RollContext,
) -> str:
    """Says what the roll is doing and the first thing that holds it. A stuck wait comes first."""
    at_work = [
        text.format(some(found))
        for state, text in _AT_WORK.items()
        if (found := [each.name for each in entries if each.state is state])
    ]
    first = next((each for each in waits if each.stuck or each.reason not in _ROUTINE), None)
    held = [first.message] if first else []
    if first and first.reason is WaitReason.NOT_SAFE and what_blocks and what_blocks.node_count > 1:
        held = [what_blocks.message]
    parts = [*held, *at_work] if first and first.stuck else [*at_work, *held]
    parts += [w.message for w in waits if w.reason is WaitReason.PAUSED and not w.node]
    if not parts:
        parts = [each.message for each in waits[:1]] or [_idle_message(entries, context)]
    return "; ".join(dict.fromkeys(parts))


def _idle_message(entries: Sequence[NodeStatus], context: RollContext) -> str:
    if any(each.state is State.WAITING for each in entries) or not context.roll.is_policy:
        return "preparing the next node"
    if skipped := [each.name for each in entries if each.state is State.SKIPPED and each.since]:
        return f"no node is due, but these signal and are skipped: {some(skipped)}"
    return "no node is due"


def _checkpoint(status: RollStatus, context: RollContext) -> RollCheckpoint:
    old = context.status
    has_moved = _position(status) != _position(old)
    candidates = context.nodes.keys() if old.phase is RollPhase.NEW else context.out_at_start
    still_out = (
        name for name in candidates if name in context.nodes and is_out(context.nodes[name])
    )
    return RollCheckpoint(
        out_at_start=tuple(sorted(still_out)),
        resumes=context.roll.resumes,
        progress_at=int(context.now) if has_moved else old.checkpoint.progress_at,
        window_closes=last_window.next_closing(status.nodes, context),
    )


def _position(status: RollStatus) -> object:
    return status.phase, status.next_window, [(each.name, each.state) for each in status.nodes]


def _is_yet_to_stop(drainage: Drainage, context: RollContext) -> bool:
    """Whether an outage has yet to answer its roll's cancel, and perhaps to uncordon its node."""
    node = context.nodes.get(drainage.spec.node_name)
    outage_context = OutageContext(drainage, node, context.now, context.roll)
    return drainage.is_open and events.next_trigger(outage_context) is not None


def _final(
    phase: RollPhase, reason: str, message: str, entries: Sequence[NodeStatus], context: RollContext
) -> RollStatus:
    old, is_ready = context.status, reason == "Succeeded"
    status = RollStatus(
        phase,
        conditions=old.conditions,
        start_time=old.start_time,
        completion_time=Time(context.now),
    )
    entries = [replace(each, drainage_uid="") for each in entries]
    return _summed(
        status, entries, message, Health(reason, is_ready, stalled=not is_ready), context
    )


def _summed(
    status: RollStatus,
    entries: Sequence[NodeStatus],
    message: str,
    health: Health,
    context: RollContext,
) -> RollStatus:
    """Adds the conditions, the nodes and their counts to a status."""
    values = {"Ready": health.ready, "Reconciling": health.reconciling, "Stalled": health.stalled}
    conditions, now = [], Time(context.now)
    for kind, value in values.items():
        before = status.condition(kind)
        since = before.last_transition_time if before and before.status == str(value) else now
        conditions.append(RollCondition(kind, str(value), str(health.reason), message, since))
    status = replace(
        status,
        message=message,
        conditions=tuple(conditions),
        nodes=tuple(entries),
        observed_generation=context.roll.generation,
        start_time=status.start_time or now,
    )
    if context.roll.is_policy:
        return replace(status, counts=_counts(entries, context))
    done = len(status.in_state(State.DONE))
    return replace(status, progress=f"{done}/{len(entries)}" if entries else "")


def _counts(entries: Sequence[NodeStatus], context: RollContext) -> NodeCounts:
    spec, nodes = context.roll.spec, context.nodes.values()
    return NodeCounts(
        matching=len(nodes),
        signalling=sum(bool(maintenance_policy.signals_on(spec, node)) for node in nodes),
        out=sum(each.state.active or context.has_own_cordon(each) for each in entries),
        failed=sum(each.state is State.FAILED for each in entries),
    )
