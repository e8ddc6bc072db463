"""The controllers that keep a number of replicas."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from webhook.model.meta import Json, Resource, conditions_of, identity, labels_of
from webhook.model.selector import Selector


class WorkloadId(NamedTuple):
    namespace: str
    kind: str  # a kind that is not built in carries its group: `CloneSet.apps.kruise.io`
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


@dataclass(frozen=True, slots=True)
class Workload(Resource):
    replicas: int  # 0 once it is being deleted
    ready_replicas: int
    selector: Selector
    pinned_to: str  # the template's nodeName, which no cordon can overrule
    forbids_surge: str  # the setting by which its owner forbids a second copy, if any
    min_ready_seconds: int = 0
    _available: int = 0
    failure: str = ""  # why its controller cannot create a pod, such as a ResourceQuota
    template_keys: tuple[str, ...] = ()  # of the labels that every one of its pods is made with

    @property
    def available_replicas(self) -> int:
        """Before 1.22 a StatefulSet reports none, and has no minReadySeconds either."""
        return self._available if self.min_ready_seconds else self.ready_replicas

    def available_at(self, ready_since: float) -> float:
        """When a pod counts as Available. The time is stored rounded down, hence one more."""
        return ready_since + self.min_ready_seconds + 1 if self.min_ready_seconds else 0

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec = obj["spec"]
        selector = spec.get("selector") or {}
        # A ReplicationController's selector is a plain map of labels.
        plain = all(isinstance(value, str) for value in selector.values())
        template, failure = spec.get("template", {}), conditions_of(obj).get("ReplicaFailure", {})
        return cls(
            *identity(obj),
            replicas=0 if "deletionTimestamp" in obj["metadata"] else spec.get("replicas", 1),
            ready_replicas=obj.get("status", {}).get("readyReplicas", 0),
            selector=Selector.of(selector) if plain else Selector.from_json(selector),
            pinned_to=template.get("spec", {}).get("nodeName", ""),
            forbids_surge=_forbids_surge(spec.get("strategy", {})),
            min_ready_seconds=spec.get("minReadySeconds", 0),
            _available=obj.get("status", {}).get("availableReplicas", 0),
            failure=failure.get("message", "") if failure.get("status") == "True" else "",
            template_keys=tuple(labels_of({"metadata": template.get("metadata", {})})),
        )


def _forbids_surge(strategy: Json) -> str:
    if strategy.get("type") == "Recreate":
        return "the Recreate strategy"
    surge = str(strategy.get("rollingUpdate", {}).get("maxSurge", 1))
    return "maxSurge: 0" if int(surge.rstrip("%")) == 0 else ""
