"""Telling the product's marks on a Node from those of other tools."""

import json
from collections.abc import Iterator
from typing import NamedTuple, Self

from webhook.model import names
from webhook.model.meta import Json, conditions_of

CONDITIONS = (names.DRAIN_IN_PROGRESS, names.DRAINED)
# Past ten managers, the API server folds the oldest into this one. It may be anybody.
_FOLDED = "ancient-changes"


class MarkedBy(NamedTuple):
    """The annotation that goes with our conditions, and outlasts `managedFields`."""

    drainage_uid: str = ""
    conditions: tuple[str, ...] = ()

    @classmethod
    def parse(cls, node: Json) -> Self:
        try:
            mark = json.loads(node["metadata"]["annotations"][names.MARKED_BY])
            return cls(str(mark["drainageUID"]), tuple(map(str, mark["conditions"])))
        except (KeyError, TypeError, ValueError):
            return cls()

    def annotation(self) -> str:
        return json.dumps({"drainageUID": self.drainage_uid, "conditions": self.conditions})


def cordoning_clients(node: Json) -> set[str]:
    return {
        name for name, fields in _managers(node) if "f:unschedulable" in fields.get("f:spec", {})
    }


def may_be_ours(clients: set[str]) -> bool:
    return not clients or names.SIDECAR in clients or _FOLDED in clients


def is_our_condition(node: Json, kind: str) -> bool:
    if writers := _writers(node, kind) - {_FOLDED}:
        return writers == {names.SIDECAR}
    if (mark := MarkedBy.parse(node)).drainage_uid:
        return kind in mark.conditions
    # Format 1 had no annotation. It wrote both conditions with one reason, beside the label.
    reasons = {conditions_of(node).get(each, {}).get("reason") for each in CONDITIONS}
    return len(reasons) == 1 and names.CORDONED_BY in node["metadata"].get("labels", {})


def _writers(node: Json, kind: str) -> set[str]:
    found = set()
    for name, fields in _managers(node):
        owned = fields.get("f:status", {}).get("f:conditions", {}).get(f'k:{{"type":"{kind}"}}', {})
        if owned.keys() & {"f:status", "f:reason", "f:message"}:
            found.add(name)
    return found


def _managers(node: Json) -> Iterator[tuple[str, Json]]:
    for entry in node["metadata"].get("managedFields") or ():
        yield entry.get("manager", ""), entry.get("fieldsV1", {})
