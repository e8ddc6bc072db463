"""`status`: drains, their progress and what blocks them."""

import queue
import time
from collections.abc import Iterable

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, Raw, format_time
from webhook.model.status import Phase
from webhook.plugin.display import Display, Row, notes, progress
from webhook.plugin.errors import explain
from webhook.plugin.screen import dump, err, out, table, text, warn


def show(client: Client, node: str | None, output: str | None) -> int:
    bodies = _chosen(client.items(paths.DRAINAGES), node)
    found = [Drainage.parse(each) for each in bodies]
    if output:
        dump({"items": bodies}, output)
    elif not found:
        err.print(text(f"No Drainages{f' of {node}' if node else ''}."))
    else:
        headings = ("NODE", "PHASE", "PODS", "REQUESTER", "CREATED", "NAME")
        out.print(table(headings, map(_cells, found)))
        for each in {d.name if not d.settled else d.spec.node_name: d for d in found}.values():
            if node or not each.settled or notes(each.status):
                out.line()
                out.print(text(f"{each.name}:", "bold"), text(_row(each).message))
                for line in notes(each.status):
                    out.print(text(line, "yellow", indent=2))
    return 0


def watch(client: Client, node: str | None, output: str | None) -> int:
    client.get(paths.DRAINAGES, {"limit": 1})  # an informer would retry a refusal for ever
    changes: queue.SimpleQueue[tuple[Raw | None, Raw | None]] = queue.SimpleQueue()
    informer: Informer[Raw] = Informer(
        client, paths.DRAINAGES, Raw.parse, on_change=lambda old, new: changes.put((old, new))
    ).start()
    rows: dict[str, Row] = {}
    trouble, began = "", int(time.time())
    with Display(err if output else out) as display:
        while True:
            old, new = changes.get()
            before, trouble = trouble, explain(error) if (error := informer.error) else ""
            if trouble and not before:
                warn(f"cannot follow, and will keep trying: {trouble}")
            for body in _chosen([each.body for each in (new or old,) if each], node):
                drainage = Drainage.parse(body)
                row = _row(drainage) if new else _row(drainage)._replace(remark="deleted")
                if output:
                    kind = "DELETED" if new is None else "MODIFIED" if old else "ADDED"
                    dump({"type": kind, "object": body}, output)
                elif new and not drainage.settled:
                    rows[drainage.uid] = row
                elif old or node or drainage.created >= began:  # not the whole of history
                    rows.pop(drainage.uid, None)
                    display.finish(drainage.uid, row)
            display.show(rows)


def _chosen(bodies: Iterable[Json], node: str | None) -> list[Json]:
    wanted = (each for each in bodies if node in (None, each["spec"]["nodeName"]))
    return sorted(wanted, key=lambda each: Drainage.parse(each).age_order)


def _row(drainage: Drainage) -> Row:
    remark = "no sidecar has answered yet" * (drainage.status.phase is Phase.NEW)
    return Row(drainage.spec.node_name, drainage.status, remark)


def _cells(each: Drainage) -> tuple[str, ...]:
    row, created = _row(each), format_time(each.created)
    return row.node, row.phase, progress(each.status), each.requested_by, created, each.name
