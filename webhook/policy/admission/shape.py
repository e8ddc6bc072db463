"""Hints for a spec of the wrong shape, which the schema refuses without saying what to write."""

import re
from typing import Any

from webhook.model.fields import Field, Kind
from webhook.model.signal import Signal
from webhook.model.spec import FIELDS
from webhook.model.text import either

_TYPES: dict[Kind, tuple[type, ...]] = {
    Kind.BOOLEAN: (bool,),
    Kind.SECONDS: (int,),
    Kind.LIMIT: (int, str),
    Kind.WINDOW: (dict,),
}


def hints(spec: object) -> list[str]:
    """Empty if the schema will take the spec, and so `Spec.parse` can."""
    if not isinstance(spec, dict):
        return ["spec: add one, with the node's name as spec.nodeName"]
    given = {"nodeName": None, **spec}
    return [
        f"spec.{name}: {hint(field)}"
        for name, field in FIELDS.items()
        if name in given and not fits(field, given[name])
    ]


def hint(field: Field) -> str:
    match field.kind:
        case Kind.BOOLEAN:
            return "write true or false, without quotes"
        case Kind.CHOICE:
            return f"write {either(field.values)}"
        case Kind.CHOICES:
            return f"write a list such as [{', '.join(field.values)}]"
    return field.hint


def has_type(field: Field, value: object) -> bool:
    """All that the schema of a roll asks."""
    if type(value) not in _TYPES.get(field.kind, (list,) if field.is_list else (str,)):
        return False
    if isinstance(value, dict):  # a window
        days, rest = value.get("days", []), (v for key, v in value.items() if key != "days")
        return isinstance(days, list) and all(isinstance(each, str) for each in (*days, *rest))
    items = value if isinstance(value, list) else []
    if field.kind is Kind.SIGNALS:
        return all(
            isinstance(e, dict) and all(isinstance(v, str) for v in e.values()) for e in items
        )
    return all(isinstance(each, str) for each in items)


def fits(field: Field, value: Any) -> bool:
    if not has_type(field, value) or (field.is_list and len(value) > field.items):
        return False
    try:
        read = field.read(value)
    except ValueError:
        return False
    match field.kind:
        case Kind.SECONDS:
            return _within(field, value)
        case Kind.TEXT:
            return _within(field, len(value))
        case Kind.NAMES | Kind.TEXTS:
            return all(_within(field, len(each)) for each in value)
        case Kind.SIGNALS:
            return all(map(_is_signal, read))
    return True


def _is_signal(signal: Signal) -> bool:
    given = [each for each in (signal.condition, signal.label.strip(), signal.taint) if each]
    statuses = ("True", "False", "Unknown") if signal.condition else ("True",)
    is_word = re.fullmatch(r"[\w./-]*", signal.condition + signal.taint, re.ASCII) is not None
    return len(given) == 1 and len(given[0]) <= 317 and signal.status in statuses and is_word


def _within(field: Field, number: int) -> bool:
    too_small = field.least is not None and number < field.least
    too_large = field.most is not None and number > field.most
    return not (too_small or too_large)
