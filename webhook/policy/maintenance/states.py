"""One node's way through a Maintenance: a function for each state."""

from dataclasses import replace
from typing import Any, NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.maintenance import OnFailure, Then
from webhook.model.maintenance_status import NO_NODE_CHECKPOINT, NodeStatus, State
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.status import Phase
from webhook.model.text import one_line
from webhook.policy import marks
from webhook.policy.cordons import Uncordon, may_uncordon
from webhook.policy.maintenance.recovery import recovery
from webhook.policy.maintenance.view import View
from webhook.policy.outcome import is_fully_drained

DELETED = "the node was deleted"
_CORDONED = "someone else cordoned it before its turn"


class Step(NamedTuple):
    entry: NodeStatus
    create: bool = False
    cancel: Drainage | None = None
    uncordon: Drainage | None = None
    wake_at: float = NEVER


def advance(entry: NodeStatus, view: View, may_start: bool) -> Step:
    """As far as the node can go now. It never starts one: that is a matter of all the nodes."""
    while (step := _step(entry, view, may_start)).entry.state is not entry.state:
        entry = step.entry
    return step


def retried(entry: NodeStatus, now: float) -> NodeStatus:
    """A node that has had its work done is not drained again."""
    if entry.checkpoint.work_done:
        return _recover(entry, now)
    return replace(entry, state=State.WAITING, message="")


def _step(entry: NodeStatus, view: View, may_start: bool) -> Step:
    node = view.nodes.get(entry.name)
    match entry.state:
        case State.WAITING:
            return Step(_waiting(entry, node, view))
        case State.DRAINING:
            return _draining(entry, node, view, may_start)
        case State.DRAINED:
            return Step(_drained(entry, node, view))
        case State.RECOVERING:
            return _recovering(entry, node, view)
        case State.FAILED if node is None and view.maintenance.spec.on_failure is OnFailure.PAUSE:
            return Step(entry if entry.checkpoint.work_done else _end(entry, State.DONE, DELETED))
    return Step(entry)


def _waiting(entry: NodeStatus, node: Node | None, view: View) -> NodeStatus:
    if node is None:
        return _end(entry, State.DONE, DELETED)
    if node.unschedulable and not (view.retires or view.own_cordon(entry)):
        return _end(entry, State.SKIPPED, _CORDONED)
    return entry


def _draining(entry: NodeStatus, node: Node | None, view: View, may_start: bool) -> Step:
    drainage = view.drainage_of(entry)
    if node is None:
        return Step(_recover(entry, view.now, work_done=True))
    if drainage is None:
        return _without_drainage(entry, view, may_start)
    status = drainage.status
    entry = _noting(replace(entry, message=one_line(status.message)), drainage_uid=drainage.uid)
    if status.found_cordoned and not entry.checkpoint.own_cordon:
        entry = _noting(entry, found_cordoned=True)
        if not view.retires:  # the cordon came just as its turn did
            return Step(_end(entry, State.SKIPPED, _CORDONED))
    if not status.phase.ended:
        if not marks.is_drained(node):  # a reboot before the end is not the one that is awaited
            entry = _noting(entry, boot_id=node.boot_id)
        if status.phase is Phase.RUNNING:
            return Step(_noting(entry, withdrawn=entry.checkpoint.withdrawn and drainage.cancel))
        # One that is still queued must not start in a pause, or outside the window.
        return Step(entry) if may_start else Step(_noting(entry, withdrawn=True), cancel=drainage)
    if entry.checkpoint.withdrawn and not status.started:
        return Step(_not_started(entry))
    if entry.checkpoint.withdrawn and status.outcome == "Cancelled":
        message = "its drain began just as it was put off, so it stays cordoned until its turn"
        return Step(replace(entry, state=State.WAITING, message=message))
    if is_fully_drained(drainage.spec, status):
        return Step(replace(entry, state=State.DRAINED))
    return Step(_fail(entry, view, f"it was not fully drained: {one_line(_ending(drainage))}"))


def _ending(drainage: Drainage) -> str:
    """Without the Drainage's advice to create another or to uncordon, which is for a lone drain."""
    status = drainage.status
    if status.outcome == "Timeout":
        cause = f" ({status.held[0].explanation.message})" if status.held else ""
        return f"Drainage {drainage.name} timed out after {drainage.spec.timeout} s{cause}"
    if status.outcome == "NodeUncordoned":
        return "someone uncordoned it during its drain"
    return (status.condition("Finished") or status).message


def _without_drainage(entry: NodeStatus, view: View, may_start: bool) -> Step:
    if entry.checkpoint.drainage_uid:
        return Step(_fail(entry, view, f"its Drainage {entry.drainage} was deleted"))
    if refusal := view.refusals.get(entry.drainage):
        why = f"its Drainage was refused: {one_line(refusal)}"
        return Step(_fail(replace(entry, drainage=""), view, why))
    return Step(entry, create=True) if may_start else Step(_not_started(entry))


def _drained(entry: NodeStatus, node: Node | None, view: View) -> NodeStatus:
    if node is None or view.retires:
        return _recover(entry, view.now, work_done=True)
    # Also if they have cordoned it again since, which leaves the cordon with no owner.
    uncordoned = node.cordon_owner is None
    if view.maintenance.spec.then is Then.AWAIT_RELEASE:
        is_done, awaited = uncordoned, "someone to uncordon it"
    else:
        rebooted = node.boot_id != entry.checkpoint.boot_id
        if uncordoned and not rebooted:
            return _fail(entry, view, "someone uncordoned it before it had rebooted")
        is_done, awaited = rebooted and node.ready, "it to reboot and be Ready"
    if is_done:
        return _recover(entry, view.now, work_done=True)
    caution = "" if marks.is_drained(node) else "; its condition Drained is not True"
    return replace(entry, message=f"waiting for {awaited}{caution}")


def _recovering(entry: NodeStatus, node: Node | None, view: View) -> Step:
    failure = entry.checkpoint.failure
    if node and (failure or not view.retires) and (own := view.own_cordon(entry)):
        ruling = may_uncordon(entry.name, node, own, view.drainages.get(entry.name, ()))
        if ruling.result is Uncordon.ALLOWED and not own.status.condition("Uncordoned"):
            entry = _noting(replace(entry, message="it is being uncordoned"), since=int(view.now))
            return Step(entry, uncordon=None if own.uncordon else own)
    result = recovery(entry, node, view)
    if result.waits_for:
        waiting = replace(
            entry, message=f"waiting for {result.waits_for}", checkpoint=result.checkpoint
        )
        return Step(waiting, wake_at=result.until)
    if failure or result.failure:
        why = "; ".join(filter(None, (failure, result.failure)))
        return Step(replace(_noting(entry, failure=""), state=State.FAILED, message=why))
    return Step(_end(entry, State.DONE, _how_it_is_left(node, view)))


def _how_it_is_left(node: Node | None, view: View) -> str:
    if node is None:
        return DELETED
    return (
        "it has a cordon that is not ours to lift"
        if node.unschedulable and not view.retires
        else ""
    )


def _fail(entry: NodeStatus, view: View, why: str) -> NodeStatus:
    if view.maintenance.spec.on_failure is OnFailure.CONTINUE:
        return _recover(entry, view.now, failure=why)
    return replace(entry, state=State.FAILED, message=why)


def _recover(entry: NodeStatus, now: float, **notes: Any) -> NodeStatus:
    return replace(_noting(entry, since=int(now), recovered_at=0, **notes), state=State.RECOVERING)


def _not_started(entry: NodeStatus) -> NodeStatus:
    return replace(entry, state=State.WAITING, drainage="", message="")


def _end(entry: NodeStatus, state: State, message: str) -> NodeStatus:
    return replace(entry, state=state, message=message, checkpoint=NO_NODE_CHECKPOINT)


def _noting(entry: NodeStatus, **notes: Any) -> NodeStatus:
    return replace(entry, checkpoint=replace(entry.checkpoint, **notes))
