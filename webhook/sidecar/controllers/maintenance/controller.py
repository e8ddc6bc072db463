"""One step of one Maintenance, by its UID: observe, decide, write the status, and act."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from webhook.kube import maintenances, paths
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.kube.status import write_status
from webhook.model import names
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import MaintenanceStatus, NodeStatus, State
from webhook.model.meta import NEVER
from webhook.policy.maintenance.decide import decide
from webhook.policy.maintenance.delegation import NOT_AWAITED
from webhook.policy.maintenance.report import differs_only_in_words
from webhook.policy.maintenance.view import Decision
from webhook.sidecar.controllers import RESYNC_SECONDS, Controller, Shared, Wake
from webhook.sidecar.controllers.drain.failures import is_lasting
from webhook.sidecar.controllers.maintenance import actions, observer
from webhook.sidecar.controllers.maintenance.triggers import Triggers
from webhook.sidecar.events import Event, Subject
from webhook.sidecar.work import earliest

log = logging.getLogger(__name__)

# A pass over a large pool ends after this many, so that a cancel does not wait for the rest.
TAINTS_A_PASS = 50
# Each workload that recovers changes a message, and each write carries every node of the pool.
WORDS_SECONDS = 1.0


class MaintenanceController(Controller):
    def __init__(self, shared: Shared, wake: Wake) -> None:
        self._shared = shared
        self._maintenances = maintenances.informer(shared.client)
        self.caches = [
            self._maintenances,
            shared.drainages,
            shared.cluster.nodes,
            *shared.cluster.workloads,
        ]
        self._triggers = Triggers(shared, self._maintenances, wake)
        self._refusals: dict[str, dict[str, str]] = {}  # by UID, like the next two
        self._trouble: dict[str, str] = {}
        self._written_at: dict[str, float] = {}

    @property
    def essential_caches(self) -> Sequence[Informer[Any]]:
        return [self._maintenances, self._shared.drainages]

    def unfinished(self) -> list[Maintenance]:
        return list(self._triggers.unfinished.values())

    def reconcile(self, name: str) -> float:
        try:
            found = self._maintenances.group(name)
            wake_at = self._step(found[0]) if found else earliest(self._after_deletion(name))
        except ApiError as error:
            if is_lasting(error):  # the next pass tells the user
                self._trouble[name] = error.message
            raise
        if self._trouble.pop(name, None):
            return self._shared.now()
        if name not in self._triggers.unfinished:
            self._refusals.pop(name, None)
            self._written_at.pop(name, None)
            return wake_at
        return min(wake_at, self._shared.now() + RESYNC_SECONDS)

    def _step(self, maintenance: Maintenance) -> float:
        missing = "; ".join(cache.missing for cache in self.caches if cache.missing)
        if not (self.synced or missing):
            return NEVER  # the runner comes back when they have been listed
        view = replace(
            observer.observe(self._shared, maintenance, self._maintenances),
            refusals=self._refusals.get(maintenance.uid, {}),
            trouble=self._trouble.get(maintenance.uid, ""),
            missing=missing,
        )
        decision = decide(view)
        if decision.needs_pods:
            decision = decide(observer.with_pods(self._shared, view, decision.needs_pods))
        wake_at = self._write_when_due(maintenance, decision.status)
        return min(wake_at, decision.wake_at, earliest(self._actions(maintenance, decision)))

    def _write_when_due(self, maintenance: Maintenance, new: MaintenanceStatus) -> float:
        if new == maintenance.status:
            return NEVER
        early_by = self._written_at.get(maintenance.uid, 0) + WORDS_SECONDS - time.monotonic()
        if early_by > 0 and differs_only_in_words(new, maintenance.status):
            return self._shared.now() + early_by
        self._write(maintenance, new)
        self._written_at[maintenance.uid] = time.monotonic()
        return NEVER

    def _actions(
        self, maintenance: Maintenance, decision: Decision
    ) -> Iterator[Callable[[], float]]:
        shared = self._shared
        for drainage in decision.cancel:
            yield _act(actions.annotate, shared, drainage, names.CANCEL)
        for drainage in decision.uncordon:
            yield _act(actions.annotate, shared, drainage, names.UNCORDON)
        for entry in decision.create:
            yield partial(self._create, maintenance, entry)
        for node in decision.taint[:TAINTS_A_PASS]:
            yield _act(actions.set_taint, shared, node, maintenance.uid)
        for node in decision.untaint[:TAINTS_A_PASS]:
            yield _act(actions.set_taint, shared, node, None)

    def _after_deletion(self, uid: str) -> Iterator[Callable[[], float]]:
        shared = self._shared
        for drainage in shared.drainages.values():
            if drainage.maintenance_uid == uid and not (
                drainage.status.phase.ended or drainage.cancel
            ):
                yield _act(actions.annotate, shared, drainage, names.CANCEL)
        tainted = [node for node in shared.cluster.nodes.values() if node.retiring_for == uid]
        for node in tainted[:TAINTS_A_PASS]:
            yield _act(actions.set_taint, shared, node, None)

    def _create(self, maintenance: Maintenance, entry: NodeStatus) -> float:
        try:
            actions.create(self._shared, maintenance, entry)
        except ApiError as error:
            if NOT_AWAITED.reason in error.causes:  # it has just been paused, cancelled or deleted
                self._maintenances.reread(maintenance.name)
                return NEVER
            if not (error.is_denial or error.code == 422):
                raise
            why = "; ".join(each.message for each in error.field_causes) or error.message
            self._refusals.setdefault(maintenance.uid, {})[entry.drainage] = why
            return self._shared.now()
        return NEVER

    def _write(self, maintenance: Maintenance, new: MaintenanceStatus) -> None:
        shared, old = self._shared, maintenance.status
        path = paths.named(paths.MAINTENANCES, maintenance.name)
        self._maintenances.write(
            maintenance,
            lambda: write_status(
                shared.client, path, maintenance.version, old.to_json(), new.to_json()
            ),
        )
        if new.phase is not old.phase:
            subject = Subject(
                names.API_VERSION, "Maintenance", "", maintenance.name, maintenance.uid
            )
            shared.events.record(
                Event(subject, new.phase, new.message, bool(new.in_state(State.FAILED)))
            )
            user = maintenance.cancelled_by or maintenance.requested_by
            fields = {"maintenance": maintenance.name, "user": user, "phase": new.phase}
            log.info("phase changed", extra={"fields": {**fields, "detail": new.message}})


def _act(action: Callable[..., None], *args: object) -> Callable[[], float]:
    def step() -> float:
        action(*args)
        return NEVER

    return step
