"""The metrics that describe the present, read off the manager when they are scraped."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from webhook.kube.informer import Informer
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import State
from webhook.policy.drain.view import Blocker
from webhook.sidecar.manager import Manager

BLOCKERS = (
    "DisruptionBudget",
    "MultipleBudgets",
    "Finalizer",
    "EvictionError",
    "ReplacementNotReady",
    "Protected",
    "Order",
    "SlowToStop",
    "NotStopping",
)


class StateCollector(Collector):
    def __init__(self, manager: Callable[[], Manager | None]) -> None:
        self._manager = manager

    def collect(self) -> Iterator[Metric]:
        manager = self._manager()
        yield from _blocked(manager.drains.blockers() if manager else [])
        yield _synced(manager.caches if manager else set())
        if manager:
            yield from _maintenances(manager.maintenances.unfinished(), manager.clock.now())


def _blocked(blockers: Sequence[Blocker]) -> Iterator[Metric]:
    blocked = GaugeMetricFamily(
        "drainage_blocked_pods", "Pods that a running drain cannot move", labels=["reason"]
    )
    for reason in BLOCKERS:
        blocked.add_metric([reason], sum(each.reason == reason for each in blockers))
    yield blocked

    # Not `namespace`, which Prometheus takes for that of the scraped pod.
    by_namespace = GaugeMetricFamily(
        "drainage_namespace_blocked_pods",
        "The same, by namespace",
        labels=["pod_namespace", "reason"],
    )
    for labels, pods in Counter((each.pod.namespace, each.reason) for each in blockers).items():
        by_namespace.add_metric(labels, pods)
    yield by_namespace


def _synced(caches: Set[Informer[Any]]) -> Metric:
    synced = GaugeMetricFamily(
        "drainage_cache_synced", "1 while the leader can list a resource", labels=["resource"]
    )
    for resource in sorted({each.resource for each in caches}):
        synced.add_metric([resource], all(c.usable for c in caches if c.resource == resource))
    return synced


def _maintenances(unfinished: Sequence[Maintenance], now: float) -> Iterator[Metric]:
    nodes = GaugeMetricFamily(
        "drainage_maintenance_nodes",
        "Nodes of an unfinished Maintenance",
        labels=["maintenance", "state"],
    )
    stalled = GaugeMetricFamily(
        "drainage_maintenance_stalled_seconds",
        "Since a node of it last changed state; 0 while it waits only for its window",
        labels=["maintenance", "phase"],
    )
    for each in unfinished:
        status = each.status
        for state in State:
            nodes.add_metric([each.name, state], len(status.in_state(state)))
        seconds = 0 if status.next_window else now - (status.progress_at or each.created)
        stalled.add_metric([each.name, status.phase], max(seconds, 0))
    yield nodes
    yield stalled
