"""The console's routes for Maintenances and policies."""

import time

from flask import Blueprint, abort

from webhook.console import bodies, plans, roll_form
from webhook.console.changes import ChangeLog
from webhook.console.edits import Edit
from webhook.console.rows import KINDS
from webhook.kube import admitted, paths, roll_edit, rolls
from webhook.kube.client import Client
from webhook.model.meta import Json
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind
from webhook.model.selector import is_subdomain

_KIND_OF = {plural: kind for kind, plural in KINDS.items()}
_ROLLS = "/<any(maintenances, policies):plural>"


def roll_routes(client: Client, change_log: ChangeLog) -> Blueprint:
    """Returns the routes that plan, create, change and steer rolls."""
    routes = Blueprint("rolls", __name__, url_prefix="/api")

    def read(plural: str, name: str, uid: str) -> tuple[Roll, Json]:
        """Reads the roll and its spec afresh, so that one that has just ended is not steered."""
        kind = _KIND_OF[plural]
        stored = client.find(paths.named(paths.rolls(kind), name)) if is_subdomain(name) else None
        if stored is None or stored["metadata"]["uid"] != uid:
            abort(409, f"{kind} {name} has been deleted")
        roll = Roll.parse(stored)
        if roll.status.phase.ended:
            abort(409, f"{kind} {name} had already ended: {roll.status.phase}")
        return roll, stored["spec"]

    def read_edit(plural: str, name: str) -> tuple[Roll, Json, Edit]:
        body = bodies.change(_KIND_OF[plural])
        return *read(plural, name, body.uid), Edit(body.values, body.base)

    @routes.post(f"{_ROLLS}/options")
    def options(plural: str) -> Json:
        kind = _KIND_OF[plural]
        typed = bodies.typed_form(roll_form.fields_of(kind))
        return roll_form.read(typed, change_log.names(plural), time.time(), kind)

    @routes.post("/maintenances/plan")
    def plan() -> Json:
        spec, _ = bodies.maintenance_spec()
        return plans.plan_maintenance(client, spec)

    @routes.post("/maintenances")
    def create() -> Json:
        spec, name = bodies.maintenance_spec()
        made = admitted.submit(RollKind.MAINTENANCE, paths.MAINTENANCES, client, spec, name)
        return {"uid": made["metadata"]["uid"]}

    @routes.post(f"{_ROLLS}/<name>/plan")
    def plan_change(plural: str, name: str) -> Json:
        roll, stored, edit = read_edit(plural, name)
        if faults := list(edit.faults(roll, change_log.names("nodes"))):
            return plans.refusal(faults)
        return plans.plan_change(client, roll, edit.applied_to(stored))

    @routes.post(f"{_ROLLS}/<name>/change")
    def change(plural: str, name: str) -> Json:
        roll, stored, edit = read_edit(plural, name)
        for fault in edit.faults(roll, change_log.names("nodes")):
            abort(409, fault.message)
        saved = roll_edit.save(client, roll, edit.applied_to(stored))
        return {"generation": saved["metadata"]["generation"]}

    @routes.post(f"{_ROLLS}/<name>/<any(pause, resume, cancel, skip):action>")
    def steer(plural: str, name: str, action: str) -> Json:
        body, warnings = bodies.read(bodies.Steer), list[str]()
        roll, _ = read(plural, name, body.uid)
        match action, body.node:
            case "pause", _:
                rolls.pause(client, roll, warnings.append)
            case "resume", _:
                rolls.resume(client, roll, warnings.append)
            case "cancel", _:
                rolls.cancel(client, roll, body.uncordon)
            case "skip", str(node):
                rolls.skip(client, roll, [node], warnings.append)
            case _:
                abort(400, "node is missing; name the node to skip")
        return {"warnings": warnings}

    return routes
