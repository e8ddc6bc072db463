"""The watches on single nodes' pods. A drain opens one, and it lasts while `Drained` needs it."""

from collections.abc import Callable

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.cluster import on_node
from webhook.kube.informer import Informer
from webhook.model.pod import Pod

# A pass costs in step with the node's pods, so news of a known pod waits this long for each of them
# and shares a pass with other news. The wait shrinks as the node empties, so the end is not late.
GATHER_SECONDS, LONGEST_GATHER = 0.005, 0.5


class NodePods:
    def __init__(self, client: Client, wake: Callable[[str, float], None]) -> None:
        self._client, self._wake, self._stopped = client, wake, False
        self._watches: dict[str, Informer[Pod]] = {}

    def get(self, node: str) -> Informer[Pod] | None:
        return self._watches.get(node)

    def open(self, node: str) -> Informer[Pod]:
        """Always from a new list."""
        self.close(node)
        # Unpaged: a limit would keep the API server from using its index by node.
        watch = Informer(self._client, paths.PODS, Pod.parse, on_node(node), page=0)

        def changed(old: Pod | None, new: Pod | None) -> None:
            self._wake(node, min(watch.count() * GATHER_SECONDS, LONGEST_GATHER) if old else 0)

        watch.subscribe(changed)
        self._watches[node] = watch
        return watch if self._stopped else watch.start()

    def close(self, node: str) -> None:
        if watch := self._watches.pop(node, None):
            watch.stop()

    def stop(self) -> None:
        self._stopped = True
        for node in list(self._watches):
            self.close(node)
