"""A Drainage as a row of the record, and that row as CSV. No I/O."""

import csv
import io
import json
import re
from collections.abc import Sequence

from webhook.model.drainage import Drainage
from webhook.model.meta import Json, format_time
from webhook.model.outage import SSH_CUT_OFF
from webhook.model.roll_spec import RollKind
from webhook.model.text import one_line
from webhook.policy.cordons import Uncordon
from webhook.policy.outcome import is_fully_drained

CSV_COLUMNS = (
    "name", "node", "maintenance", "requester", "reason", "fields", "created", "started", "ended",
    "outcome", "fullyDrained", "cancelled", "cancelledBy", "cancelledAfterEnd", "uncordoned",
    "uncordonedBy", "execBy", "evictedCount", "cluster", "exportedAt", "policy", "signal",
    "state", "outFrom", "outUntil", "outSeconds", "execOutcome", "execExitCode",
)  # fmt: skip
# What a spreadsheet would take for a formula, and what it would turn into a number, such as 1.10.
_NOT_TEXT = re.compile(r"[=+\-@\uff1d\uff0b\uff0d\uff20].*|[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?")
# A spreadsheet's limit.
_LONGEST_CELL = 32_000


def ended_at(drainage: Drainage) -> float | None:
    """When it first ended. A cancel after that does not move it."""
    end = drainage.status.condition("Finished") or drainage.status.condition("Cancelled")
    return end.since if end else None


def over_at(drainage: Drainage) -> float | None:
    """When its outage closed. A record with no outage has only the end of its drain."""
    if drainage.is_open:
        return None
    closed = drainage.outage and drainage.outage.closed_at
    return closed or ended_at(drainage) or drainage.created


def row_of(drainage: Drainage, body: Json, now: float) -> Json:
    spec, status = drainage.spec, drainage.status
    ended, roll = ended_at(drainage), drainage.roll
    options = spec.options()

    # A request that was refused, or that found the node schedulable, uncordoned nothing.
    answer = status.condition("Uncordoned")
    has_uncordoned = answer is not None and answer.reason == Uncordon.ALLOWED

    def time_of(kind: str) -> str | None:
        condition = status.condition(kind)
        return format_time(condition.since) if condition else None

    return {
        "name": drainage.name,
        "node": spec.node_name,
        "maintenance": roll.name if roll and roll.kind is RollKind.MAINTENANCE else None,
        "policy": roll.name if roll and roll.kind is RollKind.POLICY else None,
        "signal": str(drainage.signal) if drainage.signal else None,
        "requester": drainage.requested_by,
        "reason": spec.reason,
        "fields": {k: v for k, v in body["spec"].items() if k != "reason" and k in options},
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
        "state": drainage.outage.state.value if drainage.outage else None,
        **_time_out(drainage, answer.since if answer and has_uncordoned else None, now),
        **_command(drainage),
        "evictedCount": status.eviction_count,
        "evicted": [each.to_json() for each in status.evicted],
    }


def _time_out(drainage: Drainage, uncordoned: float | None, now: float) -> Json:
    """While the node is still out, the seconds are those so far."""
    if outage := drainage.outage:
        began: float | None = outage.cordoned_at
        ended: float | None = outage.returned_at or outage.closed_at
        upto = ended or now
    else:  # it does not know of an uncordon by hand
        began = None if drainage.status.untouched else drainage.status.started
        ended = uncordoned
        upto = ended or 0
    return {
        "outFrom": began and format_time(began),
        "outUntil": format_time(ended) if began and ended else None,
        "outSeconds": int(upto - began) if began and upto else None,
    }


def _command(drainage: Drainage) -> Json:
    if drainage.outage and (command := drainage.outage.command):
        user, code = command.user, command.exit_code
        has_failed: bool | None = command.failed
    elif not drainage.outage and (claim := drainage.claim):  # no sidecar judged it
        result = drainage.result
        user, code = claim.user, result.exit_code if result and result.claim == claim.id else None
        has_failed = None if code == SSH_CUT_OFF else code != 0
    else:
        return dict.fromkeys(("execBy", "execOutcome", "execExitCode"))
    outcome = {True: "Failed", False: "Succeeded", None: "CutOff"}[has_failed]
    return {
        "execBy": user,
        "execOutcome": "Open" if code is None else outcome,
        "execExitCode": code,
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
