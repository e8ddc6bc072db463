"""Steps each of a node's Drainages that still needs it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER, Resource
from webhook.model.node import Node
from webhook.model.workload import Workload
from webhook.policy.drain.guards import was_uncordoned
from webhook.policy.drain.start import only_waits
from webhook.policy.drain.view import Blocker
from webhook.sidecar.controllers import RESYNC_SECONDS, Controller, Shared, Wake
from webhook.sidecar.controllers.drain.observer import Observer
from webhook.sidecar.controllers.drain.queue import DrainQueue
from webhook.sidecar.controllers.drain.reconciler import Reconciler
from webhook.sidecar.controllers.drain.state import DrainState
from webhook.sidecar.work import earliest


class DrainController(Controller):
    def __init__(self, shared: Shared, wake: Wake, max_drains: int) -> None:
        self._shared, self._wake, self._stopped = shared, wake, False
        self._states: dict[str, DrainState] = {}  # by the Drainage's UID
        self._observer = Observer(shared, wake, self._states)
        self._reconciler = Reconciler(shared, self._observer)
        self._queue = DrainQueue(shared.drainages, shared.cluster.nodes, max_drains, wake)
        self.caches = [shared.drainages, *self._observer.caches]
        shared.drainages.subscribe(self._on_drainage)
        for informer in shared.cluster.informers:
            informer.subscribe(
                self._on_node if informer is shared.cluster.nodes else self._on_other
            )

    @property
    def essential_caches(self) -> Sequence[Informer[Any]]:
        """Without the others a drain cannot go on, but it can say so, time out and be cancelled."""
        return [self._shared.drainages]

    def reconcile(self, name: str) -> float:
        shared, waits = self._shared, self._queue.current()
        drainages = shared.drainages.group(name)
        ended = [each for each in drainages if each.status.phase.ended and not each.settled]
        active = [each for each in drainages if each.uid in waits and not each.status.phase.ended]
        node, now = shared.cluster.nodes.get(name), shared.now()
        is_calm = self.synced and not any(node and was_uncordoned(each, node) for each in active)
        due = [d for d in active if not (is_calm and only_waits(d, waits[d.uid], node, now))]
        todo = [*sorted(ended, key=_by_age), *sorted(due, key=_by_age)]
        try:
            wake_at = earliest(
                partial(self._reconciler.step, each, self._state(each), waits) for each in todo
            )
        finally:
            kept = set() if self._stopped else {d.uid for d in active if not waits[d.uid]}
            for uid, state in list(self._states.items()):
                if state.node == name and uid not in kept:
                    self._forget(uid)
        deadlines = (each.deadline or NEVER for each in active)
        wake_at = min([wake_at, *(at for at in deadlines if at > now)])
        return min(wake_at, shared.now() + RESYNC_SECONDS) if shared.running_on(name) else wake_at

    def stop(self) -> None:
        self._stopped = True
        self._observer.stop()
        for uid in list(self._states):
            self._forget(uid)

    def blockers(self) -> list[Blocker]:
        return [blocker for state in list(self._states.values()) for blocker in state.blockers]

    def _state(self, drainage: Drainage) -> DrainState:
        if drainage.uid not in self._states:
            inherited = set(drainage.status.checkpoint.due)
            self._states[drainage.uid] = DrainState(drainage.spec.node_name, inherited)
        return self._states[drainage.uid]

    def _forget(self, uid: str) -> None:
        self._shared.dispatcher.withdraw(uid)
        if state := self._states.pop(uid, None):
            self._observer.follow(state, frozenset())

    def _on_drainage(self, old: Drainage | None, new: Drainage | None) -> None:
        if not (old and new and old.uid == new.uid and old.status.phase is new.status.phase):
            self._queue.invalidate()
        for each in (old, new):
            if each and not each.settled:
                self._wake(each.spec.node_name, 0)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if (node := new or old) is None:
            return
        if not (old and new and old.ready == new.ready):
            self._queue.invalidate()
        if not all(each.settled for each in self._shared.drainages.group(node.name)):
            self._wake(node.name, 0)

    def _on_other(self, old: Resource | None, new: Resource | None) -> None:
        if isinstance(old, Workload) and isinstance(new, Workload) and old.replicas == new.replicas:
            return  # its status follows its pods, and says nothing new
        if changed := new or old:
            for state in list(self._states.values()):
                if changed.namespace in state.namespaces:
                    self._wake(state.node, 0)


def _by_age(drainage: Drainage) -> tuple[float, int]:
    return drainage.age_order
