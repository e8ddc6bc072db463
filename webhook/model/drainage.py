"""A Drainage: what was asked for, by whom, and how far it has come."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from webhook.model import names
from webhook.model.maintenance_names import MAINTENANCE_UID
from webhook.model.meta import Json, Resource, identity, parse_time
from webhook.model.node import Node
from webhook.model.spec import Spec
from webhook.model.status import Phase, Status


def is_set(annotations: Mapping[str, str], key: str) -> bool:
    return annotations.get(key, "").lower() == "true"


def request_fields(meta: Json) -> Json:
    """Who asked for a Drainage or a Maintenance and when, and whether it is called off."""
    annotations = meta.get("annotations") or {}
    return {
        "created": parse_time(meta["creationTimestamp"]),
        "requested_by": annotations.get(names.REQUESTED_BY, ""),
        "cancelled_by": annotations.get(names.CANCELLED_BY, ""),
        "cancel": is_set(annotations, names.CANCEL) or "deletionTimestamp" in meta,
    }


@dataclass(frozen=True, slots=True)
class Drainage(Resource):
    created: float
    spec: Spec
    status: Status
    requested_by: str
    cancelled_by: str
    cancel: bool  # also when it is deleted but someone's finalizer keeps it in view
    uncordon: bool
    uncordoned_by: str = ""
    maintenance_uid: str = ""  # of the Maintenance that made it

    @classmethod
    def parse(cls, obj: Json) -> Self:
        meta = obj["metadata"]
        annotations = meta.get("annotations") or {}
        return cls(
            *identity(obj),
            **request_fields(meta),
            spec=Spec.parse(obj["spec"]),
            status=Status.parse(obj.get("status") or {}),
            uncordon=is_set(annotations, names.UNCORDON),
            uncordoned_by=annotations.get(names.UNCORDONED_BY, ""),
            maintenance_uid=(meta.get("labels") or {}).get(MAINTENANCE_UID, ""),
        )

    @classmethod
    def parse_for_cache(cls, obj: Json) -> Self:
        """Once it has ended, its evictions are only counted: thousands of records add up."""
        drainage = cls.parse(obj)
        status = drainage.status
        if not (status.phase.ended and status.evicted):
            return drainage
        counted = replace(status, evicted=(), evicted_omitted=status.eviction_count)
        return replace(drainage, status=counted)

    @property
    def age_order(self) -> tuple[float, int]:
        """Sorts oldest first."""
        return self.created, self.status.checkpoint.order or self.version

    @property
    def deadline(self) -> float | None:
        # The creation time is rounded down to a second; one more keeps a timeout from firing early.
        return self.created + self.spec.timeout + 1 if self.spec.timeout > 0 else None

    @property
    def settled(self) -> bool:
        """Whether it has ended and every request on it has been answered."""
        status = self.status
        return (
            status.phase.ended
            and (not self.cancel or status.phase is Phase.CANCELLED)
            and (not self.uncordon or status.condition("Uncordoned") is not None)
        )

    def is_for(self, node: Node) -> bool:
        """A node that registered again under the same name is another node."""
        if self.status.node_uid:
            return node.uid == self.status.node_uid
        return node.name == self.spec.node_name and node.created <= self.created
