"""Maintenances as the page gets them. Pure."""

from webhook.console.maintenance_form import Day
from webhook.model.maintenance import Maintenance, MaintenanceSpec
from webhook.model.maintenance_status import MaintenancePhase, NodeStatus
from webhook.model.meta import Json, without_empty
from webhook.model.spec import Spec


def maintenance_row(maintenance: Maintenance) -> Json:
    spec, status = maintenance.spec, maintenance.status
    entries = status.nodes or map(NodeStatus, spec.node_names)
    return {
        "name": maintenance.name,
        "uid": maintenance.uid,
        "state": status.phase.lower() or "pending",
        "ended": status.phase.ended,
        "awaited": _awaited(maintenance),
        "created": maintenance.created,
        "requestedBy": maintenance.requested_by,
        "cancelledBy": maintenance.cancelled_by,
        "cancelAsked": maintenance.cancel,
        "pauseAsked": maintenance.paused,
        "resumes": maintenance.resumes,
        "message": status.message,
        "options": _settings(spec) | Spec.parse(spec.drain).options(),
        "nodes": [
            {
                "name": each.name,
                "state": each.state.lower(),
                "zone": each.zone,
                "drainage": each.drainage,
                "message": each.message,
            }
            for each in entries
        ],
    }


def _awaited(maintenance: Maintenance) -> str | None:
    """What has been asked of the sidecar, and has had no answer yet."""
    status = maintenance.status
    if status.phase.ended:
        return None
    if maintenance.cancel:
        return "cancel"
    if status.phase is MaintenancePhase.NEW:
        return "begin"
    if maintenance.paused:
        return None if status.phase is MaintenancePhase.PAUSED else "pause"
    return "resume" if maintenance.resumes != status.resumes else None


def _settings(spec: MaintenanceSpec) -> Json:
    """By the names of the form's fields."""
    settings = without_empty(
        nodeSelector=spec.node_selector,
        maxUnavailable=spec.max_unavailable,
        topologyKey=spec.topology_key,
        then=spec.then,
        onFailure=spec.on_failure,
        soakSeconds=spec.soak_seconds,
    )
    settings["recoverSeconds"] = spec.recover_seconds
    if window := spec.window:
        settings |= {
            "start": _time_of_day(window.start),
            "end": _time_of_day(window.end),
            "timeZone": window.zone.key,
            "days": [day for number, day in enumerate(Day) if number in window.days],
        }
    return settings


def _time_of_day(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"
