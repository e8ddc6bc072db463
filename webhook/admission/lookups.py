"""What the webhook asks the cluster before it decides."""

import time

from webhook.admission.review import Review
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.model import names
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.selector import is_subdomain
from webhook.model.spec import Strategy
from webhook.planner.details import is_surge_installed
from webhook.policy.admission.checks import Facts
from webhook.policy.admission.naming import probably_meant

# The API server gives up on us after 10 s. Answering well before lets us say why.
DEADLINE_SECONDS = 6.0


class Lookups:
    """For one review. All its calls share one deadline."""

    def __init__(self, client: Client, cluster: Cluster, review: Review) -> None:
        self._client, self._cluster, self._review = client, cluster, review
        self._deadline = time.monotonic() + DEADLINE_SECONDS

    def may_drain(self, node_name: str) -> bool:
        return self._may({"verb": "drain", "group": "", "resource": "nodes", "name": node_name})

    def facts(self, node_name: str) -> Facts:
        change = self._review.change
        creates = change.old is None
        node = self._node(node_name) if creates or change.asks(names.UNCORDON) else None
        missing = creates and node is None
        gated = creates or change.asks(names.CANCEL)
        surges = creates and change.new["spec"].get("strategy") == Strategy.SURGE
        return Facts(
            node=node,
            suggestion=probably_meant(node_name, self._cluster.nodes.values()) if missing else None,
            # Asked each time, so an upgrade needs no restart.
            version=self._client.get("/version", timeout=self._left())["gitVersion"]
            if gated
            else "",
            may_delete=change.adds_owners and self._may_delete(),
            surge_installed=surges and is_surge_installed(self._find),
        )

    def _node(self, name: str) -> Node | None:
        return self._cluster.nodes.reread(name, self._left()) if is_subdomain(name) else None

    def _may_delete(self) -> bool:
        name = self._review.change.new["metadata"].get("name", "")
        return self._may(
            {"verb": "delete", "group": names.GROUP, "resource": "drainages", "name": name}
        )

    def _may(self, attributes: Json) -> bool:
        info = self._review.user_info
        spec: Json = {key: info[key] for key in ("uid", "groups", "extra") if key in info}
        spec |= {"user": info["username"], "resourceAttributes": {"version": "v1", **attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return bool(
            self._client.post(path, {"spec": spec}, timeout=self._left())["status"]["allowed"]
        )

    def _find(self, path: str) -> Json | None:
        return self._client.find(path, self._left())

    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.1)
