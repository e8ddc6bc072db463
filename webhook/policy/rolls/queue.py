"""Which of its nodes a roll offers to the gate, and what holds the rest back."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from webhook.model import names
from webhook.model.meta import Json, format_time
from webhook.model.outage import State
from webhook.model.roll import Action, Roll
from webhook.model.roll_status import NodeStatus
from webhook.model.stored import Time
from webhook.model.text import some
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy.admission.naming import drainage_name
from webhook.policy.gate.inputs import RollQueue
from webhook.policy.rolls import maintenance_policy, schedule, window
from webhook.policy.rolls.context import RollContext
from webhook.policy.rolls.order import is_control_plane, is_out


class Offer(NamedTuple):
    queue: RollQueue
    waits: Sequence[Wait]  # for the nodes that are not in the queue
    is_paused: bool


class Narrowed(NamedTuple):
    """The nodes that one rule lets go on, and its waits for the others."""

    entries: Sequence[NodeStatus]
    waits: Sequence[Wait] = ()


def offer(context: RollContext, entries: Sequence[NodeStatus]) -> Offer:
    """Narrows the waiting nodes down, rule by rule, to those that the roll would start now."""
    roll = context.roll
    waiting = [each for each in entries if each.state is State.WAITING]
    active = [each for each in entries if each.state.active]
    failed = (each for each in entries if each.state is State.FAILED)
    is_paused = roll.paused or any(map(context.is_paused_by, failed))
    due = _that_are_due(waiting, context)
    believed = _unless_too_many_signal(due.entries, context)
    in_window = _within_window(believed.entries, waiting, context)
    going = () if is_paused or roll.cancel else in_window.entries
    in_turn = _after_the_control_plane(going, entries, context)
    offered = _of_one_zone(in_turn.entries, active, context)
    rules = (believed, in_window, due, in_turn, offered)
    waits = [*_pause(roll), *(wait for each in rules for wait in each.waits)]
    return Offer(_queue(offered.entries, entries, context), waits, is_paused)


def next_drainage(roll: Roll, entry: NodeStatus, now: float) -> Json:
    """Returns the Drainage that the roll creates for a node.

    Every leader gives it the same name, so that a crash or a lost reply never drains a node twice.
    """
    seed = f"{roll.uid} {entry.name} {entry.drainage} {entry.since or ''}"
    name = drainage_name(entry.name, hashlib.blake2s(seed.encode(), digest_size=6).hexdigest())
    label, annotation = roll.kind.link
    annotations = {annotation: roll.name}
    for signal in (each for each in roll.spec.when if str(each) == entry.signal):
        annotations[names.SIGNAL] = json.dumps(signal.to_json())
    if roll.spec.window and (closes := window.next_closing(roll.spec.window, now)):
        annotations[names.WINDOW_CLOSES] = format_time(closes)
    return {
        "apiVersion": names.API_VERSION,
        "kind": "Drainage",
        "metadata": {"name": name, "labels": {label: roll.uid}, "annotations": annotations},
        "spec": {**roll.spec.handed_down, "nodeName": entry.name},
    }


def _pause(roll: Roll) -> list[Wait]:
    if not roll.paused:
        return []
    pauses = [each for each in roll.steered if each.action == Action.PAUSED]
    who = f" by {pauses[-1].user}" if pauses else ""
    return [Wait(WaitReason.PAUSED, roll.ref, f"paused{who} until it is resumed")]


def _that_are_due(waiting: Sequence[NodeStatus], context: RollContext) -> Narrowed:
    """Keeps the nodes whose time has come. Those that have been tried in vain go last."""
    waits = {each.name: schedule.why_not_due(each, context) for each in waiting}
    due = sorted((each for each in waiting if not waits[each.name]), key=lambda each: each.retries)
    return Narrowed(due, list(filter(None, waits.values())))


def _unless_too_many_signal(due: Sequence[NodeStatus], context: RollContext) -> Narrowed:
    roll = context.roll
    wait = roll.is_policy and maintenance_policy.too_many(
        roll.spec, context.nodes.values(), roll.ref
    )
    if not wait:
        return Narrowed(due)
    return Narrowed([each for each in due if context.has_own_cordon(each)], [wait])


def _within_window(
    due: Sequence[NodeStatus], waiting: Sequence[NodeStatus], context: RollContext
) -> Narrowed:
    """Names a closed window even if no node is due yet, as it may well be the longer wait."""
    roll = context.roll
    if not (waiting and roll.spec.window) or window.is_open(roll.spec.window, context.now):
        return Narrowed(due)
    opens = Time(window.next_opening(roll.spec.window, context.now))
    message = (
        f"waiting for the window, which {window.describe_opening(roll.spec.window, context.now)}"
    )
    return Narrowed((), [Wait(WaitReason.WINDOW, roll.ref, message, opens)])


def _after_the_control_plane(
    due: Sequence[NodeStatus], entries: Sequence[NodeStatus], context: RollContext
) -> Narrowed:
    """Holds all other nodes until the control plane is done, where the work may be an upgrade."""
    spec = context.roll.spec.for_node("")
    if not (due and spec.has_work):
        return Narrowed(due)
    ahead = [each.name for each in entries if _holds_the_others(each, context)]
    first = [each for each in due if is_control_plane(each.name, context.nodes)]
    if not ahead or len(first) == len(due):
        return Narrowed(due)
    message = (
        f"the other nodes wait until the control plane is done ({some(ahead)}); to go on without "
        "one of these, skip it"
    )
    return Narrowed(first, [Wait(WaitReason.CONTROL_PLANE, Ref("Node", ahead[0]), message)])


def _holds_the_others(entry: NodeStatus, context: RollContext) -> bool:
    """Whether this is a control-plane node that still needs the work. Only `skip` excuses one."""
    drainage = context.drainages.get(entry.name)
    was_one = drainage and drainage.outage and drainage.outage.checkpoint.before.is_control_plane
    if not (was_one or is_control_plane(entry.name, context.nodes)):
        return False
    if entry.state is State.DONE or entry.name in context.skip:
        return False
    if entry.state.active or entry.state is State.FAILED or not context.roll.is_policy:
        return True
    # A signal that is older than the node's last turn has had its answer, as from exit code 77.
    return entry.since is not None and (entry.since >= (entry.done_at or 0) or entry.retries > 0)


def _of_one_zone(
    due: Sequence[NodeStatus], active: Sequence[NodeStatus], context: RollContext
) -> Narrowed:
    """Finishes one value of `topologyKey` before the next.

    The control plane has its own round of the zones, ahead of the others. A policy passes over a
    zone whose last nodes are not safe, or the others would never be done.
    """
    if not due:
        return Narrowed(())

    def group(entry: NodeStatus) -> tuple[str, bool]:
        return entry.zone, bool(entry.zone) and is_control_plane(entry.name, context.nodes)

    unsafe = {each.node for each in context.unsafe_plans} if context.roll.is_policy else set()
    first = next((each for each in (*active, *due) if each.name not in unsafe), due[0])
    if in_zone := [each for each in due if group(each) == group(first)]:
        return Narrowed(in_zone)
    what = f"the control plane in {first.zone}" if group(first)[1] else first.zone
    message = f"the other nodes wait until {what} is done"
    return Narrowed((), [Wait(WaitReason.ZONE, context.roll.ref, message)])


def _queue(
    offered: Sequence[NodeStatus], entries: Sequence[NodeStatus], context: RollContext
) -> RollQueue:
    roll, waiting = context.roll, [each.name for each in offered]
    done = [each for each in entries if each.state is State.DONE]
    # A Maintenance that retires nodes is not held back by those that it has finished.
    finished = {each.name for each in done} if roll.spec.retires and not roll.is_policy else set()
    pool = context.nodes.keys() - context.skip - finished
    retired = {each.name for each in done if context.has_own_cordon(each)} & pool
    out = {name for name in pool - context.out_at_start if is_out(context.nodes[name])}
    upcoming = {each.name for each in entries if roll.is_policy and each.state is State.WAITING}
    return RollQueue(
        roll,
        limit=roll.spec.max_unavailable.of(len(context.nodes if roll.is_policy else entries)),
        waiting=waiting,
        pool=pool,
        active={each.name for each in entries if each.state.active},
        out_of_service=out | retired | _lost(entries, context),
        retired=retired,
        upcoming=sorted(upcoming.difference(waiting)),
    )


def _lost(entries: Sequence[NodeStatus], context: RollContext) -> set[str]:
    """Returns the nodes that were to return, and were deleted with nothing to replace them."""
    if context.roll.spec.retires:
        return set()
    failed = {each.name for each in entries if each.state is State.FAILED and not each.replaced_by}
    return failed - context.nodes.keys() - context.left_pool.keys() - context.skip
