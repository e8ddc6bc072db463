"""How a MaintenancePolicy chooses its nodes: those that signal, unless too many of them do.

A node's entry in the status is also the policy's memory of it: when it was last done, how often a
try has failed, and which labels have been acted on. `schedule` turns that into waits.
"""

from collections.abc import Iterable

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.outage import State
from webhook.model.roll_spec import RollSpec
from webhook.model.roll_status import NodeStatus
from webhook.model.signal import Signal
from webhook.model.stored import Time, replace
from webhook.model.text import count
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy.rolls import schedule
from webhook.policy.rolls.context import RollContext
from webhook.policy.rolls.entries import follow_outage, mirrored
from webhook.policy.rolls.order import ON_REQUEST, naturally, turn_of


def signals_on(spec: RollSpec, node: Node) -> dict[Signal, float]:
    """Returns the signals that stand on a node, each with its time, or 0 if the node has none."""
    return {each: since for each in spec.when if (since := each.since(node)) is not None}


def too_many(spec: RollSpec, nodes: Iterable[Node], ref: Ref) -> Wait | None:
    """Stops the policy if more than `maxMatching` nodes report a fault.

    `RebootRequired` and `kubeletBelow` do not count, as an update raises them on every node.
    """
    pool = list(nodes)
    faults = [each for each in spec.when if each.is_fault]
    found = sum(any(each.since(node) is not None for each in faults) for node in pool)
    if found <= spec.max_matching.of(len(pool), round_up=True):
        return None
    message = (
        f"{found} of {count(len(pool), 'node')} signal, and maxMatching is {spec.max_matching}, so "
        "none is taken; look for a common cause, or raise it"
    )
    return Wait(WaitReason.TOO_MANY_MATCH, ref, message, stuck=True)


def entries_of(context: RollContext) -> list[NodeStatus]:
    """Returns an entry for each node that signals, is out, or must be remembered."""
    spec, known = context.roll.spec, {each.name: each for each in context.status.nodes}
    signalling = (name for name, node in context.nodes.items() if signals_on(spec, node))
    found = (
        _entry(known.get(name) or NodeStatus(name, State.WAITING), context)
        for name in {*known, *signalling, *context.drainages}
    )
    return sorted(filter(None, found), key=lambda e: (turn_of(e, context.nodes), naturally(e.name)))


def _entry(before: NodeStatus, context: RollContext) -> NodeStatus | None:
    spec, name = context.roll.spec, before.name
    node = context.nodes.get(name) or context.left_pool.get(name)
    signals = signals_on(spec, node) if node else {}
    entry = _answered_by_other_policy(follow_outage(before, context), context)
    if node:
        entry = replace(entry, zone=node.labels.get(spec.topology_key, ""))
    if entry.state is State.DONE and (before.state, before.drainage) != (
        State.DONE,
        entry.drainage,
    ):
        entry = _just_done(entry, signals)
    # A label or a taint is acted on once, until it is set anew.
    standing = set(map(str, signals))
    entry = replace(entry, acted_on=tuple(each for each in entry.acted_on if each in standing))
    if entry.state.active:
        return replace(entry, retry_at=None, blocked_by=None)
    if _stays_as_it_is(entry, context):
        return entry
    entry = schedule.noted(entry, context)
    if entry.retry_at and context.now >= entry.retry_at:
        entry = replace(entry, retry_at=None)
    if entry.state is State.FAILED and entry.retry_at:
        return entry
    new = {each: at for each, at in signals.items() if str(each) not in entry.acted_on}
    return _next_state(entry, new, context) if node else None


def _just_done(entry: NodeStatus, signals: Iterable[Signal]) -> NodeStatus:
    return replace(
        entry,
        acted_on=tuple(str(each) for each in signals if not each.clears_itself),
        recurrences=entry.recurrences + 1 if schedule.is_back_soon(entry) else 0,
        retries=0,
        retry_at=None,
        blocked_by=None,
        since=None,
        done_at=None,
    )


def _stays_as_it_is(entry: NodeStatus, context: RollContext) -> bool:
    """Whether a node that is done or has failed waits for a person, whatever it signals."""
    drainage = context.drainages.get(entry.name)
    is_held = context.has_own_cordon(entry) or (drainage is not None and drainage.is_open)
    if entry.state is State.FAILED:
        return context.is_paused_by(entry) or (is_held and entry.name not in context.refusals)
    return entry.state is State.DONE and is_held


def _next_state(
    entry: NodeStatus, signals: dict[Signal, float], context: RollContext
) -> NodeStatus | None:
    """Decides on a node that has no outage under way, by the signals not yet acted on."""
    node, is_cordoned = context.nodes.get(entry.name), context.has_own_cordon(entry)
    if node and is_cordoned and not signals and entry.state is State.SKIPPED:
        return entry  # it may have been worked on, and nothing asks for more
    if node and (signals or is_cordoned or schedule.is_signal_unknown(entry, node, context)):
        return _wanted(_with_signal(entry, signals, context.now), node, context)
    is_remembered = context.now < schedule.remembered_until(entry, context.roll.spec)
    if not (is_remembered or entry.acted_on or entry.name in context.drainages):
        return None
    entry = replace(entry, since=None, blocked_by=None)
    if entry.state is State.DONE or (entry.done_at and not entry.retries):
        return replace(entry, state=State.DONE)
    why = "it no longer signals" if node else "the selector no longer matches it"
    return replace(entry, state=State.SKIPPED, message=why)


def _with_signal(entry: NodeStatus, signals: dict[Signal, float], now: float) -> NodeStatus:
    """Keeps the earliest time of the signal, as an agent that restarts reports it anew."""
    if not signals:
        return entry
    signal = next((each for each in signals if str(each) == entry.signal), next(iter(signals)))
    seen_before = entry.since if entry.signal == str(signal) else None
    since = min(filter(None, (signals[signal], seen_before)), default=now)
    return replace(entry, signal=str(signal), since=Time(since))


def _wanted(entry: NodeStatus, node: Node, context: RollContext) -> NodeStatus:
    if entry.name in context.skip:  # a node that was skipped already keeps its message
        message = entry.message if entry.state is State.SKIPPED else ON_REQUEST
        return replace(entry, state=State.SKIPPED, message=message)
    is_theirs = node.unschedulable and not context.has_own_cordon(entry)
    if is_theirs and not context.roll.spec.retires:
        return replace(entry, state=State.SKIPPED, message="someone else has cordoned it")
    # The cause of a try that failed stays until the next one.
    is_kept = entry.state is State.WAITING or entry.blocked_by
    return replace(entry, state=State.WAITING, message=entry.message if is_kept else "")


def _answered_by_other_policy(entry: NodeStatus, context: RollContext) -> NodeStatus:
    """Takes another policy's outage for this one's, if it did the same work since the signal."""
    other = context.of_other_policies.get(entry.name)
    if other is None or other.name == entry.drainage or not entry.since:
        return entry
    is_wanted = entry.state in (State.WAITING, State.SKIPPED)
    is_answer = is_wanted and _has_done_the_work(other, entry.since, context)
    return mirrored(entry, other) if is_answer else entry


def _has_done_the_work(other: Drainage, since: float, context: RollContext) -> bool:
    outage = other.outage
    if outage is None or outage.state is not State.DONE:
        return False
    is_same_work = other.spec.has_same_work_as(context.roll.spec.for_node(""))
    is_spared = other.status.started is None  # its `before` task found nothing to do
    return is_same_work and not is_spared and since <= (outage.returned_at or context.now)
