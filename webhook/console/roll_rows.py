"""Maintenances and policies as the page gets them. Pure."""

import msgspec

from webhook.console import form, roll_form
from webhook.console.rows import KINDS, wait_row
from webhook.model.fields import fields_of
from webhook.model.meta import Json
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollSpec
from webhook.model.roll_status import NodeStatus, RollPhase
from webhook.model.spec import DRAIN_FIELDS, OUTAGE_FIELDS


def roll_row(roll: Roll) -> Json:
    status = roll.status
    entries = status.nodes or [NodeStatus(name, State.WAITING) for name in roll.spec.node_names]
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
        "cancelledBy": roll.cancelled_by,
        "cancelAsked": roll.cancel,
        "pauseAsked": roll.paused,
        "resumes": roll.resumes,
        "generation": roll.generation,
        "steered": [msgspec.structs.asdict(each) for each in roll.steered],
        "message": status.message,
        "waits": list(map(wait_row, status.waiting_for)),
        "nextWindow": status.next_window,
        "counts": status.counts and msgspec.structs.asdict(status.counts),
        "options": _options(roll),
        "nodes": [
            {
                "name": each.name,
                "state": each.state.lower(),
                "zone": each.zone,
                "drainage": each.drainage,
                "message": each.message,
                "signal": each.signal,
            }
            for each in entries
        ],
    }


def _state(roll: Roll) -> str:
    status = roll.status
    if status.holds("Stalled") and not status.phase.ended:
        return "stuck"
    if roll.is_policy and status.holds("Ready") and status.phase is RollPhase.RUNNING:
        return "watching"
    return status.phase.lower() or "pending"


def _awaited(roll: Roll) -> str | None:
    """What has been asked of the sidecar, and has had no answer yet."""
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


def _options(roll: Roll) -> Json:
    """By the names of the form's fields. `then` and a policy's breaker are always of interest."""
    spec, handed_down = roll.spec, roll.spec.for_node("")
    own = {field.name: getattr(spec, key) for key, field in fields_of(RollSpec).items()}
    del own["nodeNames"]
    values = own | {name: handed_down.value(name) for name in OUTAGE_FIELDS | DRAIN_FIELDS}
    shown = {name: form.shown(value) for name, value in values.items()}
    always = ("then", "maxMatching") if roll.is_policy else ("then",)
    return roll_form.telling(shown) | {name: shown[name] for name in always}
