"""A Node, and the rules by which a pod may be placed on one."""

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
from webhook.model.selector import Selector


class Taint(NamedTuple):
    key: str
    value: str
    effect: str


CORDON_TAINT = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


class Toleration(NamedTuple):
    key: str
    operator: str
    value: str
    effect: str

    def covers(self, taint: Taint) -> bool:
        return (
            self.effect in ("", taint.effect)
            and self.key in ("", taint.key)
            and (self.operator == "Exists" or self.value == taint.value)
        )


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

    @property
    def cordon_label(self) -> str | None:
        return self.labels.get(names.CORDONED_BY)

    def is_cordoned_by_other(self, drainage_uid: str) -> bool:
        return self.unschedulable and (self.cordon_owner != drainage_uid or self.cordon_shared)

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
        )


def _cordoning_clients(obj: Json) -> set[str | None]:
    return {
        entry.get("manager")
        for entry in obj["metadata"].get("managedFields") or ()
        if "f:unschedulable" in entry.get("fieldsV1", {}).get("f:spec", {})
    }


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a pod may run, capacity aside."""

    node_selector: Selector
    # Required node affinity: alternatives, each a selector of labels and one of fields.
    terms: tuple[tuple[Selector, Selector], ...] | None
    tolerations: tuple[Toleration, ...]

    @classmethod
    def parse(cls, spec: Json) -> Self:
        affinity = spec.get("affinity", {}).get("nodeAffinity", {})
        required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution")
        terms = tuple(
            (
                Selector.of({}, term.get("matchExpressions")),
                Selector.of({}, term.get("matchFields")),
            )
            for term in (required or {}).get("nodeSelectorTerms") or ()
            if any(term.values())  # an empty term matches no node
        )
        tolerations = tuple(
            Toleration(*(each.get(field, "") for field in Toleration._fields))
            for each in spec.get("tolerations") or ()
        )
        return cls(Selector.of(spec.get("nodeSelector")), terms if required else None, tolerations)

    def tolerates(self, taint: Taint) -> bool:
        return any(each.covers(taint) for each in self.tolerations)

    def fits(self, node: Node) -> bool:
        """Whether the node's labels and taints suit. A cordon is judged apart from this."""
        return (
            self.node_selector.matches(node.labels)
            and all(taint == CORDON_TAINT or self.tolerates(taint) for taint in node.taints)
            and (
                self.terms is None
                or any(
                    labels.matches(node.labels) and fields.matches({"metadata.name": node.name})
                    for labels, fields in self.terms
                )
            )
        )
