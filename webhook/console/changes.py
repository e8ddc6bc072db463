"""The cluster's nodes, Drainages and Maintenances, and which a page has yet to hear of."""

import re
import threading
from itertools import takewhile
from typing import Self

from webhook.console.maintenance_rows import maintenance_row
from webhook.console.rows import drainage_row, node_row
from webhook.kube import drainages, maintenances, paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance
from webhook.model.meta import Json
from webhook.model.node import Node


class ChangeLog:
    """Three watches serve every open page, and a page is sent only what changed."""

    def __init__(self, client: Client) -> None:
        # Without the scheme, and without a password, should the kubeconfig's address hold one.
        self._cluster = client.host.split("://")[-1].rpartition("@")[2]
        self._lock = threading.Lock()
        self._revision = 0
        # By kind and name, the revision of the last change, oldest first.
        self._changed: dict[tuple[str, str], int] = {}
        self._nodes = Informer(client, paths.NODES, Node.parse, on_change=self._on_node)
        self._drainages = drainages.informer(client, self._on_drainage)
        self._maintenances = maintenances.informer(client)
        self._maintenances.subscribe(self._on_maintenance)
        # By UID, the first resourceVersion of each Drainage whose creation the watch reported.
        self._first_versions: dict[str, int] = {}
        self._informers = (self._nodes, self._drainages, self._maintenances)

    def __enter__(self) -> Self:
        for informer in self._informers:
            informer.start()
        return self

    def __exit__(self, *_: object) -> None:
        for informer in self._informers:
            informer.stop()

    def has_node(self, name: str) -> bool:
        return self._nodes.get(name) is not None

    def has_maintenance(self, name: str) -> bool:
        return self._maintenances.get(name) is not None

    def drainage(self, name: str) -> Drainage | None:
        return self._drainages.get(name)

    def changes(self, since: int) -> Json:
        """The rows that changed after a revision, by name. One that has gone is None."""
        with self._lock:
            revision = self._revision
            keys = list(takewhile(lambda key: self._changed[key] > since, reversed(self._changed)))
        # An auditor may read Drainages but no nodes, and still has a live History.
        nodes_forbidden = self._nodes.error is not None and self._nodes.error.code == 403
        failure = self._maintenances.error
        barred = failure is not None and failure.code == 403
        errors = [
            self._drainages.error,
            None if nodes_forbidden else self._nodes.error,
            None if barred else failure,
        ]
        return {
            "revision": revision,
            "cluster": self._cluster,
            "loading": not all(
                informer.synced.is_set() or informer.error for informer in self._informers
            ),
            "trouble": next((error.message for error in errors if error), ""),
            "nodesForbidden": nodes_forbidden,
            "maintenancesBarred": barred,
            "nodes": {name: self._node(name) for kind, name in keys if kind == "node"},
            "drainages": {name: self._drainage(name) for kind, name in keys if kind == "drainage"},
            "maintenances": {
                name: self._maintenance(name) for kind, name in keys if kind == "maintenance"
            },
        }

    def _node(self, name: str) -> Json | None:
        node = self._nodes.get(name)
        return node_row(node, self._drainages.group(name)) if node else None

    def _drainage(self, name: str) -> Json | None:
        drainage = self._drainages.get(name)
        return drainage_row(drainage, self._order(drainage)) if drainage else None

    def _maintenance(self, name: str) -> Json | None:
        maintenance = self._maintenances.get(name)
        return maintenance_row(maintenance) if maintenance else None

    def _order(self, drainage: Drainage) -> tuple[int, int, int]:
        """A creation time has whole seconds, and the resourceVersion moves with every write.

        Those that were there before the watch go by the milliseconds in a name from the webhook.
        """
        stamp = re.search(r"-([0-9]{13})$", drainage.name)
        millis = int(stamp[1]) if stamp else 0
        return self._first_versions.get(drainage.uid, 0), millis, drainage.age_order[1]

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if node := new or old:
            self._note(("node", node.name))

    def _on_drainage(self, old: Drainage | None, new: Drainage | None) -> None:
        is_another = old is None or new is None or old.uid != new.uid
        if is_another and old:
            self._first_versions.pop(old.uid, None)
        if is_another and new and self._drainages.last_event_version:
            self._first_versions[new.uid] = new.version
        for each in filter(None, (old, new)):
            self._note(("drainage", each.name), ("node", each.spec.node_name))

    def _on_maintenance(self, old: Maintenance | None, new: Maintenance | None) -> None:
        if maintenance := new or old:
            self._note(("maintenance", maintenance.name))

    def _note(self, *keys: tuple[str, str]) -> None:
        with self._lock:
            self._revision += 1
            for key in keys:
                self._changed.pop(key, None)
                self._changed[key] = self._revision
