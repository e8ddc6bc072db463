"""Sees to it that a pod which Surge released, and whose drain no longer wants it, is no orphan."""

import time
from collections.abc import Callable, Set

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.pod import Pod, Release
from webhook.model.workload import Workload
from webhook.policy.drain.pacing import retry_at
from webhook.policy.drain.view import Move
from webhook.sidecar.dispatcher import Dispatcher, Order
from webhook.sidecar.moves import Mover


class Strays:
    def __init__(
        self, client: Client, mover: Mover, dispatcher: Dispatcher, wake: Callable[[str], None]
    ) -> None:
        self._client, self._mover, self._dispatcher = client, mover, dispatcher
        # Its first list is the sweep for whatever an earlier leader left.
        self.informer: Informer[Pod] = Informer(
            client,
            paths.PODS,
            Pod.parse,
            {"labelSelector": names.RELEASED_BY},
            lambda old, new: wake(new.node) if new else None,
            lambda pod: pod.node,
        )

    def sweep(self, node: str, running: Set[str]) -> bool:
        """Takes each stray on the node one step home. Returns whether there were any."""
        strays = [
            (pod, pod.release)
            for pod in self.informer.group(node)
            if pod.release and not pod.terminating and not pod.is_released_by(running)
        ]
        homeless = []
        for pod, release in strays:
            if pod.adopted and names.TEMPLATE_HASH in pod.labels:
                self._mover.unmark(pod)
            elif not self._has_home(pod, release):
                homeless.append(pod)
            elif names.TEMPLATE_HASH not in pod.labels:
                self._mover.give_back(pod, release)
        order = Order(node, f"strays of {node}")
        with self._dispatcher.lock:
            self._dispatcher.withdraw(order.uid)
            self._dispatcher.submit(order, [Move(pod) for pod in homeless if self._is_due(pod)])
        return bool(strays)

    def _has_home(self, pod: Pod, release: Release) -> bool:
        sets = paths.within(pod.namespace, "replicasets", "apps/v1")
        obj = self._client.find(paths.named(sets, release.replica_set))
        # The name is enough: a Deployment made again has a ReplicaSet of it that adopts the pod.
        if obj is None or "deletionTimestamp" in obj["metadata"]:
            return False
        labels = {names.TEMPLATE_HASH: release.template_hash, **pod.labels}
        return Workload.parse(obj).selector.matches(labels)

    def _is_due(self, pod: Pod) -> bool:
        ledger = self._dispatcher.ledger
        attempt = ledger.attempts.get(pod.uid)
        if pod.uid in ledger.claimed or ledger.is_done(pod):
            return False
        return attempt is None or time.time() >= retry_at(attempt)
