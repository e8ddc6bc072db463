"""The console's web application: the page, and the routes for nodes and Drainages."""

import mimetypes

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from webhook.console import access, bodies, form, plans, roll_form
from webhook.console.changes import ChangeLog
from webhook.console.guard import guard
from webhook.console.roll_routes import roll_routes
from webhook.console.rows import KINDS
from webhook.kube import admitted, drainages, paths
from webhook.kube.client import MERGE, Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.selector import is_subdomain

# Any other query parameter is refused, not dropped: a mistyped dryRun must not drain a node.
WRITE_OPTIONS = ("dryRun", "fieldManager", "fieldValidation", "pretty")
REQUESTS = {"cancel": names.CANCEL, "uncordon": names.UNCORDON}
PASSED_HEADERS = ("Warning", "Retry-After")


def create_app(client: Client, change_log: ChangeLog, token: str) -> Flask:
    """Returns the application, which acts through `client` for whoever sends `token`."""
    # Windows may have another type on record, and a browser would then not run the modules.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__)
    guard(app, token)
    app.register_blueprint(roll_routes(client, change_log))

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/changes")
    def changes() -> Json:
        return change_log.changes(request.args.get("since", 0, type=int))

    @app.post("/api/access")
    def rights() -> Json:
        nodes = bodies.read(bodies.Access).nodes
        return access.review(client, change_log.names("nodes").intersection(nodes))

    @app.get("/api/fields")
    def fields() -> Json:
        of_rolls = {plural: roll_form.describe(kind) for kind, plural in KINDS.items()}
        return {"drainages": form.describe(), **of_rolls}

    @app.post("/api/options")
    def options() -> Json:
        return form.read(bodies.typed_form(form.OPTIONS))

    @app.post("/api/plan")
    def plan() -> Json:
        return plans.plan(client, bodies.drainage_spec())

    @app.get("/api/drainages/<name>/evicted")
    def evicted(name: str) -> Json:
        drainage = Drainage.parse(client.get(_path(name)))
        pods = [each._asdict() for each in drainage.status.evicted]
        return {"uid": drainage.uid, "pods": pods, "omitted": drainage.status.evicted_omitted}

    @app.post("/api/drainages/<name>/<any(cancel, uncordon):action>")
    def ask(name: str, action: str) -> Json:
        uid, seen = bodies.read(bodies.Target).uid, change_log.drainage(name)
        if seen is None or seen.uid != uid:
            abort(409, f"Drainage {name} has been deleted")
        drainages.annotate(client, name, REQUESTS[action], seen)
        return {}

    @app.post("/api/drainages/<name>/rerun")
    def rerun(name: str) -> Json:
        asked = bodies.read(bodies.Rerun)
        body = {"metadata": {"uid": asked.uid, "annotations": {names.EXEC_RERUN: asked.pod}}}
        client.call("PATCH", _path(name), body, MERGE, timeout=admitted.ADMISSION_TIMEOUT)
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


def _path(name: str) -> str:
    if not is_subdomain(name):
        abort(404, "no Drainage can have that name; use one from `kubectl get drainages`")
    return paths.named(paths.DRAINAGES, name)


def _pass_on(client: Client, path: str, content_type: str) -> Response:
    """Forwards the request to the API server, and returns its answer.

    None of the caller's headers go on, so nobody can add a credential or impersonate.
    """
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
    """Returns a failure as a Kubernetes `Status`, so that a caller reads all in one way."""
    failure = {"kind": "Status", "apiVersion": "v1", "status": "Failure"}
    return {**failure, "code": code, "message": message}, code
