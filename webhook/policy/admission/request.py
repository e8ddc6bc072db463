"""What the admission checks are given, and what they give back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from webhook.model import names
from webhook.model.drainage import Link
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.request import is_set
from webhook.model.roll_spec import RollKind


class Cause(NamedTuple):
    reason: str
    field: str
    message: str
    refuses: bool = True  # otherwise it is a warning


@dataclass(frozen=True)
class Change:
    """A create or an update of a Drainage or a roll."""

    user: str
    new: Json
    old: Json | None = None
    requester: str = ""  # the person for whom a roll creates this Drainage

    @property
    def kind(self) -> str:
        return str(self.new.get("kind", "Drainage"))

    @property
    def link(self) -> Link | None:
        return Link.parse(_metadata(self.new))

    @property
    def moves_link(self) -> bool:
        return self.link != Link.parse(_metadata(self.old))

    @property
    def is_by_roll(self) -> bool:
        is_ours = self.user == names.OWN_USER and self.old is None
        return is_ours and self.link is not None and not self.is_restore

    @property
    def is_restore(self) -> bool:
        """Once the mutating webhook has marked it so. A policy is no record, and stands anew."""
        is_record = self.old is None and self.kind != RollKind.POLICY
        return is_record and names.RESTORED_BY in self.annotations

    @property
    def changed_fields(self) -> list[str]:
        """Of the spec, with those of a roll's `drain` as `drain.NAME`."""
        if self.old is None:
            return []
        old, new = (_flat(each["spec"]) for each in (self.old, self.new))
        return [key for key in sorted(old | new) if old.get(key) != new.get(key)]

    @property
    def reshaped_fields(self) -> list[str]:
        """Those that changed, but for a `skip` that only grew, as that only holds work back."""
        if self.old is None:
            return []
        before, after = (each["spec"].get("skip", ()) for each in (self.old, self.new))
        return [key for key in self.changed_fields if key != "skip" or set(before) - set(after)]

    @property
    def names_requester(self) -> bool:
        """A policy acts for whoever last reshaped it."""
        return self.old is None or (self.kind == RollKind.POLICY and bool(self.reshaped_fields))

    def with_annotations(self, annotations: Mapping[str, str]) -> Self:
        metadata = {**_metadata(self.new), "annotations": annotations}
        return replace(self, new={**self.new, "metadata": metadata})

    def as_received(self) -> Self:
        """Only the webhook names a requester, so a new object that has one is a restored record."""
        if self.old or self.kind == RollKind.POLICY or names.REQUESTED_BY not in self.annotations:
            return self
        return self.with_annotations({**self.annotations, names.RESTORED_BY: self.user})

    def sets(self, annotation: str) -> bool:
        return self.annotations.get(annotation) not in (None, self.old_annotations.get(annotation))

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
        execs = any(map(self.sets, (names.EXEC_CLAIM, names.EXEC_RESULT, names.EXEC_RERUN)))
        return self.old is None or self.asks(names.CANCEL) or self.asks(names.UNCORDON) or execs

    @property
    def adds_owners(self) -> bool:
        before = _metadata(self.old).get("ownerReferences") or ()
        return any(ref not in before for ref in _metadata(self.new).get("ownerReferences") or ())

    def recorded(self) -> dict[str, str | None]:
        """What the annotations that only the webhook may set must say after this change."""
        if self.is_restore:
            return {names.RESTORED_BY: self.user}
        old, user = self.old_annotations, self.requester or self.user
        acts = {
            names.REQUESTED_BY: self.names_requester,
            names.CANCELLED_BY: self.asks(names.CANCEL),
            names.UNCORDONED_BY: self.asks(names.UNCORDON),
            names.EXEC_BY: self.sets(names.EXEC_CLAIM),
            names.RESTORED_BY: False,
            **({} if self.is_by_roll else {names.SIGNAL: False, names.WINDOW_CLOSES: False}),
            **({names.ADMITTED_AT: False} if self.old else {}),
        }
        return {key: user if now else old.get(key) for key, now in acts.items()}


@dataclass(frozen=True)
class Facts:
    """What the cluster said. Only what the change calls for is looked up."""

    node: Node | None = None
    suggestion: str | None = None
    version: str = ""
    may_delete: bool = False
    surge_installed: bool = False


def _flat(spec: Json) -> Json:
    drain = {f"drain.{key}": value for key, value in spec.get("drain", {}).items()}
    return {**{key: value for key, value in spec.items() if key != "drain"}, **drain}


def _metadata(obj: Json | None) -> Json:
    return (obj or {}).get("metadata") or {}
