"""Writes a Drainage's status, with the Event, the log line and the metrics that go with it."""

import logging
import time

from webhook.kube import paths
from webhook.kube.status import write_status
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.outage import State
from webhook.model.status import Phase, Status
from webhook.sidecar import metrics
from webhook.sidecar.controllers import Shared
from webhook.sidecar.controllers.drain.state import DrainState
from webhook.sidecar.events import Event, Involved

log = logging.getLogger(__name__)


def write(shared: Shared, drainage: Drainage, state: DrainState, new: Status) -> None:
    old, path = drainage.status, paths.named(paths.DRAINAGES, drainage.name)
    shared.drainages.write(
        drainage,
        lambda: write_status(shared.client, path, drainage.version, old.to_json(), new.to_json()),
    )
    state.written_at = time.monotonic()
    subject = Involved(names.API_VERSION, "Drainage", "", drainage.name, drainage.uid)
    if new.phase is not old.phase:
        warns = new.phase is Phase.FAILED or bool(new.left_behind or new.attached_volumes)
        shared.events.record(Event(subject, new.phase, new.message, warns))
        user = drainage.cancelled_by if new.phase is Phase.CANCELLED else ""
        _log("phase changed", drainage, new, user or drainage.requested_by)
    elif new.conditions != old.conditions:
        answer = new.conditions[-1]
        shared.events.record(Event(subject, answer.reason, answer.message, not answer.true))
        _log("uncordon answered", drainage, new, drainage.uncordoned_by)
    outage, was = new.outage, old.outage and old.outage.state
    if outage and drainage.spec.then and outage.state is not was and new.phase.ended:
        words = outage.message or next((each.message for each in outage.waiting_for), outage.state)
        shared.events.record(
            Event(subject, f"Outage{outage.state}", words, outage.state is State.FAILED)
        )
        fields = {
            "drainage": drainage.name,
            "node": state.node,
            "state": outage.state,
            "detail": words,
        }
        log.info("outage changed", extra={"fields": fields})
    if new.phase.ended and not old.phase.ended:
        metrics.DRAINS.labels(new.outcome).inc()
        metrics.DURATION.labels(new.outcome).observe(shared.now() - drainage.created)
    if new.phase is Phase.RUNNING:
        if state.announced is None:
            state.announced = {each.reason for each in old.blockers}
        for each in new.blockers:
            if each.reason not in state.announced:
                state.announced.add(each.reason)
                is_by_design = each.reason in ("Order", "Protected")
                event = Event(subject, each.reason, f"{each.key}: {each.message}", not is_by_design)
                shared.events.record(event)


def _log(what: str, drainage: Drainage, status: Status, user: str) -> None:
    fields = {
        "drainage": drainage.name,
        "node": drainage.spec.node_name,
        "user": user,
        "phase": status.phase,
        "reason": status.conditions[-1].reason if status.conditions else "",
        "detail": status.message,
    }
    log.info(what, extra={"fields": fields})
