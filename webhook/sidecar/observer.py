"""The pod watches of one running drain: its node's pods, and the replacements that it waits for."""

import time
from collections.abc import Callable, Set

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.cluster import on_node
from webhook.kube.informer import Informer
from webhook.model.pod import Pod
from webhook.policy.drain.view import PodQuery

# A pass costs in step with the node's pods, so news of a known pod waits this long for each of them
# and shares a pass with other news. The wait shrinks as the node empties, so the end is not late.
GATHER_SECONDS = 0.005


class Observer:
    def __init__(self, client: Client, node: str, wake: Callable[[str, float], None]) -> None:
        self.quiet_since = time.time()
        self._client, self._node, self._wake = client, node, wake
        self._others: dict[PodQuery, Informer[Pod]] = {}
        # Unpaged: a limit would keep the API server from using its index by node.
        self._pods = Informer(client, paths.PODS, Pod.parse, on_node(node), self._changed, page=0)
        self._pods.start()

    @property
    def pods(self) -> list[Pod] | None:
        return _listed(self._pods)

    @property
    def followed(self) -> dict[PodQuery, list[Pod] | None]:
        return {query: _listed(informer) for query, informer in self._others.items()}

    @property
    def version(self) -> str:
        """What a list must not be older than to confirm these pods; empty means the latest."""
        return self._pods.last_event_version

    @property
    def trouble(self) -> str:
        errors = (
            informer.error for informer in (self._pods, *self._others.values()) if informer.error
        )
        return next((f"cannot follow the pods: {error}" for error in errors), "")

    def follow(self, queries: Set[PodQuery]) -> None:
        for query in self._others.keys() - queries:
            self._others.pop(query).stop()
        for query in queries - self._others.keys():
            params = {"labelSelector": query.selector}
            if query.pending_only:
                params["fieldSelector"] = "status.phase=Pending"
            path = paths.within(query.namespace, "pods")
            informer = Informer(
                self._client, path, Pod.parse, params, lambda *_: self._wake(self._node, 0)
            )
            self._others[query] = informer.start()

    def stop(self) -> None:
        for informer in (self._pods, *self._others.values()):
            informer.stop()

    def _changed(self, old: Pod | None, new: Pod | None) -> None:
        if (old is None) != (new is None):
            self.quiet_since = time.time()
        self._wake(self._node, min(self._pods.count() * GATHER_SECONDS, 0.5) if old else 0)


def _listed(informer: Informer[Pod]) -> list[Pod] | None:
    return informer.values() if informer.synced.is_set() else None
