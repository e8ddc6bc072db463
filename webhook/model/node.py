"""A Node."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from webhook.model import names, node_marks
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


class Reading(NamedTuple):
    """A condition, whoever's it is."""

    type: str
    status: str
    since: str  # as written: few are ever needed as a time


_ANNOTATIONS = (*names.KEEP_OFF, names.KEPT, names.REBOOT)
_CONTROL_PLANE = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
CORDON_TAINT = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")
_NO_PODS: frozenset[str] = frozenset()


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
    foreign_conditions: tuple[str, ...] = ()  # those of our types that another tool has written
    marked_by: str = ""  # the UID of the Drainage that our conditions are about
    released_pods: frozenset[str] = _NO_PODS  # their tokens
    detaching: tuple[str, ...] = ()  # in-tree volumes that are attached and no longer mounted
    boot_id: str = ""
    retiring_for: str = ""  # the UID of the Maintenance whose taint it has
    taint_keys: tuple[str, ...] = ()  # of every effect
    readings: tuple[Reading, ...] = ()
    annotations: Mapping[str, str] = field(default_factory=dict)  # those that an outage sets

    @property
    def is_control_plane(self) -> bool:
        return any(label in self.labels for label in _CONTROL_PLANE)

    @property
    def has_agent(self) -> bool:
        return any(r.type == names.REBOOT_REQUIRED and r.status != "Unknown" for r in self.readings)

    @property
    def cordon_label(self) -> str | None:
        return self.labels.get(names.CORDONED_BY)

    @property
    def excluded_by_us(self) -> bool:
        """From external load balancers."""
        return self.labels.get(names.EXCLUDED) == names.EXCLUDED_BY_US

    @property
    def is_marked(self) -> bool:
        """Whether it has any of the marks that leave with the cordon."""
        labelled = self.cordon_label is not None or self.excluded_by_us
        return labelled or bool(self.conditions or self.marked_by)

    def condition(self, kind: str) -> Condition | None:
        return next((each for each in self.conditions if each.type == kind), None)

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec, labels, conditions = obj.get("spec", {}), labels_of(obj), conditions_of(obj)
        unschedulable, taints = spec.get("unschedulable", False), spec.get("taints") or ()
        clients = node_marks.cordoning_clients(obj)
        ours = unschedulable and node_marks.may_be_ours(clients)
        present = [kind for kind in node_marks.CONDITIONS if kind in conditions]
        own = [kind for kind in present if node_marks.is_our_condition(obj, kind)]
        annotations = obj["metadata"].get("annotations", {})
        released = annotations.get(names.RELEASED_PODS)
        return cls(
            *identity(obj),
            created=parse_time(obj["metadata"]["creationTimestamp"]),
            labels=labels,
            taints=tuple(
                Taint(each["key"], each.get("value", ""), each["effect"])
                for each in taints
                if each["effect"] != "PreferNoSchedule"
            ),
            addresses=tuple(a["address"] for a in obj.get("status", {}).get("addresses") or ()),
            ready=conditions.get("Ready", {}).get("status") == "True",
            unschedulable=unschedulable,
            cordon_owner=labels.get(names.CORDONED_BY) if ours else None,
            cordon_shared=len(clients) > 1,
            conditions=tuple(Condition.parse(conditions[kind]) for kind in own),
            foreign_conditions=tuple(kind for kind in present if kind not in own),
            marked_by=node_marks.MarkedBy.parse(obj).drainage_uid,
            released_pods=frozenset(released.split()) if released else _NO_PODS,
            boot_id=obj.get("status", {}).get("nodeInfo", {}).get("bootID", ""),
            retiring_for=next(
                (t.get("value", "") for t in taints if t["key"] == names.RETIRING), ""
            ),
            taint_keys=tuple(each["key"] for each in taints),
            readings=tuple(map(_reading, conditions.values())),
            annotations={key: annotations[key] for key in _ANNOTATIONS if key in annotations},
            detaching=_detaching(obj.get("status", {})),
            allocatable=tuple(
                (sys.intern(name), sys.intern(amount))
                for name, amount in obj.get("status", {}).get("allocatable", {}).items()
            ),
        )


def _reading(condition: Json) -> Reading:
    kind, status = sys.intern(condition["type"]), sys.intern(condition["status"])
    return Reading(kind, status, sys.intern(condition.get("lastTransitionTime") or ""))


def _detaching(status: Json) -> tuple[str, ...]:
    """CSI volumes leave this list before they have detached, so their attachments are read."""
    attached = (each["name"] for each in status.get("volumesAttached") or ())
    in_use = status.get("volumesInUse") or ()
    return tuple(n for n in attached if n not in in_use and not n.startswith("kubernetes.io/csi/"))
