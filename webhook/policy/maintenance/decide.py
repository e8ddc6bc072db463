"""The life of a Maintenance: from one view of it, the next step."""

from collections.abc import Sequence
from dataclasses import replace

from webhook.model.drainage import Drainage
from webhook.model.maintenance import OnFailure
from webhook.model.maintenance_status import MaintenancePhase as Phase
from webhook.model.maintenance_status import MaintenanceStatus, NodeStatus, State
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.policy.maintenance import report, window
from webhook.policy.maintenance.order import is_out, lined_up
from webhook.policy.maintenance.states import advance, retried
from webhook.policy.maintenance.turns import Turns, started, turns
from webhook.policy.maintenance.view import Decision, View


def decide(view: View) -> Decision:
    maintenance, status = view.maintenance, view.maintenance.status
    if status.phase.ended:
        return _wind_up(view, status, status)
    if maintenance.cancel:
        return _wind_up(view, report.cancelling(status), report.cancelled(status, view))
    if view.missing:
        return Decision(report.cannot_read(status, view.missing))
    if status.phase is Phase.NEW:
        if view.overlap:
            return Decision(report.overlapping(view.overlap))
        out = frozenset(name for name, node in view.nodes.items() if is_out(node))
        status = replace(status, nodes=lined_up(maintenance.spec, view.nodes), out_at_start=out)
    return _go_on(view, _resumed(status, view))


def _resumed(status: MaintenanceStatus, view: View) -> MaintenanceStatus:
    if view.maintenance.resumes == status.resumes:
        return status
    nodes = (retried(e, view.now) if e.state is State.FAILED else e for e in status.nodes)
    return replace(status, nodes=tuple(nodes), resumes=view.maintenance.resumes)


def _go_on(view: View, status: MaintenanceStatus) -> Decision:
    spec, stored = view.maintenance.spec, view.maintenance.status
    is_open = window.is_open(spec.window, view.now)
    may_go_on = is_open and not _is_paused(view, status.nodes)
    steps = [advance(entry, view, may_go_on) for entry in status.nodes]
    entries = [step.entry for step in steps]
    still_out = (
        name for name in status.out_at_start if name in view.nodes and is_out(view.nodes[name])
    )
    status = replace(status, nodes=tuple(entries), out_at_start=frozenset(still_out))

    is_paused = _is_paused(view, entries)
    is_over = not any(each.state is State.WAITING or each.state.active for each in entries)
    if is_over and not _has_stopped_on_failure(view, entries):
        return _wind_up(view, report.winding_up(status), report.finished(status))

    taint, untaint = _taints(view, entries)
    may_start = is_open and not is_paused
    # The taints come first, or the first pods would move to nodes that are about to go.
    turn = turns(entries, status.out_at_start, view) if may_start and not taint else Turns([])
    starting = {e.name: started(e, entries, view) for e in turn.starting if e.name in view.pods}
    status = replace(status, nodes=tuple(starting.get(each.name, each) for each in entries))

    opens_at = 0.0
    if spec.window and not is_open and status.in_state(State.WAITING):
        opens_at = window.next_opening(spec.window, view.now)
    status = report.under_way(status, view, is_paused, turn.held_by, opens_at)
    creating = [step.entry for step in steps if step.create]
    return Decision(
        _with_progress(status, stored, view.now),
        cancel=[*filter(None, (step.cancel for step in steps)), *_unwanted(view, status.nodes)],
        uncordon=[step.uncordon for step in steps if step.uncordon],
        taint=taint,
        untaint=untaint,
        create=[*creating, *starting.values()] if may_start else [],
        needs_pods=[each.name for each in turn.starting if each.name not in view.pods],
        wake_at=min(opens_at or NEVER, *(step.wake_at for step in steps)),
    )


def _is_paused(view: View, entries: Sequence[NodeStatus]) -> bool:
    return view.maintenance.paused or _has_stopped_on_failure(view, entries)


def _has_stopped_on_failure(view: View, entries: Sequence[NodeStatus]) -> bool:
    pauses = view.maintenance.spec.on_failure is OnFailure.PAUSE
    return pauses and any(each.state is State.FAILED for each in entries)


def _wind_up(view: View, meanwhile: MaintenanceStatus, final: MaintenanceStatus) -> Decision:
    """An end is reported only once none of its drains is running and none of its taints is left."""
    untaint = _taints(view, [])[1]
    if not (untaint or _unfinished(view)):
        return Decision(final)
    if view.trouble and not meanwhile.phase.ended:
        meanwhile = report.with_trouble(meanwhile, view.trouble)
    return Decision(meanwhile, cancel=_unwanted(view, []), untaint=untaint)


def _unfinished(view: View) -> list[Drainage]:
    every = (each for drainages in view.drainages.values() for each in drainages)
    return [each for each in every if view.is_own(each) and not each.status.phase.ended]


def _unwanted(view: View, entries: Sequence[NodeStatus]) -> list[Drainage]:
    wanted = {each.drainage for each in entries if each.state is State.DRAINING}
    return [each for each in _unfinished(view) if each.name not in wanted and not each.cancel]


def _taints(view: View, entries: Sequence[NodeStatus]) -> tuple[list[Node], list[Node]]:
    """The nodes to taint, and those to take the taint from."""
    uid, nodes = view.maintenance.uid, view.nodes.values()
    to_come = {
        e.name for e in entries if view.retires and e.state in (State.WAITING, State.DRAINING)
    }
    return (
        [node for node in nodes if node.name in to_come and node.retiring_for != uid],
        [node for node in nodes if node.name not in to_come and node.retiring_for == uid],
    )


def _with_progress(new: MaintenanceStatus, old: MaintenanceStatus, now: float) -> MaintenanceStatus:
    def milestones(status: MaintenanceStatus) -> object:
        return status.phase, status.next_window, [each.state for each in status.nodes]

    return new if milestones(new) == milestones(old) else replace(new, progress_at=int(now))
