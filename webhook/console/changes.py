"""The nodes and Drainages of the cluster, and which of them a page has yet to hear of."""

import threading
from itertools import takewhile
from typing import Self

from webhook.console.rows import drainage_row, node_row
from webhook.kube import drainages, paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.node import Node


class ChangeLog:
    """Two watches serve every open page, and a page is sent only what changed."""

    def __init__(self, client: Client) -> None:
        # Without the scheme, and without a password, should the kubeconfig's address hold one.
        self._cluster = client.host.split("://")[-1].rpartition("@")[2]
        self._lock = threading.Lock()
        self._revision = 0
        # By kind and name, the revision of the last change, oldest first.
        self._changed: dict[tuple[str, str], int] = {}
        self._nodes = Informer(client, paths.NODES, Node.parse, on_change=self._on_node)
        self._drainages = drainages.informer(client, self._on_drainage)
        self._informers = (self._nodes, self._drainages)

    def __enter__(self) -> Self:
        for informer in self._informers:
            informer.start()
        return self

    def __exit__(self, *_: object) -> None:
        for informer in self._informers:
            informer.stop()

    def has_node(self, name: str) -> bool:
        return self._nodes.get(name) is not None

    def drainage(self, name: str) -> Drainage | None:
        return self._drainages.get(name)

    def changes(self, since: int) -> Json:
        """The rows that changed after a revision, by name. One that has gone is None."""
        with self._lock:
            revision = self._revision
            keys = list(takewhile(lambda key: self._changed[key] > since, reversed(self._changed)))
        return {
            "revision": revision,
            "cluster": self._cluster,
            "loading": not all(
                informer.synced.is_set() or informer.error for informer in self._informers
            ),
            "trouble": next((error.message for f in self._informers if (error := f.error)), ""),
            "nodes": {name: self._node(name) for kind, name in keys if kind == "node"},
            "drainages": {name: self._drainage(name) for kind, name in keys if kind == "drainage"},
        }

    def _node(self, name: str) -> Json | None:
        node = self._nodes.get(name)
        return node_row(node, self._drainages.group(name)) if node else None

    def _drainage(self, name: str) -> Json | None:
        drainage = self._drainages.get(name)
        return drainage_row(drainage) if drainage else None

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if node := new or old:
            self._note(("node", node.name))

    def _on_drainage(self, old: Drainage | None, new: Drainage | None) -> None:
        for each in filter(None, (old, new)):
            self._note(("drainage", each.name), ("node", each.spec.node_name))

    def _note(self, *keys: tuple[str, str]) -> None:
        with self._lock:
            self._revision += 1
            for key in keys:
                self._changed.pop(key, None)
                self._changed[key] = self._revision
