"""The controllers and what they share, while this sidecar leads. It starts from new lists."""

import threading
from collections.abc import Callable
from typing import Any

from webhook.kube import drainages
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.kube.errors import NotLeading
from webhook.kube.informer import Informer
from webhook.sidecar.controllers import Shared
from webhook.sidecar.controllers.drain.controller import DrainController
from webhook.sidecar.controllers.maintenance.controller import MaintenanceController
from webhook.sidecar.controllers.node_marks import NodeMarksController
from webhook.sidecar.controllers.released_pods import ReleasedPodsController
from webhook.sidecar.dispatcher import Dispatcher
from webhook.sidecar.events import Recorder
from webhook.sidecar.moves import Mover
from webhook.sidecar.node_pods import NodePods
from webhook.sidecar.node_writer import NodeWriter
from webhook.sidecar.runner import Runner

# More than the drains that run at once, so that one waiting on the API holds up no other.
NODE_WORKERS, MAINTENANCE_WORKERS = 16, 4


class Manager:
    def __init__(
        self, client: Client, allowance: Callable[[], float], max_drains: int, max_evictions: int
    ) -> None:
        self._allowance, self._stopped = allowance, threading.Event()
        self.clock = client.clock
        client = client.fenced(self._time_to_write)
        by_node, cluster, events = (
            Runner(client.clock, NODE_WORKERS),
            Cluster(client),
            Recorder(client),
        )
        self._shared = shared = Shared(
            client,
            drainages.informer(client, lambda old, new: None),
            cluster,
            NodePods(client, by_node.wake),
            NodeWriter(client, cluster.nodes),
            Dispatcher(Mover(client), max_evictions, client.clock, by_node.wake, events.shed),
            events,
        )
        self.drains = DrainController(shared, by_node.wake, max_drains)
        # In this order, so that a drain starts on a node without stale marks, and a pod that it
        # no longer wants is given back in the same pass.
        by_node.add(
            NodeMarksController(shared, by_node.wake),
            self.drains,
            ReleasedPodsController(shared, by_node.wake),
        )
        by_maintenance = Runner(client.clock, MAINTENANCE_WORKERS)
        self.maintenances = MaintenanceController(shared, by_maintenance.wake)
        by_maintenance.add(self.maintenances)
        self._runners = [by_node, by_maintenance]
        self.caches: set[Informer[Any]] = {c for each in self._runners for c in each.caches}
        for runner in self._runners:
            runner.start()
        for cache in (*self.caches, cluster.quotas):
            cache.start()

    def stop(self, patience: float) -> bool:
        """Returns whether every eviction has been answered, so that another may lead at once."""
        self._stopped.set()
        for runner in self._runners:
            runner.stop()
        quiet = self._shared.dispatcher.stop(patience)
        for cache in (*self.caches, self._shared.cluster.quotas):
            cache.stop()
        self._shared.node_pods.stop()
        self._shared.events.stop()
        return quiet

    def stall(self, limit: float) -> str | None:
        return next(filter(None, (runner.stall(limit) for runner in self._runners)), None)

    def missing(self) -> str | None:
        """Which caches cannot be had, and why."""
        return "; ".join(sorted(cache.missing for cache in self.caches if cache.missing)) or None

    def _time_to_write(self) -> float:
        if self._stopped.is_set() or not (seconds := self._allowance()):
            raise NotLeading
        return seconds
