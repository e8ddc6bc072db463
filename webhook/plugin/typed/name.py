"""A name as it was typed: `NAME`, or `KIND/NAME` as `kubectl get -o name` prints it."""

from enum import StrEnum
from typing import NamedTuple, Self

from webhook.model import names


class ObjectKind(StrEnum):
    NODE = "node"
    DRAINAGE = "drainage"
    MAINTENANCE = "maintenance"


_SPELLINGS = {
    **dict.fromkeys(("node", "nodes", "no"), ObjectKind.NODE),
    **dict.fromkeys(("drainage", "drainages"), ObjectKind.DRAINAGE),
    **dict.fromkeys(("maintenance", "maintenances"), ObjectKind.MAINTENANCE),
}


class TypedName(NamedTuple):
    name: str
    kind: ObjectKind | None = None  # None if it could be any

    @classmethod
    def parse(cls, text: str) -> Self:
        prefix, slash, name = text.strip().partition("/")
        kind = _SPELLINGS.get(prefix.lower().removesuffix(f".{names.GROUP}"))
        return cls(name, kind) if slash and kind else cls(text.strip())

    def may_be(self, kind: ObjectKind) -> bool:
        return self.kind in (None, kind)
