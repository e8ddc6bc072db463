"""`status` and `wait` for Maintenances."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance, Then
from webhook.model.maintenance_status import MaintenancePhase, NodeStatus
from webhook.model.meta import Json, format_time
from webhook.model.text import some
from webhook.plugin.errors import Problem
from webhook.plugin.rolls import claims, finding
from webhook.plugin.rolls.following import Progress, Snapshot, follow, headline
from webhook.plugin.show.display import Display
from webhook.plugin.show.screen import dump, err, out, print_rows, text
from webhook.plugin.show.wording import notes, progress
from webhook.policy.outcome import is_fully_drained

LIST_HEADINGS = ("MAINTENANCE", "PHASE", "DONE", "REQUESTER", "CREATED", "MESSAGE")
NODE_HEADINGS = ("NODE", "ZONE", "STATE", "PODS", "DRAINAGE", "COMMAND", "MESSAGE")


def list_unfinished(client: Client) -> None:
    """Prints nothing for a user whose role is only for Drainages."""
    try:
        found = finding.unfinished(client)
    except ApiError as error:
        if error.code != 403:
            raise
        return
    if found:
        print_rows(LIST_HEADINGS, map(_cells, found))
        out.line()


def show(client: Client, body: Json, output: str | None) -> int:
    if output:
        dump({"items": [body]}, output)
        return 0
    maintenance = Maintenance.parse(body)
    stored, entries = _drainages(client, maintenance), maintenance.status.nodes
    out.print(text(headline(maintenance), "bold"))
    out.print(text(f"Requested by {maintenance.requested_by}, {format_time(maintenance.created)}"))
    if entries:
        out.line()
        print_rows(NODE_HEADINGS, (_node_cells(e, stored.get(e.drainage)) for e in entries))
    for entry in (each for each in entries if each.drainage in stored):
        for line in notes(Drainage.parse(stored[entry.drainage]).status):
            out.print(text(f"{entry.name}: {line}", "yellow"))
    return 0


def watch(client: Client, body: Json, output: str | None) -> int:
    """Until it ends, since nothing changes after that."""
    versions: set[int] = set()

    def dump_change(snapshot: Snapshot) -> None:
        if output and snapshot.maintenance.version not in versions:
            dump({"type": "MODIFIED" if versions else "ADDED", "object": snapshot.body}, output)
            versions.add(snapshot.maintenance.version)

    return 0 if _follow(client, body, 0, output, dump_change) else 1


def wait(client: Client, body: Json, timeout: int, output: str | None) -> int:
    if (last := _follow(client, body, timeout, output)) is None:
        return 1
    if output:
        dump({"items": [last.body]}, output)
    maintenance, console = last.maintenance, err if output else out
    if not maintenance.status.phase.ended:
        console.print(text(f"--timeout has passed, and Maintenance {maintenance.name} goes on"))
        return 1
    # Succeeded is not enough: a node that was skipped, or deleted before its turn, was not drained.
    stored = _drainages(client, maintenance)
    records = map(Drainage.parse, stored.values())
    drained = {d.spec.node_name for d in records if is_fully_drained(d.spec, d.status)}
    if others := set(maintenance.spec.node_names) - drained:
        console.print(text(f"No record shows these as fully drained: {some(others)}"))
    for line in _caveats(maintenance, stored):
        console.print(text(line, "yellow"))
    return 0 if maintenance.status.phase is MaintenancePhase.SUCCEEDED and not others else 1


def _caveats(maintenance: Maintenance, stored: Mapping[str, Json]) -> Iterator[str]:
    entries = [each for each in maintenance.status.nodes if each.drainage]
    if gone := [each.name for each in entries if each.drainage not in stored]:
        yield f"The records of these were pruned or deleted: {some(gone)}"
    if maintenance.spec.then is Then.STAY_CORDONED:  # which ends without waiting for a command
        found = {e.name: claims.claim_in(stored[e.drainage]) for e in entries if e.name not in gone}
        if unwell := [node for node, claim in found.items() if claim and claim.exit_code != 0]:
            yield f"The --exec command has failed, or has not ended, for: {some(unwell)}"


def _follow(
    client: Client,
    body: Json,
    timeout: int,
    output: str | None,
    on_frame: Callable[[Snapshot], None] = lambda snapshot: None,
) -> Snapshot | None:
    """None if it was deleted."""
    deadline, console = time.monotonic() + (timeout or float("inf")), err if output else out
    try:
        with Display(console) as display, contextlib.closing(follow(client, body)) as snapshots:
            shown = Progress(display)
            for last in snapshots:
                shown.show(last)
                on_frame(last)
                if last.maintenance.status.phase.ended or time.monotonic() > deadline:
                    break
    except Problem as error:
        err.print(text(str(error)))
        return None
    console.print(text(headline(last.maintenance), "bold"))
    return last


def _drainages(client: Client, maintenance: Maintenance) -> dict[str, Json]:
    found = client.items(paths.DRAINAGES, finding.its_drainages(maintenance))
    return {each["metadata"]["name"]: each for each in found}


def _cells(each: Maintenance) -> tuple[str, ...]:
    status = each.status
    phase, done, created = status.phase or "New", status.progress or "-", format_time(each.created)
    return each.name, phase, done, each.requested_by, created, status.message


def _node_cells(entry: NodeStatus, drainage: Json | None) -> tuple[str, ...]:
    pods = progress(Drainage.parse(drainage).status) if drainage else "-"
    command = "-"
    if claim := drainage and claims.claim_in(drainage):
        outcome = "claimed" if claim.exit_code is None else f"exit {claim.exit_code}"
        command = f"{outcome} ({claim.user} on {claim.host})"
    zone, record = entry.zone or "-", entry.drainage or "-"
    return entry.name, zone, entry.state, pods, record, command, entry.message
