"""The queue of Drainages, worked out again only when something that bears on it has changed."""

import threading

from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.policy.drain.queue import line_up
from webhook.policy.drain.view import Wait
from webhook.sidecar.controllers import Wake


class DrainQueue:
    def __init__(
        self,
        drainages: Informer[Drainage],
        nodes: Informer[Node],
        limit: int,
        wake: Wake,
    ) -> None:
        self._drainages, self._nodes, self._limit, self._wake = drainages, nodes, limit, wake
        self._lock = threading.Lock()
        self._stale = threading.Event()
        self._waits: dict[str, Wait | None] = {}
        self.invalidate()

    def invalidate(self) -> None:
        self._stale.set()

    def current(self) -> dict[str, Wait | None]:
        """By UID, what each Drainage that has not ended waits for. Wakes those with news."""
        with self._lock:
            if not self._stale.is_set():
                return self._waits
            self._stale.clear()
            active = [each for each in self._drainages.values() if not each.status.phase.ended]
            nodes = (self._nodes.get(each.spec.node_name) for each in active)
            # A node that the cache has yet to see must not jump the queue.
            ready = {
                d.spec.node_name for d, n in zip(active, nodes, strict=True) if not n or n.ready
            }
            before = self._waits
            admitted = {uid for uid, wait in before.items() if wait is None}
            self._waits = line_up(active, ready, admitted, self._limit)
            for each in active:
                if each.uid not in before or before[each.uid] != self._waits[each.uid]:
                    self._wake(each.spec.node_name, 0)
            return self._waits
