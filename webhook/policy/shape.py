"""Hints for a spec of the wrong shape, which the schema refuses without saying what to write."""

from typing import Any

from webhook.model.drainage import Strategy

_INT32 = 2**31
_BOOLEAN = "write true or false, without quotes"
_FIELDS: dict[str, tuple[type, str]] = {
    "nodeName": (str, "write a name from `kubectl get nodes`, in quotes if it is like 1.10 or no"),
    "force": (bool, _BOOLEAN),
    "timeout": (int, f"write whole seconds below {_INT32}, such as 300, or 0 for no limit"),
    "ignoreDaemonSets": (bool, _BOOLEAN),
    "deleteEmptyDirData": (bool, _BOOLEAN),
    "gracePeriodSeconds": (int, "write whole seconds, at least 1, or leave it out"),
    "podSelector": (str, "write one string, such as app=web,tier!=db"),
    "reason": (str, "write one string of at most 1,024 characters"),
    "strategy": (str, "write Parallel, Rolling or Surge"),
}


def hints(spec: object) -> list[str]:
    """Empty if the schema will take the spec, and so `Spec.parse` can."""
    if not isinstance(spec, dict):
        return ["spec: add one, with the node's name as spec.nodeName"]
    given = {"nodeName": None, **spec}
    return [
        f"spec.{field}: {remedy}"
        for field, (kind, remedy) in _FIELDS.items()
        if field in given and not (type(given[field]) is kind and _in_range(field, given[field]))
    ]


def _in_range(field: str, value: Any) -> bool:
    match field:
        case "nodeName":
            return 0 < len(value) <= 253
        case "timeout":
            return bool(value < _INT32)  # a negative one is refused with the other causes
        case "gracePeriodSeconds":
            return bool(1 <= value < _INT32)
        case "podSelector":
            return len(value) <= 4096
        case "reason":
            return len(value) <= 1024
        case "strategy":
            return value in list(Strategy)
    return True
