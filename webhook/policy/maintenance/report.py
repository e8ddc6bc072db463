"""The wording of a Maintenance's status. The same state always gives the same words."""

from dataclasses import replace

from webhook.model.maintenance import Then
from webhook.model.maintenance_status import (
    NO_NODE_CHECKPOINT,
    MaintenanceStatus,
    NodeStatus,
    State,
)
from webhook.model.maintenance_status import MaintenancePhase as Phase
from webhook.model.meta import format_time
from webhook.model.text import count, one_line, some
from webhook.policy.maintenance.view import View
from webhook.policy.outcome import is_fully_drained


def under_way(
    status: MaintenanceStatus, view: View, is_paused: bool, held_by: str, opens_at: float
) -> MaintenanceStatus:
    parts = []
    if failed := status.in_state(State.FAILED):
        parts.append(f"{_names(failed)} failed ({failed[0].message})")
    if is_paused:
        parts.append(f"paused until it is resumed{', which tries again' if failed else ''}")
    at_work = _at_work(status, view)
    parts += at_work
    if held_by:
        parts.append(f"waiting for {held_by}")
    if opens_at:
        parts.append(f"waiting for the window, which opens at {format_time(opens_at)}")
    status = replace(
        status,
        phase=Phase.PAUSED if is_paused else Phase.RUNNING,
        message="; ".join(parts) or "preparing the nodes",
        next_window=0 if at_work or is_paused else opens_at,
    )
    return with_trouble(status, view.trouble) if view.trouble else status


def with_trouble(status: MaintenanceStatus, trouble: str) -> MaintenanceStatus:
    return replace(status, message=f"{status.message}; will try again: {one_line(trouble)}")


def cannot_read(status: MaintenanceStatus, missing: str) -> MaintenanceStatus:
    message = f"waiting until the sidecar can read the cluster: {missing}; tell an admin"
    return replace(status, message=message)


def overlapping(other: str) -> MaintenanceStatus:
    message = (
        f"Maintenance {other} has some of these nodes; create this one again once it has ended"
    )
    return MaintenanceStatus(Phase.FAILED, message)


def winding_up(status: MaintenanceStatus) -> MaintenanceStatus:
    return replace(status, phase=Phase.RUNNING, message="removing its marks", next_window=0)


def finished(status: MaintenanceStatus) -> MaintenanceStatus:
    phase = Phase.FAILED if status.in_state(State.FAILED) else Phase.SUCCEEDED
    return _ended(phase, _tally(status), status.nodes)


def cancelling(status: MaintenanceStatus) -> MaintenanceStatus:
    return replace(status, message="cancelling its drains")


def cancelled(status: MaintenanceStatus, view: View) -> MaintenanceStatus:
    status = replace(status, nodes=tuple(_stopped(each, view) for each in status.nodes))
    message = f"cancelled, with {_tally(status)}"
    if cordoned := [each for each in status.nodes if each.drainage and view.own_cordon(each)]:
        message += f"; left cordoned: {_names(cordoned)}"
    return _ended(Phase.CANCELLED, message, status.nodes)


def differs_only_in_words(new: MaintenanceStatus, old: MaintenanceStatus) -> bool:
    def wordless(status: MaintenanceStatus) -> MaintenanceStatus:
        nodes = tuple(replace(each, message="") for each in status.nodes)
        return replace(status, message="", nodes=nodes)

    return wordless(new) == wordless(old)


def _stopped(entry: NodeStatus, view: View) -> NodeStatus:
    drainage, checkpoint = view.drainage_of(entry), entry.checkpoint
    if entry.state is State.RECOVERING:
        if checkpoint.failure:
            return replace(entry, state=State.FAILED, message=checkpoint.failure)
        return replace(entry, state=State.DONE, message="its workloads were not waited for")
    if entry.state is State.DRAINED or (
        entry.state is State.DRAINING
        and drainage
        and is_fully_drained(drainage.spec, drainage.status)
    ):
        return replace(entry, state=State.DRAINED, message="it is left for you to uncordon")
    if entry.state is not State.DRAINING:
        return entry
    if drainage and drainage.status.started:
        return replace(entry, state=State.FAILED, message=one_line(drainage.status.message))
    return replace(
        entry, state=State.WAITING, drainage=drainage.name if drainage else "", message=""
    )


def _at_work(status: MaintenanceStatus, view: View) -> list[str]:
    awaited = "reboot" if view.maintenance.spec.then is Then.AWAIT_REBOOT else "be uncordoned"
    wording = {
        State.DRAINING: "draining {}",
        State.DRAINED: f"waiting for {{}} to {awaited}",
        State.RECOVERING: "waiting for the workloads of {} to recover",
    }
    found = ((words, status.in_state(state)) for state, words in wording.items())
    return [words.format(_names(entries)) for words, entries in found if entries]


def _tally(status: MaintenanceStatus) -> str:
    parts = [f"{len(status.in_state(State.DONE))} of {count(len(status.nodes), 'node')} done"]
    for state in (State.FAILED, State.SKIPPED):
        if entries := status.in_state(state):
            parts.append(f"{len(entries)} {state.lower()} ({_names(entries)})")
    return ", ".join(parts)


def _ended(phase: Phase, message: str, nodes: tuple[NodeStatus, ...]) -> MaintenanceStatus:
    return MaintenanceStatus(
        phase, message, tuple(replace(e, checkpoint=NO_NODE_CHECKPOINT) for e in nodes)
    )


def _names(entries: list[NodeStatus]) -> str:
    return some(each.name for each in entries)
