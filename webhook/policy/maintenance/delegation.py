"""When the ServiceAccount may create a Drainage, and in whose name."""

import json

from webhook.model import maintenance_names
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import MaintenancePhase, State
from webhook.model.meta import Json
from webhook.model.spec import Spec
from webhook.policy.admission import shape
from webhook.policy.admission.request import Cause, Change

NOT_AWAITED = Cause(
    "NoMaintenance", "", "Drainage's own account may create only what a running Maintenance awaits"
)


def requester(maintenance: Json) -> Json:
    """As the `userInfo` of a review."""
    annotations = maintenance["metadata"].get("annotations") or {}
    identity: Json = json.loads(annotations.get(maintenance_names.REQUESTER, "{}"))
    return {**identity, "username": Maintenance.parse(maintenance).requested_by}


def is_awaited(change: Change, maintenance: Maintenance) -> bool:
    """Only the very Drainage that a running Maintenance has written into its status may pass."""
    status, spec = maintenance.status, change.new.get("spec")
    is_running = (
        maintenance.uid == change.maintenance_uid and status.phase is MaintenancePhase.RUNNING
    )
    if not is_running or maintenance.paused or maintenance.cancel or shape.hints(spec):
        return False
    asked = Spec.parse(change.new["spec"])
    awaited = {each.name: each.drainage for each in status.in_state(State.DRAINING)}
    return (
        asked.node_name in maintenance.spec.node_names
        and awaited.get(asked.node_name) == change.new["metadata"].get("name", "")
        and asked == Spec.parse({**maintenance.spec.drain, "nodeName": asked.node_name})
    )
