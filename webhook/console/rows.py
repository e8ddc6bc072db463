"""Turns nodes and Drainages into the rows that the page draws. Pure."""

from collections.abc import Sequence

from webhook.console.states import (
    awaits_reboot,
    failure_of,
    node_state,
    result_of,
    state_of,
    unfinished,
)
from webhook.model.drainage import Drainage
from webhook.model.explanation import Explanation
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.outage import Outage, State
from webhook.model.roll_spec import RollKind
from webhook.model.status import Hold, Phase, PodNote
from webhook.model.task import TaskRun
from webhook.model.wait import Wait
from webhook.policy import cordons
from webhook.policy.outage.events import is_untouched
from webhook.policy.outcome import is_fully_drained
from webhook.policy.records.filters import users_of
from webhook.policy.records.rows import over_at

ZONE = "topology.kubernetes.io/zone"
# The page's name for each kind of roll.
KINDS = {RollKind.MAINTENANCE: "maintenances", RollKind.POLICY: "policies"}
# The last step of an outage's timeline, by the state in which the outage has come to rest.
_ENDINGS = {
    State.DONE: "Done",
    State.FAILED: "Failed",
    State.SKIPPED: "Skipped",
    State.WAITING: "PutOff",
}


def node_row(node: Node, drainages: Sequence[Drainage]) -> Json:
    """Returns all that the page shows of a node, given the Drainages that name it."""
    state, source, drainage = node_state(node, drainages)
    owner = cordons.owner_of(node, drainages)
    ruling = cordons.may_uncordon(node.name, node, owner, drainages)
    return {
        "name": node.name,
        "uid": node.uid,
        "zone": node.labels.get(ZONE, ""),
        "ready": node.ready,
        "cordoned": node.unschedulable,
        "state": state,
        "source": source and source.name,
        "drainage": drainage and drainage.name,
        "unfinished": [each.name for each in unfinished(node, drainages)],
        "reboots": [d.name for d in drainages if d.is_for(node) and awaits_reboot(d)],
        "cordonedBy": owner.name if owner and node.unschedulable else None,
        "cordonIsShared": node.cordon_shared,
        "uncordonThrough": owner.name if owner and ruling.ends_schedulable else None,
    }


def drainage_row(drainage: Drainage, order: Sequence[int]) -> Json:
    """Returns all that the page shows of a Drainage. `order` sorts those of one second."""
    spec, status = drainage.spec, drainage.status
    roll, uncordoned = drainage.roll, status.condition("Uncordoned")
    return {
        "kind": "drainages",
        "name": drainage.name,
        "uid": drainage.uid,
        "node": spec.node_name,
        "nodeUid": status.node_uid,
        "state": state_of(drainage),
        "result": result_of(drainage),
        "failure": failure_of(drainage),
        "awaitsReboot": awaits_reboot(drainage),
        "answered": status.phase is not Phase.NEW,
        "awaited": _awaited(drainage),
        "roll": roll and {"kind": KINDS[roll.kind], "name": roll.name, "uid": roll.uid},
        "signal": drainage.signal and str(drainage.signal),
        "outage": drainage.outage and _outage(drainage.outage),
        "ended": status.phase.ended,
        "outcome": status.outcome,
        "touchedNode": status.started is not None and not status.untouched,
        "cancelCanUncordon": is_untouched(drainage),
        "skipKeepsCordon": is_fully_drained(spec, status)
        or (status.found_cordoned and not spec.returns),
        "foundCordoned": status.found_cordoned,
        "created": drainage.created,
        "overAt": over_at(drainage),
        "order": order,
        "users": sorted(users_of(drainage)),
        "requestedBy": drainage.requested_by,
        "cancelledBy": drainage.cancelled_by,
        "uncordonedBy": drainage.uncordoned_by,
        "cancelAsked": drainage.cancel,
        "rerunOf": drainage.rerun,
        "uncordonAsked": drainage.uncordon,
        "uncordonAnswer": uncordoned and {"done": uncordoned.true, "reason": uncordoned.reason},
        "reason": spec.reason,
        "options": spec.options(),
        "message": status.message,
        "pods": status.pods and status.pods._asdict(),
        "blockers": _causes(status.blockers, status.held),
        "blockedPods": len(status.blockers) + status.blockers_omitted,
        "leftBehind": _causes(status.left_behind),
        "attachedVolumes": status.attached_volumes,
        "evictions": status.eviction_count,
        "ending": _ending(drainage),
        "timeline": [
            {"reason": each.reason, "message": each.message, "time": each.since}
            for each in status.conditions
        ],
    }


def _ending(drainage: Drainage) -> Json | None:
    """Returns how the work after the drain has ended, which no condition records."""
    outage = drainage.outage
    if not (outage and drainage.spec.then and drainage.status.phase.ended):
        return None
    # Once an outage has closed, only a good end still has its time.
    time = outage.checkpoint.timers.state or (outage.state is State.DONE and outage.closed_at)
    reason = _ENDINGS.get(outage.state)
    return {"reason": reason, "time": time or None} if reason else None


def _outage(outage: Outage) -> Json:
    command, run = outage.command, outage.repeatable_task
    return {
        "state": outage.state.lower(),
        "open": outage.closed_at is None,
        "message": outage.message,
        "waits": list(map(wait_row, outage.waiting_for)),
        "cordonedAt": outage.cordoned_at,
        "drainedAt": outage.drained_at,
        "endedAt": outage.returned_at or outage.closed_at,
        "tasks": list(map(_task, outage.tasks)),
        "failedTask": run.pod if run else None,
        "versions": outage.versions and outage.versions.to_json(),
        "command": command
        and {
            "user": command.user,
            "host": command.host,
            "startedAt": command.started_at,
            "endedAt": command.ended_at,
            "exitCode": command.exit_code,
            "failed": command.failed,
            "rerun": command.rerun,
        },
    }


def _task(run: TaskRun) -> Json:
    return {
        "step": run.step,
        "name": run.name,
        "attempt": run.attempt,
        "pod": run.pod,
        "image": run.image,
        "phase": run.phase,
        "endedWell": run.ended_well,
        "startedAt": run.started_at,
        "endedAt": run.ended_at,
        "exitCode": run.exit_code,
        "message": run.message,
    }


def wait_row(wait: Wait) -> Json:
    """Returns an entry of `waitingFor` as the page shows it."""
    # The page shows the node and its Drainage or roll anyway.
    is_news = wait.object.kind not in ("Node", "Drainage", *RollKind)
    about = {"reason": wait.reason, "object": str(wait.object) if is_news else ""}
    return {
        **about,
        "message": wait.message,
        "until": wait.until,
        "stuck": wait.stuck,
        "stuckAfter": wait.stuck_after,
        "node": wait.node,
    }


def _awaited(drainage: Drainage) -> str | None:
    """Returns what has been asked of the sidecar, and has had no answer yet."""
    status = drainage.status
    if drainage.cancel and status.phase is not Phase.CANCELLED:
        return "cancel"
    if drainage.uncordon and not status.condition("Uncordoned"):
        return "uncordon"
    return "start" if status.phase is Phase.NEW else None


def explained(why: Explanation) -> Json:
    """Returns a message apart from its remedies, as the page has a button for each of those."""
    return {"message": why.without_remedies, "remedies": [each.to_json() for each in why.remedies]}


def _causes(notes: Sequence[PodNote], held: Sequence[Hold] = ()) -> list[Json]:
    """Groups the pods by cause. The notes may be cut short, but `held` counts every pod."""
    named: dict[tuple[str, Explanation, bool], list[str]] = {}
    for note in notes:
        named.setdefault((note.reason, note.explanation, note.stuck), []).append(note.key)
    counts = {(each.reason, each.explanation, each.stuck): each.pods for each in held}
    counts = counts or {cause: len(pods) for cause, pods in named.items()}
    return [
        {
            "reason": reason,
            "stuck": stuck,
            "count": count,
            "pods": named.get((reason, why, stuck), []),
            **explained(why),
        }
        for (reason, why, stuck), count in counts.items()
    ]
