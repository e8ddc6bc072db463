"""The marks that a drain leaves on a Node."""

from collections.abc import Iterable

from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Condition
from webhook.model.node import Node
from webhook.model.status import Status
from webhook.model.text import one_line
from webhook.policy.outcome import shortfall


def while_running(drainage: Drainage, node: Node, now: float) -> list[Condition]:
    return _changes(node, _message(drainage), "Draining", now, in_progress=True)


def on_success(drainage: Drainage, status: Status, node: Node, now: float) -> list[Condition]:
    missing = shortfall(drainage.spec, status)
    return _changes(node, _message(drainage), missing or "Succeeded", now, drained=not missing)


def is_drained(node: Node) -> bool:
    """Whether the node is fully drained now, by the marks that the sidecar keeps true."""
    drained = node.condition(names.DRAINED)
    return drained is not None and drained.true and not are_stale(node)


def on_stop(drainages: Iterable[Drainage], node: Node, now: float) -> list[Condition]:
    """For a node on which none is running: ends a `DrainInProgress` that says otherwise."""
    progress = node.condition(names.DRAIN_IN_PROGRESS)
    if progress is None or not progress.true:
        return []
    outcomes = (d.status.outcome for d in drainages if _message(d) == progress.message)
    return _changes(node, progress.message, next(outcomes, "") or "Deleted", now)


def are_stale(node: Node) -> bool:
    """Whether the node has marks from before someone uncordoned it."""
    if node.cordon_label != node.cordon_owner:
        return True
    return bool(node.conditions) and not node.unschedulable


def _message(drainage: Drainage) -> str:
    reason = f": {one_line(drainage.spec.reason, 1024)}" if drainage.spec.reason else ""
    requester = one_line(drainage.requested_by) or "an unknown user"
    return f"Drainage {drainage.name}, requested by {requester}{reason}"


def _changes(
    node: Node,
    message: str,
    reason: str,
    now: float,
    in_progress: bool = False,
    drained: bool = False,
) -> list[Condition]:
    changes = []
    for kind, true in ((names.DRAIN_IN_PROGRESS, in_progress), (names.DRAINED, drained)):
        old = node.condition(kind)
        new = Condition(kind, true, reason, message, old.since if old and old.true == true else now)
        if new != old:
            changes.append(new)
    return changes
