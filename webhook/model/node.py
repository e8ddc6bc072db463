"""A Node."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from webhook.model import names
from webhook.model.meta import (
    Condition,
    Json,
    Resource,
    conditions_of,
    identity,
    labels_of,
    parse_time,
)


class Taint(NamedTuple):
    key: str
    value: str
    effect: str


CORDON_TAINT = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


@dataclass(frozen=True, slots=True)
class Node(Resource):
    created: float
    labels: Mapping[str, str]
    taints: tuple[Taint, ...]  # only those that keep a pod off
    addresses: tuple[str, ...]
    ready: bool
    unschedulable: bool
    # The UID of the Drainage whose cordon this is. Unlike the label, it is gone once anyone
    # has uncordoned the node, even if they cordoned it again before we looked.
    cordon_owner: str | None
    cordon_shared: bool  # another client has applied the cordon too, so it is not ours to lift
    conditions: tuple[Condition, ...]  # only the product's own
    allocatable: tuple[tuple[str, str], ...] = ()  # quantities as written, by resource

    @property
    def cordon_label(self) -> str | None:
        return self.labels.get(names.CORDONED_BY)

    def condition(self, kind: str) -> Condition | None:
        return next((each for each in self.conditions if each.type == kind), None)

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec, labels, conditions = obj.get("spec", {}), labels_of(obj), conditions_of(obj)
        unschedulable = spec.get("unschedulable", False)
        clients = _cordoning_clients(obj)
        ours = unschedulable and (not clients or names.SIDECAR in clients)
        return cls(
            *identity(obj),
            created=parse_time(obj["metadata"]["creationTimestamp"]),
            labels=labels,
            taints=tuple(
                Taint(each["key"], each.get("value", ""), each["effect"])
                for each in spec.get("taints") or ()
                if each["effect"] != "PreferNoSchedule"
            ),
            addresses=tuple(a["address"] for a in obj.get("status", {}).get("addresses") or ()),
            ready=conditions.get("Ready", {}).get("status") == "True",
            unschedulable=unschedulable,
            cordon_owner=labels.get(names.CORDONED_BY) if ours else None,
            cordon_shared=len(clients) > 1,
            conditions=tuple(
                Condition.parse(conditions[kind])
                for kind in (names.DRAIN_IN_PROGRESS, names.DRAINED)
                if kind in conditions
            ),
            allocatable=tuple(
                (sys.intern(name), sys.intern(amount))
                for name, amount in obj.get("status", {}).get("allocatable", {}).items()
            ),
        )


def _cordoning_clients(obj: Json) -> set[str | None]:
    return {
        entry.get("manager")
        for entry in obj["metadata"].get("managedFields") or ()
        if "f:unschedulable" in entry.get("fieldsV1", {}).get("f:spec", {})
    }
