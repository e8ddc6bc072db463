"""`status` shows what is open and what it waits for, once or with `--watch`."""

import queue
from collections.abc import Sequence
from functools import partial

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, Raw, format_time
from webhook.model.node import Node
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind
from webhook.model.roll_status import NodeStatus
from webhook.model.stored import replace
from webhook.model.text import one_line, some
from webhook.plugin import flags
from webhook.plugin.cluster import lookups, targets
from webhook.plugin.cluster.following import Follower, Watched
from webhook.plugin.errors import explain
from webhook.plugin.parsing.name import TypedName
from webhook.plugin.show import advice, wording
from webhook.plugin.show.display import open_display
from webhook.plugin.show.notes import roll_waits
from webhook.plugin.show.rows import Row, drainage_row
from webhook.plugin.show.screen import (
    console_for,
    dump,
    err,
    out,
    print_rows,
    suggest,
    text,
    warning,
)
from webhook.plugin.show.wording import headline
from webhook.policy import cordons

HEADINGS = ("NODE", "STATE", "PODS", "REQUESTER", "CREATED", "NAME", "CORDONED", "REASON")
ROLL_HEADINGS = ("PHASE", "DONE", "REQUESTER", "CREATED", "MESSAGE")
NODE_HEADINGS = ("NODE", "ZONE", "STATE", "PODS", "DRAINAGE", "WORK", "MESSAGE")
# The table cuts a reason to this length. The lines below the table have all of it.
REASON_LENGTH = 40


def list_rolls(client: Client) -> None:
    """Prints the rolls that have not ended, or nothing if the user may not read rolls."""
    for kind in RollKind:
        stored = lookups.unless_forbidden(partial(lookups.stored_rolls, client, kind)) or ()
        if found := [roll for roll, _ in stored if not roll.status.phase.ended]:
            print_rows((kind.short.upper(), *ROLL_HEADINGS), map(_roll_cells, found))
            out.line()


def show_roll(client: Client, body: Json, output: str | None) -> int:
    """Prints a roll with who steered it, its nodes, and what it waits for."""
    if output:
        dump({"items": [body]}, output)
        return 0
    roll = Roll.parse(body)
    made = {d.name: d for d, _ in lookups.stored_drainages(client, lookups.made_by(roll))}
    out.print(text(wording.headline(roll), "bold"))
    out.print(text(f"Requested by {roll.requested_by}, {format_time(roll.requested_at)}"))
    for change in roll.steered:
        out.print(text(wording.steering_line(change)))
    if entries := roll.status.nodes:
        out.line()
        print_rows(NODE_HEADINGS, (_node_cells(e, made.get(e.drainage)) for e in entries))
    latest = {e.name: made[e.drainage] for e in entries if e.drainage in made}
    lines = roll_waits(roll, latest)
    if (blocked := roll.status.blocked) and blocked.message not in roll.status.message:
        lines.append(f"Blocked: {blocked.message}")
    if (last := roll.status.last_window) and last.node_count:
        lines.append(wording.last_window_line(last))
    if skipped := [each.name for each in wording.skipped_but_signalling(roll)]:
        lines.append(f"Skipped on request, but still signalling: {some(skipped)}")
    if lines:
        out.line()
    for line in lines:
        out.print(text(line, "yellow"))
    for way in (*advice.failed_task_logs(latest.values()), *advice.next_steps(roll)):
        suggest(*way)
    if skipped:
        undo = flags.kubectl_line("drainage", "skip", "--undo", f"policy/{roll.name}", *skipped)
        suggest("To let the policy work on them", undo)
    return 0


def show_drains(client: Client, typed: TypedName | None, output: str | None) -> int:
    """Prints a node's Drainages, or all that are open or still hold a cordon."""
    stored, target = lookups.stored_drainages(client), None
    if typed:
        target = targets.resolve(client, typed, [drainage for drainage, _ in stored])
        stored = [(drainage, body) for drainage, body in stored if target.covers(drainage)]
    if output:
        dump({"items": [body for _, body in stored]}, output)
        return 0
    cordoned = lookups.cordoned_nodes(client)
    holders = cordons.owners(cordoned or ())
    found = [d for d, _ in stored if target or d.is_open or not d.settled or d.uid in holders]
    if not found:
        none = (
            "No drain is under way, and none has left a node cordoned. For the past, see history."
        )
        err.print(text(f"No Drainages of {target.node}." if target else none))
        return 0
    print_rows(HEADINGS, (_cells(each, cordoned) for each in found))
    for each in found:
        row = drainage_row(each)
        if (each.is_open and (row.notes or not each.settled)) or (target and each is found[-1]):
            out.line()
            out.print(text(f"{each.name}:", "bold"), text(row.message or row.state))
            if each.spec.reason:
                out.print(text(f"Reason: {each.spec.reason}", indent=2))
            for line in wording.task_lines(each.outage):
                out.print(text(line, indent=2))
            for note in row.notes:
                out.print(text(note.message, "yellow", indent=2))
    return 0


def _cells(each: Drainage, cordoned: Sequence[Node] | None) -> tuple[str, ...]:
    row = drainage_row(each)
    node = next((node for node in cordoned or () if node.name == row.node), None)
    is_cordoned = "yes" if node else "no"
    if node and cordons.is_ours(node) and not cordons.holds(each, node):
        is_cordoned = "by another"
    return (
        row.node,
        row.state,
        wording.progress(each.status),
        each.requested_by,
        format_time(each.created),
        each.name,
        "unknown" if cordoned is None else is_cordoned,
        one_line(each.spec.reason, REASON_LENGTH),
    )


def _roll_cells(each: Roll) -> tuple[str, ...]:
    status = each.status
    phase, done, created = status.phase or "New", status.progress or "-", format_time(each.created)
    return each.name, phase, done, each.requested_by, created, status.message


def _node_cells(entry: NodeStatus, drainage: Drainage | None) -> tuple[str, ...]:
    if entry.state is State.WAITING and entry.done_at and not entry.retries:
        # The node signals again, and its Drainage is that of the last time.
        return entry.name, entry.zone or "-", entry.state, "-", "-", "-", entry.signal
    pods = wording.progress(drainage.status) if drainage else "-"
    outage = drainage.outage if drainage else None
    command = wording.command_result(outage.command if outage else None)
    if outage and outage.tasks:
        command = ", ".join(f"{each.name}: {each.result}" for each in outage.tasks)
    is_left = drainage and drainage.is_open and entry.state in (State.DONE, State.SKIPPED)
    left = "it stays cordoned until you uncordon it" if is_left else ""
    if entry.state is State.FAILED and outage and outage.waiting_for:
        entry = replace(entry, message="see below")  # its wait has the cause and the way out
    message = "; ".join(filter(None, (wording.node_message(entry), left)))
    return entry.name, entry.zone or "-", entry.state, pods, entry.drainage or "-", command, message


def watch_roll(client: Client, body: Json, output: str | None) -> int:
    """Follows a roll until it ends."""
    versions: set[int] = set()

    def has_ended(watched: Watched) -> bool:
        if output and watched.subject.version not in versions:
            dump({"type": "MODIFIED" if versions else "ADDED", "object": watched.body}, output)
            versions.add(watched.subject.version)
        return watched.subject.status.phase.ended

    with Follower(client, output) as follower:
        last = follower.until(body, has_ended)
    if not last.is_deleted:
        follower.console.print(text(headline(Roll.parse(last.body)), "bold"))
    return int(last.is_deleted)


def watch_drains(client: Client, typed: TypedName | None, output: str | None) -> int:
    """Follows a node's Drainages, or all of them, until Ctrl-C."""
    # A plain list comes first, because an informer would retry a refusal for ever.
    known = lookups.all_drainages(client)
    target = targets.resolve(client, typed, known) if typed else None
    past = set() if target else {each.uid for each in known if _is_at_rest(each)}
    changes: queue.SimpleQueue[tuple[Raw | None, Raw | None]] = queue.SimpleQueue()
    informer: Informer[Raw] = Informer(
        client, paths.DRAINAGES, Raw.parse, on_change=lambda old, new: changes.put((old, new))
    ).start()
    rows: dict[str, Row] = {}
    was_failing = False
    with open_display(console_for(output), flags.is_verbose()) as display:
        while True:
            try:
                old, new = changes.get(timeout=1)
            except queue.Empty:
                display.show(rows)  # a wait may have lasted long enough to be printed
                continue
            if (error := informer.error) and not was_failing:
                display.alert(warning(f"cannot follow, and will keep trying: {explain(error)}"))
            was_failing = error is not None
            if (changed := new or old) is None:
                continue
            drainage = Drainage.parse(changed.body)
            if target and not target.covers(drainage):
                continue
            row = drainage_row(drainage)
            if output:
                kind = "DELETED" if new is None else "MODIFIED" if old else "ADDED"
                dump({"type": kind, "object": changed.body}, output)
            elif new and not _is_at_rest(drainage):
                rows[drainage.uid] = row
                display.show(rows)
            elif old or drainage.uid not in past:
                rows.pop(drainage.uid, None)
                display.show(rows)
                display.finish(drainage.uid, row if new else row._replace(message="deleted"))


def _is_at_rest(drainage: Drainage) -> bool:
    """Whether the sidecar has nothing more to do for this Drainage."""
    return drainage.settled and not (drainage.spec.then and drainage.is_open)
