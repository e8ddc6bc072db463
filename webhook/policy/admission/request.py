"""What the admission checks are given, and what they give back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from webhook.model import names
from webhook.model.maintenance_names import MAINTENANCE, MAINTENANCE_UID
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.request import is_set


class Cause(NamedTuple):
    reason: str
    field: str
    message: str
    refuses: bool = True  # otherwise it is a warning


@dataclass(frozen=True)
class Change:
    """A create or an update of a Drainage or a Maintenance."""

    user: str
    new: Json
    old: Json | None = None
    requester: str = ""  # the person for whom a Maintenance creates this Drainage

    @property
    def maintenance_uid(self) -> str:
        return maintenance_link(self.old or self.new)[0]

    @property
    def is_by_maintenance(self) -> bool:
        return self.user == names.OWN_USER and bool(self.maintenance_uid)

    @property
    def annotations(self) -> Mapping[str, str]:
        return _metadata(self.new).get("annotations") or {}

    @property
    def old_annotations(self) -> Mapping[str, str]:
        return _metadata(self.old).get("annotations") or {}

    @property
    def node_name(self) -> str | None:
        """None if it is missing or malformed, which the schema will explain."""
        spec = (self.old or self.new).get("spec")
        name = spec.get("nodeName") if isinstance(spec, dict) else None
        return name if isinstance(name, str) and 0 < len(name) <= 253 else None

    def asks(self, annotation: str) -> bool:
        return is_set(self.annotations, annotation) and not is_set(self.old_annotations, annotation)

    @property
    def needs_permission(self) -> bool:
        return self.old is None or self.asks(names.CANCEL) or self.asks(names.UNCORDON)

    @property
    def adds_owners(self) -> bool:
        before = _metadata(self.old).get("ownerReferences") or ()
        return any(ref not in before for ref in _metadata(self.new).get("ownerReferences") or ())

    def recorded_users(self) -> dict[str, str | None]:
        """What the annotations that name a user must say after this change."""
        old = self.old_annotations
        acts = {
            names.REQUESTED_BY: self.old is None,
            names.CANCELLED_BY: self.asks(names.CANCEL),
            names.UNCORDONED_BY: self.asks(names.UNCORDON),
        }
        user = self.requester or self.user
        return {key: user if now else old.get(key) for key, now in acts.items()}


@dataclass(frozen=True)
class Facts:
    """What the cluster said. Only what the change calls for is looked up."""

    node: Node | None = None
    suggestion: str | None = None
    version: str = ""
    may_delete: bool = False
    surge_installed: bool = False


def maintenance_link(obj: Json | None) -> tuple[str, str]:
    labels, annotations = (_metadata(obj).get(key) or {} for key in ("labels", "annotations"))
    return labels.get(MAINTENANCE_UID, ""), annotations.get(MAINTENANCE, "")


def _metadata(obj: Json | None) -> Json:
    return (obj or {}).get("metadata") or {}
