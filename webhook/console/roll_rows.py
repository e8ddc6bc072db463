"""Turns Maintenances and policies into the rows that the page draws. Pure."""

import msgspec

from webhook.console import form, roll_form
from webhook.console.rows import KINDS, wait_row
from webhook.model.fields import fields_of
from webhook.model.meta import Json
from webhook.model.outage import State
from webhook.model.roll import Action, Roll, Steering
from webhook.model.roll_spec import RollSpec
from webhook.model.roll_status import Blocked, LastWindow, NodeStatus, RollPhase
from webhook.model.spec import DRAIN_FIELDS, OUTAGE_FIELDS
from webhook.model.wait import WaitReason


def roll_row(roll: Roll) -> Json:
    """Returns all that the page shows of a roll."""
    status = roll.status
    return {
        "kind": KINDS[roll.kind],
        "name": roll.name,
        "uid": roll.uid,
        "state": _state(roll),
        "paused": status.phase is RollPhase.PAUSED,
        "ended": status.phase.ended,
        "awaited": _awaited(roll),
        "created": roll.created,
        "requestedBy": roll.requested_by,
        "requestedAt": roll.requested_at,
        "cancelledBy": roll.cancelled_by,
        "cancelAsked": roll.cancel,
        "pauseAsked": roll.paused,
        "resumes": roll.resumes,
        "generation": roll.generation,
        "steered": list(map(_steering, roll.steered)),
        "message": status.message,
        "waits": list(map(wait_row, status.waiting_for)),
        "blocked": status.blocked and _blocked(status.blocked),
        "nextWindow": status.next_window,
        "lastWindow": status.last_window and _last_window(status.last_window),
        "counts": status.counts and msgspec.structs.asdict(status.counts),
        "breaker": _breaker(roll),
        "options": options_of(roll),
        "nodes": _nodes(roll),
    }


def options_of(roll: Roll) -> Json:
    """Returns `then` and the fields that differ from their defaults, as the form takes them."""
    spec, handed_down = roll.spec, roll.spec.for_node("")
    own = {field.name: getattr(spec, key) for key, field in fields_of(RollSpec).items()}
    del own["nodeNames"]
    values = own | {name: handed_down.value(name) for name in OUTAGE_FIELDS | DRAIN_FIELDS}
    shown = {name: form.shown(value) for name, value in values.items()}
    return roll_form.without_defaults(shown) | {"then": shown["then"]}


def _state(roll: Roll) -> str:
    status = roll.status
    if status.holds("Stalled") and not status.phase.ended:
        return "stuck"
    if status.holds("Stalled") and status.phase is RollPhase.SUCCEEDED:
        return "missed"
    is_idle = not any(each.state.active for each in status.nodes)
    if roll.is_policy and is_idle and status.phase is RollPhase.RUNNING:
        return "watching"
    return status.phase.lower() or "pending"


def _awaited(roll: Roll) -> str | None:
    """Returns what has been asked of the sidecar, and has had no answer yet."""
    status = roll.status
    if status.phase.ended:
        return None
    if roll.cancel:
        return "cancel"
    if status.phase is RollPhase.NEW:
        return "begin"
    if roll.paused and status.phase is not RollPhase.PAUSED:
        return "pause"
    if roll.resumes != status.checkpoint.resumes:
        return "resume"
    return None if roll.is_current else "change"


def _breaker(roll: Roll) -> int | None:
    """Returns how many nodes may signal a fault, or None if the breaker cannot stop the policy."""
    counts, spec = roll.status.counts, roll.spec
    if counts is None or not any(each.is_fault for each in spec.when):
        return None
    most = spec.max_matching.of(counts.matching, round_up=True)
    return most if most < counts.matching else None


def _nodes(roll: Roll) -> list[Json]:
    """Lists the roll's nodes, and the skipped nodes of a policy, which it need not have listed."""
    status = roll.status
    entries = status.nodes or [NodeStatus(name, State.WAITING) for name in roll.spec.node_names]
    listed, skip = {each.name for each in entries}, set(roll.spec.skip)
    unlisted = [NodeStatus(name, State.SKIPPED) for name in roll.spec.skip if name not in listed]
    skipped_by = {n: e.user for e in roll.steered if e.action == Action.SKIPPED for n in e.what}
    recurring = {each.node for each in status.waiting_for if each.reason is WaitReason.RECURRING}

    def row(entry: NodeStatus) -> Json:
        is_held_back = entry.state is State.WAITING and (entry.retry_at or entry.name in recurring)
        return {
            "name": entry.name,
            "state": entry.state.lower(),
            "zone": entry.zone,
            "drainage": entry.drainage,
            "message": entry.message,
            "signal": entry.signal,
            "since": entry.since,
            "retries": entry.retries,
            "retryAt": entry.retry_at,
            "awaitsRetry": entry.state is State.FAILED or bool(is_held_back),
            "skipAsked": entry.name in skip,
            "skippedBy": skipped_by.get(entry.name) if entry.name in skip else None,
        }

    return list(map(row, (*entries, *unlisted)))


def _blocked(blocked: Blocked) -> Json:
    return {
        "nodeCount": blocked.node_count,
        "nodes": blocked.nodes,
        "workloads": list(map(str, blocked.workloads)),
        # A later release may name a field that this page has no input for.
        "remedies": [each for each in blocked.remedies if each["field"] in DRAIN_FIELDS],
        "unresolved": blocked.unresolved,
    }


def _last_window(last: LastWindow) -> Json:
    return {
        "closedAt": last.closed_at,
        "reason": last.reason,
        "nodeCount": last.node_count,
        "nodes": last.nodes,
        "waits": list(map(wait_row, last.waiting_for)),
        "workloads": list(map(str, last.workloads)),
    }


def _steering(entry: Steering) -> Json:
    return {
        "time": entry.time,
        "user": entry.user,
        "action": entry.action,
        "details": entry.details,
        "previousRequester": entry.previous_requester,
    }
