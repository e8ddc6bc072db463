"""The controllers that keep a number of replicas."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from webhook.model.meta import Json, Resource, identity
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

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec = obj["spec"]
        selector = spec.get("selector") or {}
        # A ReplicationController's selector is a plain map of labels.
        plain = all(isinstance(value, str) for value in selector.values())
        return cls(
            *identity(obj),
            replicas=0 if "deletionTimestamp" in obj["metadata"] else spec.get("replicas", 1),
            ready_replicas=obj.get("status", {}).get("readyReplicas", 0),
            selector=Selector.of(selector) if plain else Selector.from_json(selector),
            pinned_to=spec.get("template", {}).get("spec", {}).get("nodeName", ""),
            forbids_surge=_forbids_surge(spec.get("strategy", {})),
        )


def _forbids_surge(strategy: Json) -> str:
    if strategy.get("type") == "Recreate":
        return "the Recreate strategy"
    surge = str(strategy.get("rollingUpdate", {}).get("maxSurge", 1))
    return "maxSurge: 0" if int(surge.rstrip("%")) == 0 else ""
