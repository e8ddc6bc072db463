"""The two webhooks, for either kind of object."""

import threading
import time

from webhook.admission.drainages import DrainageWebhooks
from webhook.admission.maintenances import MaintenanceWebhooks
from webhook.admission.preview import Previewer
from webhook.admission.review import Answer, Review
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.planner import Planner
from webhook.policy.admission import naming


class Webhooks:
    def __init__(
        self, client: Client, cluster: Cluster, pod_name: str, enforce_gates: bool
    ) -> None:
        self._cluster, self._pod_name = cluster, pod_name
        self._naming, self._last_millis = threading.Lock(), 0
        shared = (
            client,
            cluster,
            Previewer(Planner(client, cluster)),
            self._next_millis,
            enforce_gates,
        )
        self._drainages, self._maintenances = (
            DrainageWebhooks(*shared),
            MaintenanceWebhooks(*shared),
        )

    def mutate(self, review: Review) -> Answer:
        return (self._maintenances if review.is_of_maintenance else self._drainages).mutate(review)

    def validate(self, review: Review) -> Answer:
        return (self._maintenances if review.is_of_maintenance else self._drainages).validate(
            review
        )

    def _next_millis(self) -> int:
        replicas = sorted({self._pod_name, *(pod.name for pod in self._cluster.own_pods.values())})
        with self._naming:
            self._last_millis = naming.next_millis(
                time.time_ns() // 10**6,
                self._last_millis,
                replicas.index(self._pod_name),
                len(replicas),
            )
            return self._last_millis
