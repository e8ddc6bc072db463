"""The console's routes."""

import mimetypes
import time

from flask import Blueprint, Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from webhook.console import access, form, plans, roll_form
from webhook.console.changes import ChangeLog
from webhook.console.guard import guard
from webhook.console.rows import KINDS
from webhook.kube import admitted, drainages, paths, rolls
from webhook.kube.client import MERGE, Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind
from webhook.model.selector import is_subdomain

# Any other is refused, not dropped: a mistyped dryRun must not drain a node.
WRITE_OPTIONS = ("dryRun", "fieldManager", "fieldValidation", "pretty")
REQUESTS = {"cancel": names.CANCEL, "uncordon": names.UNCORDON}
PASSED_HEADERS = ("Warning", "Retry-After")


def create_app(client: Client, change_log: ChangeLog, token: str) -> Flask:
    # Windows may have another type on record, and a browser would then not run the modules.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__)
    guard(app, token)
    app.register_blueprint(_roll_routes(client, change_log))

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/changes")
    def changes() -> Json:
        return change_log.changes(request.args.get("since", 0, type=int))

    @app.post("/api/access")
    def rights() -> Json:
        nodes = _body().get("nodes")
        if not (isinstance(nodes, list) and all(isinstance(each, str) for each in nodes)):
            abort(400, "nodes must be a list of names")
        return access.review(client, change_log.names("nodes").intersection(nodes))

    @app.get("/api/fields")
    def fields() -> Json:
        of_rolls = {plural: roll_form.describe(kind) for kind, plural in KINDS.items()}
        return {"drainages": form.describe(), **of_rolls}

    @app.post("/api/options")
    def options() -> Json:
        return form.read(_body())

    @app.post("/api/plan")
    def plan() -> Json:
        return plans.plan(client, _body())

    @app.get("/api/drainages/<name>/evicted")
    def evicted(name: str) -> Json:
        drainage = Drainage.parse(client.get(_path(name)))
        pods = [each._asdict() for each in drainage.status.evicted]
        return {"uid": drainage.uid, "pods": pods, "omitted": drainage.status.evicted_omitted}

    @app.post("/api/drainages/<name>/<any(cancel, uncordon):wish>")
    def ask(name: str, wish: str) -> Json:
        seen = change_log.drainage(name)
        if seen is None or seen.uid != _body().get("uid"):
            abort(409, f"Drainage {name} has been deleted")
        drainages.annotate(client, name, REQUESTS[wish], seen)
        return {}

    @app.post(paths.DRAINAGES)
    def create() -> Response:
        return _pass_on(client, paths.DRAINAGES, "application/json")

    @app.patch(f"{paths.DRAINAGES}/<name>")
    def patch(name: str) -> Response:
        return _pass_on(client, _path(name), MERGE)

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[Json, int]:
        return _status(error.code or 500, error.description or error.name)

    @app.errorhandler(ApiError)
    def failed(error: ApiError) -> tuple[Json, int]:
        return _status(error.code or 502, error.message)

    return app


def _roll_routes(client: Client, change_log: ChangeLog) -> Blueprint:
    routes = Blueprint("rolls", __name__, url_prefix="/api")

    @routes.post("/maintenances/options")
    def options() -> Json:
        return roll_form.read(_body(), change_log.names("maintenances"), time.time())

    @routes.post("/maintenances/plan")
    def plan() -> Json:
        return plans.plan_maintenance(client, _body())

    @routes.post("/maintenances")
    def create() -> Json:
        spec = _body()
        name = spec.pop("name", None)
        made = admitted.submit(RollKind.MAINTENANCE, paths.MAINTENANCES, client, spec, name)
        return {"uid": made["metadata"]["uid"]}

    @routes.post("/<any(maintenances, policies):plural>/<name>/<wish>")
    def steer(plural: str, name: str, wish: str) -> Json:
        kind, body = next(kind for kind in KINDS if KINDS[kind] == plural), _body()
        # Read afresh, so that one that has just ended is not marked as cancelled.
        stored = is_subdomain(name) and client.find(paths.named(paths.rolls(kind), name))
        seen = Roll.parse(stored) if stored else None
        if seen is None or seen.uid != body.get("uid"):
            abort(409, f"{kind} {name} has been deleted")
        if seen.status.phase.ended:
            abort(409, f"{kind} {name} had already ended: {seen.status.phase}")
        match wish, body:
            case "pause", _:
                rolls.pause(client, seen)
            case "resume", _:
                rolls.resume(client, seen)
            case "cancel", _:
                rolls.cancel(client, seen, body.get("uncordon") is True)
            case "skip", {"node": str(node)}:
                rolls.skip(client, seen, [node])
            case "change", {"spec": dict(spec)}:
                return {"generation": rolls.change(client, seen, spec)["metadata"]["generation"]}
            case _:
                abort(400, "ask to pause, resume, cancel, skip a node or change a spec")
        return {}

    return routes


def _path(name: str) -> str:
    if not is_subdomain(name):
        abort(404, "no Drainage can have that name; use one from `kubectl get drainages`")
    return paths.named(paths.DRAINAGES, name)


def _body() -> Json:
    body = request.get_json()
    if not isinstance(body, dict):
        abort(400, "the body must be a JSON object")
    return body


def _pass_on(client: Client, path: str, content_type: str) -> Response:
    """None of the caller's headers go on, so nobody can add a credential or impersonate."""
    if request.mimetype != content_type:
        abort(415, f"send the body with Content-Type: {content_type}")
    if request.args.keys() - WRITE_OPTIONS:
        abort(400, f"the query may hold only {', '.join(WRITE_OPTIONS)}")
    reply = client.send(
        request.method,
        path,
        request.get_data(),
        content_type,
        request.args.to_dict(),
        admitted.ADMISSION_TIMEOUT,
    )
    headers = [(key, value) for key in PASSED_HEADERS for value in reply.headers.getlist(key)]
    kind = reply.headers.get("Content-Type", "text/plain")
    return Response(reply.data, reply.status, headers, content_type=kind)


def _status(code: int, message: str) -> tuple[Json, int]:
    """In the API server's form, so that a caller reads every failure in one way."""
    failure = {"kind": "Status", "apiVersion": "v1", "status": "Failure"}
    return {**failure, "code": code, "message": message}, code
