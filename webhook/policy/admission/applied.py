"""Which fields of an object come from a file that is applied again and again, as from Git."""

import json
from collections.abc import Iterator
from functools import reduce
from typing import Any

from webhook.model.meta import Json
from webhook.model.text import one_line, some
from webhook.policy.admission.request import Change

# kubectl and Argo CD keep the file of a client-side apply here.
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# The field managers of `kubectl apply` on the server and on the client. Either applies the file.
_KUBECTL_APPLY = {"kubectl", "kubectl-client-side-apply"}

FieldPath = tuple[str, ...]


def was_taken_out_of_file(change: Change, path: FieldPath) -> bool:
    """Whether the change is an apply of a file that used to set this field and no longer does."""
    if change.old is None or _at(change.new, path) is not None:
        return False
    before, after = _last_applied(change.old), _last_applied(change.new)
    if after and _at(before, path) is not None and _at(after, path) is None:
        return True
    return change.field_manager in _appliers(change.old, path)


def will_be_undone(change: Change, *paths: FieldPath) -> list[str]:
    """Returns a warning if the change overrides, at or under these paths, what a file sets."""
    if change.old is None:
        return []
    file, appliers, fields = _last_applied(change.new), set(), []
    own = _KUBECTL_APPLY if change.field_manager in _KUBECTL_APPLY else {change.field_manager}
    for path in (each for root in paths for each in _changed(change.old, change.new, root)):
        others = _appliers(change.old, path) - own
        if _at(file, path) not in (None, _at(change.new, path)):
            others.add("a client-side apply")
        if others:
            appliers |= others
            fields.append(".".join(path).removeprefix("metadata.annotations."))
    if not fields:
        return []
    who = some(one_line(each, 40) for each in appliers)
    return [
        f"{some(fields)} came from a file (set by {who}), so the next apply or sync undoes this "
        "change; change the file too, or suspend the sync"
    ]


def _changed(old: Json, new: Json, path: FieldPath) -> Iterator[FieldPath]:
    """Yields the innermost fields that differ. A list counts as one field, as in an apply."""
    before, after = _at(old, path), _at(new, path)
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _changed(old, new, (*path, key))
    elif before != after:
        yield path


def _appliers(obj: Json, path: FieldPath) -> set[str]:
    """Returns the managers that own the field through a server-side apply."""
    owned = ("fieldsV1", *(f"f:{key}" for key in path))
    entries = _at(obj, ("metadata", "managedFields")) or ()
    applies = (each for each in entries if each.get("operation") == "Apply")
    return {each.get("manager", "") for each in applies if _at(each, owned) is not None}


def _last_applied(obj: Json) -> object:
    try:
        return json.loads(_at(obj, ("metadata", "annotations", LAST_APPLIED)) or "null")
    except (ValueError, RecursionError):
        return None


def _at(obj: object, path: FieldPath) -> Any:
    return reduce(lambda at, key: at.get(key) if isinstance(at, dict) else None, path, obj)
