"""`history` shows which node was out, when, for whom and why, and how its command ended."""

import json
import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

import durationpy

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER, Json
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind, drain_defaults
from webhook.model.spec import Then
from webhook.model.task import TaskRun
from webhook.model.text import listed
from webhook.plugin.cluster import lookups, targets
from webhook.plugin.errors import Problem
from webhook.plugin.parsing.name import ObjectKind, TypedName
from webhook.plugin.parsing.times import Moment
from webhook.plugin.records.rows import as_csv, export
from webhook.plugin.show.screen import dump, err, out, print_rows, text
from webhook.plugin.show.wording import steering_line
from webhook.policy.records import rows
from webhook.policy.records.filters import Filter

HEADINGS = (
    "NAME",
    "NODE",
    "OUT FROM",
    "UNTIL",
    "FOR",
    "REQUESTER",
    "OUTCOME",
    "COMMAND",
    "DETAILS",
)


class Query(NamedTuple):
    """The flags of `history`, as they were typed."""

    since: Moment | None
    until: Moment | None
    node: TypedName | None
    roll: TypedName | None
    user: str | None
    signal: str | None


def run(client: Client, name: TypedName | None, query: Query, output: str | None) -> int:
    if name:
        is_roll = name.kind in (ObjectKind.MAINTENANCE, ObjectKind.POLICY)
        is_roll = is_roll or targets.roll_if_meant(client, name) is not None
        if query.roll if is_roll else query.node:
            raise Problem(f"both {name.name} and a flag say whose history to show; give one")
        query = query._replace(roll=name) if is_roll else query._replace(node=name)
    stored, now = lookups.stored_drainages(client), client.clock.now()
    since = query.since.at(now) if query.since else -NEVER
    until = query.until.at(now) if query.until else NEVER
    if since > until:
        raise Problem("--since is later than --until; an age such as 7d counts back from now")
    wanted = Filter(since, until, query.user or "", query.signal or "")
    known = [drainage for drainage, _ in stored]
    target = targets.resolve(client, query.node, known) if query.node else None
    is_of_roll, roll = _roll(client, query.roll, known)
    found = [
        rows.row_of(each, body, now)
        for each, body in stored
        if wanted.matches(each) and (target is None or target.covers(each)) and is_of_roll(each)
    ]
    steered = [each for each in roll.steered if since <= each.time <= until] if roll else []
    exported = export(found, client.host, now)
    if output == "csv":
        sys.stdout.buffer.write(as_csv(exported).encode())
        sys.stdout.buffer.flush()
    elif output:
        dump(exported | ({"steered": [e.to_json() for e in steered]} if roll else {}), output)
    else:
        if found:
            print_rows(HEADINGS, map(cells_of, found))
        for each in steered:
            out.print(text(steering_line(each)))
    if not found:
        err.print(text(f"No record matches in {exported['cluster']}."))
    return 0


def _roll(
    client: Client, typed: TypedName | None, known: Sequence[Drainage]
) -> tuple[Callable[[Drainage], bool], Roll | None]:
    """Returns a test for the Drainages of the named roll, and the roll unless it is deleted."""
    if typed is None:
        return lambda each: True, None
    kind = RollKind.POLICY if typed.kind is ObjectKind.POLICY else RollKind.MAINTENANCE

    def is_of_roll(each: Drainage) -> bool:
        return each.roll is not None and each.roll[:2] == (kind, typed.name)

    if any(map(is_of_roll, known)) and not lookups.find(client, paths.rolls(kind), typed.name):
        return is_of_roll, None
    return is_of_roll, Roll.parse(targets.roll(client, typed))


def cells_of(row: Json) -> tuple[str, ...]:
    """Returns a row's cells, under `HEADINGS`."""
    cancelled = "cancelled after the end by" if row["cancelledAfterEnd"] else "cancelled by"
    details = {
        "reason:": row["reason"],
        "Maintenance": row["maintenance"],
        "policy": row["policy"],
        "signal:": row["signal"],
        cancelled: row["cancelledBy"],
        "uncordoned by": row["uncordonedBy"],
        "tasks:": ", ".join(
            f"{e.step} {e.name} ({e.result})" for e in map(TaskRun.parse, row["tasks"])
        ),
        "versions:": ", ".join(rows.changed_versions(row)) or _unchanged(row),
        "with": " ".join(f"{name}={_shortened(value)}" for name, value in _notable_fields(row)),
    }
    seconds, code = row["outSeconds"], row["execExitCode"]
    command = f"{'no result' if code is None else f'exit {code}'} ({row['execBy']})"
    return (
        row["name"],
        row["node"],
        row["outFrom"] or "-",
        row["outUntil"] or ("-" if seconds is None else "still out"),
        "-" if seconds is None else durationpy.to_str(timedelta(seconds=seconds), extended=False),
        row["requester"],
        rows.result_of(row),
        command if row["execOutcome"] else "-",
        "; ".join(f"{label} {value}" for label, value in details.items() if value),
    )


def _shortened(value: object) -> str:
    """Writes a field's value as JSON, or the start of a long list. An export has all of it."""
    if isinstance(value, list) and len(value) > 3:
        return f"[{listed(value, len(value))}]"
    return json.dumps(value)


def _unchanged(row: Json) -> str:
    """Says so if a command, a task or a reboot has left the node's versions as they were."""
    reboots = row["fields"].get("then") in (Then.REBOOT, Then.AWAIT_REBOOT)
    has_run = row["execOutcome"] or row["taskOutcome"] or reboots
    return f"unchanged (kubelet {row['kubeletAfter']})" if has_run and row["kubeletAfter"] else ""


def _notable_fields(row: Json) -> list[tuple[str, object]]:
    """Returns the row's fields, without those that a roll sets by default. An export has all."""
    is_of_roll = row["maintenance"] or row["policy"]
    usual = [*drain_defaults(True).items(), *drain_defaults(False).items()] if is_of_roll else []
    if row["taskOutcome"]:  # with a task, this only means that the node is uncordoned afterwards
        usual.append(("then", "AwaitRelease"))
    return [
        each
        for each in row["fields"].items()
        if each not in usual and not (each[0] == "tasks" and row["tasks"])
    ]
