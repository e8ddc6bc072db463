"""A Drainage as a row of the record, and that row as CSV. No I/O."""

import csv
import io
import json
import re
from collections.abc import Sequence

from webhook.model import maintenance_names
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, format_time
from webhook.model.text import one_line
from webhook.plugin.rolls.claims import claim_in
from webhook.policy.cordons import Uncordon
from webhook.policy.outcome import is_fully_drained

CSV_COLUMNS = (
    "name", "node", "maintenance", "requester", "reason", "fields", "created", "started", "ended",
    "outcome", "fullyDrained", "cancelled", "cancelledBy", "cancelledAfterEnd", "uncordoned",
    "uncordonedBy", "execBy", "evictedCount", "cluster", "exportedAt",
)  # fmt: skip
# What a spreadsheet would take for a formula, and what it would turn into a number, such as 1.10.
_NOT_TEXT = re.compile(r"[=+\-@\uff1d\uff0b\uff0d\uff20].*|[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?")
# A spreadsheet's limit.
_LONGEST_CELL = 32_000


def ended_at(drainage: Drainage) -> float | None:
    """When it first ended. A cancel after that does not move it."""
    end = drainage.status.condition("Finished") or drainage.status.condition("Cancelled")
    return end.since if end else None


def row_of(drainage: Drainage, body: Json) -> Json:
    spec, status = drainage.spec, drainage.status
    annotations = body["metadata"].get("annotations") or {}
    ended, claim = ended_at(drainage), claim_in(body)

    # A request that was refused, or that found the node schedulable, uncordoned nothing.
    answer = status.condition("Uncordoned")
    has_uncordoned = answer is not None and answer.reason == Uncordon.ALLOWED

    def time_of(kind: str) -> str | None:
        condition = status.condition(kind)
        return format_time(condition.since) if condition else None

    return {
        "name": drainage.name,
        "node": spec.node_name,
        "maintenance": annotations.get(maintenance_names.MAINTENANCE),
        "requester": drainage.requested_by,
        "reason": spec.reason,
        "fields": {name: body["spec"][name] for name in spec.options() if name != "reason"},
        "created": format_time(drainage.created),
        "started": time_of("Started"),
        "ended": None if ended is None else format_time(ended),
        "outcome": status.outcome or "New",
        "fullyDrained": is_fully_drained(spec, status),
        "cancelled": time_of("Cancelled"),
        "cancelledBy": drainage.cancelled_by or None,
        "cancelledAfterEnd": drainage.cancel and status.condition("Finished") is not None,
        "uncordoned": time_of("Uncordoned") if has_uncordoned else None,
        "uncordonedBy": (drainage.uncordoned_by or None) if has_uncordoned else None,
        "execBy": claim.user if claim else None,
        "evictedCount": status.eviction_count,
        "evicted": [each.to_json() for each in status.evicted],
    }


def export(rows: Sequence[Json], host: str, now: float) -> Json:
    scheme, separator, address = host.rpartition("://")
    without_password = scheme + separator + address.rpartition("@")[2]
    return {"cluster": without_password, "exportedAt": format_time(now), "items": list(rows)}


def as_csv(exported: Json) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(CSV_COLUMNS)
    for row in exported["items"]:
        values = exported | row
        writer.writerow(_cell(values[column]) for column in CSV_COLUMNS)
    return buffer.getvalue()


def _cell(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value)
    line = one_line(value, _LONGEST_CELL)
    return f"'{line}" if _NOT_TEXT.fullmatch(line) else line
