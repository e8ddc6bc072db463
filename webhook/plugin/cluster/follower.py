"""Keeping one Drainage or roll current, and waiting for the sidecar to answer a request on it."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError, NotAdmitted, Overtaken
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, Raw
from webhook.model.roll import Roll
from webhook.plugin.cluster import liveness, lookups
from webhook.plugin.errors import NO_SIDECAR, Problem, explain

Subject = Drainage | Roll
T = TypeVar("T", Drainage, Roll)

# Longer than a change of leader takes.
ANSWER_SECONDS = 30
# A sidecar that is up answers within this, and one that hands over leaves no longer a gap.
HANDOVER_SECONDS = 2
POLL_SECONDS = 0.2


class Follower:
    def __init__(self, client: Client, body: Json) -> None:
        self.body, self.is_deleted = body, False
        self.subject: Subject = (Drainage if body["kind"] == "Drainage" else Roll).parse(body)
        params = {"fieldSelector": f"metadata.name={self.subject.name}"}
        self._own = Informer(client, collection_of(self.subject), Raw.parse, params).start()
        self._made: Informer[Drainage] | None = None
        if isinstance(self.subject, Roll):
            made_by = lookups.made_by(self.subject)
            self._made = Informer(client, paths.DRAINAGES, Drainage.parse_for_cache, made_by)
            self._made.start()

    @property
    def drainages(self) -> list[Drainage]:
        if isinstance(self.subject, Drainage):
            return [self.subject]
        return self._made.values() if self._made else []

    @property
    def is_synced(self) -> bool:
        return all(each.synced.is_set() for each in self._informers)

    @property
    def error(self) -> ApiError | None:
        return next((each.error for each in self._informers if each.error), None)

    def refresh(self) -> None:
        if self._own.synced.is_set():
            seen = self._own.get(self.subject.name)
            if seen is None or seen.uid != self.subject.uid:
                self.is_deleted = True
            elif seen.version > self.subject.version:
                self.body, self.subject = seen.body, self.subject.parse(seen.body)

    def stop(self) -> None:
        for each in self._informers:
            each.stop()

    @property
    def _informers(self) -> list[Informer[Any]]:
        return [self._own, self._made] if self._made else [self._own]


def is_transient(error: ApiError) -> bool:
    """An API server that is starting also says 401, 403 and 404 for a moment."""
    is_final = error.is_denial or isinstance(error, Overtaken | NotAdmitted)
    return not (is_final or error.code in (400, 422) or (error.code == 404 and error.resource))


def await_answer(client: Client, asked: T, is_answered: Callable[[T], bool]) -> T:
    began = seen_at = time.monotonic()
    why = "the sidecar has not answered yet"
    while time.monotonic() < began + ANSWER_SECONDS:
        try:
            body = client.find(paths.named(collection_of(asked), asked.name))
            if body is None or (now := asked.parse(body)).uid != asked.uid:
                raise Problem(deleted(asked))
            if is_answered(now):
                return now
            if not liveness.is_absent(client):
                seen_at = time.monotonic()
            elif time.monotonic() > seen_at + HANDOVER_SECONDS:
                why = NO_SIDECAR
                break
        except ApiError as error:
            if not is_transient(error):
                raise
            why = explain(error)
        time.sleep(POLL_SECONDS)
    raise Problem(f"the request stands on {asked.ref}, but {why}")


def deleted(subject: Subject) -> str:
    return f"{subject.ref} was deleted; see `kubectl get nodes` for what is still cordoned"


def collection_of(subject: Subject) -> str:
    return paths.rolls(subject.kind) if isinstance(subject, Roll) else paths.DRAINAGES
