"""HTTP, logs and metrics around the two webhooks. It knows no policy."""

import logging
import time
from collections.abc import Callable

from flask import Flask, abort, request
from prometheus_client import Counter, Histogram
from werkzeug.exceptions import HTTPException

from webhook.admission.review import Answer, Malformed, Review
from webhook.admission.webhooks import Webhooks
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import is_set
from webhook.model.maintenance_names import PAUSED
from webhook.model.meta import Json
from webhook.policy.admission.request import Cause

log = logging.getLogger(__name__)

# An update carries the object twice, and the API server takes none over 3 MiB.
MAX_BODY = 8 * 1024 * 1024

ADMISSIONS = Counter("drainage_admissions", "Admission decisions", ["webhook", "result", "reason"])
LATENCY = Histogram("drainage_admission_duration_seconds", "Time to decide", ["webhook"])


def create_app(webhooks: Webhooks) -> Flask:
    app = Flask(__name__, static_folder=None)
    # One more, because Werkzeug cuts a chunked body at the limit and does not refuse it.
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY + 1

    @app.post("/mutate")
    def mutate() -> Json:
        return _serve("mutate", webhooks.mutate)

    @app.post("/validate")
    def validate() -> Json:
        return _serve("validate", webhooks.validate)

    @app.errorhandler(Malformed)
    def malformed(error: Malformed) -> tuple[Json, int]:
        return _failure(400, f"malformed AdmissionReview: {error}")

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> tuple[Json, int]:
        """A crash comes here too, as a 500, so it is never taken for a denial."""
        too_large = "the AdmissionReview is larger than 8 MiB"
        return _failure(error.code or 500, too_large if error.code == 413 else error.name)

    return app


def _serve(webhook: str, decide: Callable[[Review], Answer]) -> Json:
    started = time.monotonic()
    if len(body := request.get_data()) > MAX_BODY:
        abort(413)
    review = Review.parse(body)
    try:
        answer = decide(review)
    except ApiError as error:
        message = f"the webhook could not ask the API server ({error}); nothing changed, try again"
        answer = Answer([Cause("Unavailable", "", message)])
    seconds = time.monotonic() - started
    result, reason = ("refused", answer.refusals[0].reason) if answer.refusals else ("allowed", "")
    ADMISSIONS.labels(webhook, result, reason).inc()
    LATENCY.labels(webhook).observe(seconds)
    change = review.change
    fields = {
        "webhook": webhook,
        "operation": review.operation,
        "maintenance" if review.is_of_maintenance else "drainage": (
            answer.metadata or change.new.get("metadata") or {}
        ).get("name"),
        "node": change.node_name,
        "user": change.user,
        "cancel": change.asks(names.CANCEL),
        "uncordon": change.asks(names.UNCORDON),
        **({"paused": is_set(change.annotations, PAUSED)} if review.is_of_maintenance else {}),
        "dryRun": review.dry_run,
        "result": result,
        "reason": reason,
        "detail": answer.message,
        "seconds": round(seconds, 4),
    }
    log.info("admission", extra={"fields": fields})
    return answer.to_json(review.uid)


def _failure(code: int, message: str) -> tuple[Json, int]:
    if request.endpoint:
        ADMISSIONS.labels(request.endpoint, "error", str(code)).inc()
    status = {"apiVersion": "v1", "kind": "Status", "status": "Failure"}
    return {**status, "code": code, "message": message}, code
