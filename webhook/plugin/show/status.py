"""`status`: drains, their progress and what blocks them."""

import queue
from collections.abc import Sequence

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import Raw, format_time
from webhook.model.status import Phase
from webhook.model.text import one_line
from webhook.plugin.cluster import lookups, targets
from webhook.plugin.errors import explain
from webhook.plugin.show.display import Display, Row
from webhook.plugin.show.screen import dump, err, out, print_rows, text, warning
from webhook.plugin.show.wording import notes, progress
from webhook.plugin.typed.name import TypedName

HEADINGS = ("NODE", "PHASE", "PODS", "REQUESTER", "CREATED", "NAME", "CORDONED", "REASON")
# In the table. The lines below it have the whole reason.
REASON_LENGTH = 40


def show(client: Client, typed: TypedName | None, output: str | None) -> int:
    stored, target = lookups.stored_drainages(client), None
    if typed:
        target = targets.resolve(client, typed, [drainage for drainage, _ in stored])
        stored = [(drainage, body) for drainage, body in stored if target.covers(drainage)]
    found = [drainage for drainage, _ in stored]
    if output:
        dump({"items": [body for _, body in stored]}, output)
    elif not found:
        err.print(text(f"No Drainages of {target.node}." if target else "No Drainages."))
    else:
        cordoned = lookups.cordoned_nodes(client)
        print_rows(HEADINGS, (_cells(each, cordoned) for each in found))
        for each in _current(found):
            if target or not each.settled or notes(each.status):
                _show_details(each)
    return 0


def watch(client: Client, typed: TypedName | None, output: str | None) -> int:
    # Listed first in any case: an informer would retry a refusal for ever.
    known = lookups.all_drainages(client)
    target = targets.resolve(client, typed, known) if typed else None
    history = set() if target else {each.uid for each in known if each.settled}
    changes: queue.SimpleQueue[tuple[Raw | None, Raw | None]] = queue.SimpleQueue()
    informer: Informer[Raw] = Informer(
        client, paths.DRAINAGES, Raw.parse, on_change=lambda old, new: changes.put((old, new))
    ).start()
    rows: dict[str, Row] = {}
    was_failing = False
    with Display(err if output else out) as display:
        while True:
            old, new = changes.get()
            if (error := informer.error) and not was_failing:
                display.alert(warning(f"cannot follow, and will keep trying: {explain(error)}"))
            was_failing = error is not None
            if (changed := new or old) is None:
                continue
            drainage = Drainage.parse(changed.body)
            if target and not target.covers(drainage):
                continue
            if output:
                dump({"type": _event_type(old, new), "object": changed.body}, output)
            elif new and not drainage.settled:
                rows[drainage.uid] = _row(drainage)
                display.show(rows)
            elif old or drainage.uid not in history:
                rows.pop(drainage.uid, None)
                display.show(rows)
                row = _row(drainage)
                display.finish(drainage.uid, row if new else row._replace(remark="deleted"))


def _event_type(old: Raw | None, new: Raw | None) -> str:
    if new is None:
        return "DELETED"
    return "MODIFIED" if old else "ADDED"


def _current(found: Sequence[Drainage]) -> list[Drainage]:
    """Those that are under way, and the last of each node that is not."""
    last_settled = {each.spec.node_name: each.uid for each in found if each.settled}
    return [d for d in found if not d.settled or last_settled[d.spec.node_name] == d.uid]


def _show_details(drainage: Drainage) -> None:
    out.line()
    out.print(text(f"{drainage.name}:", "bold"), text(_row(drainage).message))
    if drainage.spec.reason:
        out.print(text(f"Reason: {drainage.spec.reason}", indent=2))
    for line in notes(drainage.status):
        out.print(text(line, "yellow", indent=2))


def _row(drainage: Drainage) -> Row:
    remark = "no sidecar has answered yet" if drainage.status.phase is Phase.NEW else ""
    return Row(drainage.spec.node_name, drainage.status, remark)


def _is_cordoned(node: str, cordoned: set[str] | None) -> str:
    if cordoned is None:
        return "unknown"
    return "yes" if node in cordoned else "no"


def _cells(each: Drainage, cordoned: set[str] | None) -> tuple[str, ...]:
    row = _row(each)
    return (
        row.node,
        row.phase,
        progress(each.status),
        each.requested_by,
        format_time(each.created),
        each.name,
        _is_cordoned(row.node, cordoned),
        one_line(each.spec.reason, REASON_LENGTH),
    )
