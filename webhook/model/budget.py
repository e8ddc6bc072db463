"""A PodDisruptionBudget."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from webhook.model.meta import Json, Resource, conditions_of, identity
from webhook.model.selector import Selector


@dataclass(frozen=True, slots=True)
class Budget(Resource):
    selector: Selector | None  # None matches no pod
    current: bool  # whether the figures below describe the present spec
    allowed: int
    healthy: int
    needed: int
    expected: int
    counts_pods: bool  # `expected` is the pods that match, and not their controllers' scale
    always_allows_unready: bool
    failure: str  # the controller's words if it cannot work the figures out
    owner: str = ""  # the Kind and name of what manages it, such as an operator

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec, status = obj.get("spec", {}), obj.get("status", {})
        condition = conditions_of(obj).get("DisruptionAllowed", {})
        refs = obj["metadata"].get("ownerReferences") or ()
        owners = sorted(refs, key=lambda ref: not ref.get("controller"))
        return cls(
            *identity(obj),
            selector=Selector.from_json(spec["selector"]) if "selector" in spec else None,
            current=status.get("observedGeneration", 0) >= obj["metadata"].get("generation", 0),
            allowed=status.get("disruptionsAllowed", 0),
            healthy=status.get("currentHealthy", 0),
            needed=status.get("desiredHealthy", 0),
            expected=status.get("expectedPods", 0),
            counts_pods=isinstance(spec.get("minAvailable"), int),
            always_allows_unready=spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow",
            failure=condition.get("message", "") if condition.get("reason") == "SyncFailed" else "",
            owner=next((f"{ref['kind']} {ref['name']}" for ref in owners), ""),
        )

    def covers(self, labels: Mapping[str, str]) -> bool:
        return self.selector is not None and self.selector.matches(labels)

    @property
    def anchor(self) -> tuple[str, ...]:
        """Its namespace, and if it has one a label that all its pods carry: an index key."""
        for each in self.selector.requirements if self.selector else ():
            if each.operator == "In" and len(each.values) == 1:
                return self.namespace, each.key, each.values[0]
        return (self.namespace,)
