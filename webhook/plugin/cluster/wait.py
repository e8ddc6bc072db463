"""`wait`: follow a drain to its end, and say by the exit code whether the node was drained."""

import contextlib
import time

from webhook.kube.client import Client
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.plugin.cluster import lookups, targets
from webhook.plugin.cluster.following import Snapshot, follow
from webhook.plugin.errors import Problem
from webhook.plugin.show.display import Display
from webhook.plugin.show.screen import dump, err, out, text
from webhook.plugin.show.wording import why_not_drained
from webhook.plugin.typed.name import TypedName
from webhook.policy.marks import is_drained
from webhook.policy.outcome import is_fully_drained, shortfall


def for_drainage(client: Client, typed: TypedName, timeout: int, output: str | None) -> int:
    """A node's name stands for its newest Drainage."""
    stored = lookups.stored_drainages(client)
    known = [drainage for drainage, _ in stored]
    target = targets.resolve(client, typed, known)
    bodies = [body for drainage, body in stored if target.covers(drainage)]
    if not bodies:
        err.print(text(f"There is no Drainage of {target.node} to wait for."))
        return 1
    console = err if output else out
    with Display(console) as display:
        try:
            last = _follow(client, bodies[-1], timeout, display)
        except Problem as error:
            display.alert(text(str(error)))
            return 1
    if output:
        dump({"items": [last.body]}, output)
    if why := _why_not(client, last.drainage, by_node=not target.drainage):
        console.print(text(f"{target.node} is not fully drained: {why}"))
        return 1
    console.print(text(f"Drainage {last.drainage.name} fully drained {target.node}"))
    return 0


def _follow(client: Client, body: Json, timeout: int, display: Display) -> Snapshot:
    deadline = time.monotonic() + (timeout or float("inf"))
    with contextlib.closing(follow(client, body)) as snapshots:
        for last in snapshots:
            if last.drainage.status.phase.ended or time.monotonic() > deadline:
                break
            display.show({last.drainage.uid: last.row})
    display.show({})
    display.finish(last.drainage.uid, last.row)
    return last


def _why_not(client: Client, drainage: Drainage, by_node: bool) -> str:
    """Empty if it is fully drained."""
    spec, status, subject = drainage.spec, drainage.status, f"Drainage {drainage.name}"
    if not status.phase.ended:
        return f"--timeout has passed, and {subject} goes on"
    if not is_fully_drained(spec, status):
        if status.outcome == "Succeeded" and (missing := shortfall(spec, status)):
            return f"{subject} succeeded, but {why_not_drained(missing, status)}"
        return f"{subject} ended as {status.outcome}"
    if by_node:  # the question is about the node as it is now, and the record may be old
        node = lookups.read_node(client, spec.node_name)
        if node is None or not is_drained(node):
            return f"{subject} drained it, but that no longer holds; drain it again"
    return ""
