"""The metrics that describe the present, read off the manager when they are scraped."""

from collections import Counter
from collections.abc import Callable, Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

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
        blockers = manager.drains.blockers() if manager else []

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

        synced = GaugeMetricFamily(
            "drainage_cache_synced", "1 while the leader can list a resource", labels=["resource"]
        )
        caches = manager.caches if manager else set()
        for resource in sorted({each.resource for each in caches}):
            synced.add_metric([resource], all(c.usable for c in caches if c.resource == resource))
        yield synced
