"""`pause`, `resume`, and `cancel` of a Maintenance. Each waits for the sidecar's answer."""

import time
from collections.abc import Callable, Sequence

from webhook.kube import maintenances
from webhook.kube.client import Client
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import MaintenancePhase
from webhook.model.meta import Json
from webhook.plugin.cluster.answers import ANSWER_SECONDS, POLL_SECONDS
from webhook.plugin.errors import NO_SIDECAR, Problem
from webhook.plugin.rolls import finding
from webhook.plugin.rolls.following import headline
from webhook.plugin.show.screen import err, out, text, warning
from webhook.plugin.typed.name import TypedName
from webhook.plugin.work.node_command import with_retries


def pause(client: Client, typed: TypedName) -> int:
    seen = Maintenance.parse(finding.named(client, typed))
    if _has_ended(seen):
        return 1
    asked = maintenances.pause(client, seen)
    _await(client, asked, lambda now: now.status.phase is MaintenancePhase.PAUSED)
    return 0


def resume(client: Client, typed: TypedName) -> int:
    seen = Maintenance.parse(finding.named(client, typed))
    if _has_ended(seen):
        return 1
    asked = maintenances.resume(client, seen)
    _await(client, asked, lambda now: now.status.resumes == now.resumes)
    return 0


def cancel(client: Client, bodies: Sequence[Json]) -> int:
    wanted = [each for each in map(Maintenance.parse, bodies) if not _has_ended(each)]
    for asked in [maintenances.cancel(client, each) for each in wanted]:
        _await(client, asked, lambda now: False)
    return 0 if len(wanted) == len(bodies) else 1


def _has_ended(seen: Maintenance) -> bool:
    """Says so, if it has."""
    if seen.status.phase.ended:
        out.print(text(f"Maintenance {seen.name} has already ended: {seen.status.phase}"))
    return seen.status.phase.ended


def _await(client: Client, asked: Json, is_answered: Callable[[Maintenance], bool]) -> None:
    """An end answers any request."""
    now = seen = Maintenance.parse(asked)
    deadline = time.monotonic() + ANSWER_SECONDS
    while not (now.status.phase.ended or is_answered(now)):
        if time.monotonic() > deadline:
            why = NO_SIDECAR if now.status == seen.status else now.status.message
            raise Problem(f"the request stands on Maintenance {seen.name}, but: {why}")
        time.sleep(POLL_SECONDS)
        now = with_retries(lambda: finding.again(client, seen), lambda w: err.print(warning(w)))
    out.print(text(headline(now)))
