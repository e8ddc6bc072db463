"""The cluster-wide facts that both the plan and the drain rest on. It holds no user's pod."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Self

from webhook.kube import paths
from webhook.kube.client import TIMEOUT, Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.budget import Budget
from webhook.model.meta import Resource
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.surroundings import Surroundings
from webhook.model.workload import Workload

_WORKLOADS: dict[str, tuple[str, dict[str, str]]] = {
    "Deployment": ("/apis/apps/v1/deployments", {}),
    "StatefulSet": ("/apis/apps/v1/statefulsets", {}),
    # Those of Deployments are left out: their history outnumbers everything else.
    "ReplicaSet": ("/apis/apps/v1/replicasets", {"labelSelector": f"!{names.TEMPLATE_HASH}"}),
    "ReplicationController": ("/api/v1/replicationcontrollers", {}),
}
# Access modes cannot change, but a claim can be made again under its name.
CLAIM_SECONDS = 30


class Cluster:
    def __init__(
        self,
        client: Client,
        on_node: Callable[[Node | None, Node | None], None] = lambda old, new: None,
        on_other: Callable[[Resource | None, Resource | None], None] = lambda old, new: None,
    ) -> None:
        self._client = client
        self.nodes = Informer(client, paths.NODES, Node.parse, on_change=on_node)
        self.own_pods: Informer[Pod] = Informer(
            client,
            paths.within(names.NAMESPACE, "pods"),
            Pod.parse,
            {"labelSelector": names.OWN_PODS},
            on_other,
        )
        self._budgets: Informer[Budget] = Informer(
            client, paths.BUDGETS, Budget.parse, None, on_other, lambda budget: budget.anchor
        )
        self._workloads: dict[str, Informer[Workload]] = {
            kind: Informer(client, path, Workload.parse, params, on_other)
            for kind, (path, params) in _WORKLOADS.items()
        }
        self.informers: list[Informer[Any]] = [
            self.nodes,
            self.own_pods,
            self._budgets,
            *self._workloads.values(),
        ]
        self._claims: dict[tuple[str, str], tuple[float, bool]] = {}

    def start(self) -> Self:
        for informer in self.informers:
            informer.start()
        return self

    def surroundings(self, pods: Sequence[Pod], with_claims: bool) -> Surroundings:
        workloads = {
            each: workload
            for each in {pod.workload for pod in pods}
            if (informer := self._workloads.get(each.kind))
            and (workload := informer.get(f"{each.namespace}/{each.name}"))
        }
        claims = {
            (pod.namespace, claim)
            for pod in pods
            if with_claims and pod.workload.kind == "Deployment"
            for claim in pod.claims
        }
        return Surroundings(
            self.nodes.values(),
            {pod.uid: budgets for pod in pods if (budgets := self._budgets_of(pod))},
            workloads,
            self.own_pods.values(),
            set(filter(self._is_shared, claims)),
        )

    def _budgets_of(self, pod: Pod) -> list[Budget]:
        anchors = [(pod.namespace,), *((pod.namespace, *label) for label in pod.labels.items())]
        return [
            b for anchor in anchors for b in self._budgets.group(anchor) if b.covers(pod.labels)
        ]

    def _is_shared(self, claim: tuple[str, str]) -> bool:
        now = time.monotonic()
        until, shared = self._claims.get(claim, (0, False))
        if now < until:
            return shared
        try:
            obj = self._client.get(
                paths.named(paths.within(claim[0], "persistentvolumeclaims"), claim[1])
            )
            shared = all(mode.endswith("Many") for mode in obj["spec"]["accessModes"])
        except ApiError as error:
            if error.code not in (403, 404):
                raise
            shared = False
        current = {key: entry for key, entry in self._claims.items() if now < entry[0]}
        self._claims = {**current, claim: (now + CLAIM_SECONDS, shared)}
        return shared


def on_node(name: str) -> dict[str, str]:
    return {"fieldSelector": f"spec.nodeName={name}"}


def pods_on(client: Client, node: str, not_before: str, timeout: float = TIMEOUT) -> list[Pod]:
    """The node's pods, no older than a resourceVersion: "0" takes any state, "" only the latest.

    The API server's cache has an index by node. For the latest state it scans every pod in etcd,
    unless both are recent enough to tell that the cache is current.
    """
    params = on_node(node)
    if not_before:
        params |= {"resourceVersion": not_before, "resourceVersionMatch": "NotOlderThan"}
    return [Pod.parse(item) for item in client.get(paths.PODS, params, timeout)["items"]]
