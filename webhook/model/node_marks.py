"""Telling the product's marks on a Node from those of other tools."""

import json
from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec

from webhook.model import names
from webhook.model.meta import Json
from webhook.model.wire.common import condition
from webhook.model.wire.node import Node

CONDITIONS = (names.DRAIN_IN_PROGRESS, names.DRAINED)
# Past ten managers, the API server folds the oldest into this one. It may be anybody.
_FOLDED = "ancient-changes"


class MarkedBy(NamedTuple):
    """The annotation that goes with our conditions, and outlasts `managedFields`."""

    drainage_uid: str = ""
    conditions: tuple[str, ...] = ()

    @classmethod
    def of(cls, node: Node) -> Self:
        try:
            mark = json.loads(node.metadata.annotations[names.MARKED_BY])
            return cls(str(mark["drainageUID"]), tuple(map(str, mark["conditions"])))
        except (KeyError, TypeError, ValueError):
            return cls()

    def annotation(self) -> str:
        return json.dumps({"drainageUID": self.drainage_uid, "conditions": self.conditions})


def cordoning_clients(node: Node) -> set[str]:
    return {
        name for name, fields in _managers(node) if "f:unschedulable" in fields.get("f:spec", {})
    }


def may_be_ours(clients: set[str]) -> bool:
    return not clients or names.SIDECAR in clients or _FOLDED in clients


def is_our_condition(node: Node, kind: str) -> bool:
    if writers := _writers(node, kind) - {_FOLDED}:
        return writers == {names.SIDECAR}
    if (mark := MarkedBy.of(node)).drainage_uid:
        return kind in mark.conditions
    # Format 1 had no annotation. It wrote both conditions with one reason, beside the label.
    reasons = {condition(node.status.conditions, each).reason for each in CONDITIONS}
    return len(reasons) == 1 and names.CORDONED_BY in node.metadata.labels


def _writers(node: Node, kind: str) -> set[str]:
    found = set()
    for name, fields in _managers(node):
        owned = fields.get("f:status", {}).get("f:conditions", {}).get(f'k:{{"type":"{kind}"}}', {})
        if owned.keys() & {"f:status", "f:reason", "f:message"}:
            found.add(name)
    return found


def _managers(node: Node) -> Iterator[tuple[str, Json]]:
    for entry in node.metadata.managed_fields:
        yield entry.manager, msgspec.json.decode(entry.fields_v1)
