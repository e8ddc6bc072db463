"""Hints for a spec of the wrong shape, which the schema refuses without saying what to write."""

from webhook.model.fields import MAX_NAMES, Field, Kind
from webhook.model.spec import FIELDS
from webhook.model.text import either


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


def fits(field: Field, value: object) -> bool:
    match field.kind:
        case Kind.BOOLEAN:
            return type(value) is bool
        case Kind.SECONDS:
            return type(value) is int and _within(field, value)
        case Kind.TEXT:
            return _is_text(field, value)
        case Kind.CHOICE:
            return value in field.values
    if not isinstance(value, list) or len(value) > MAX_NAMES:
        return False
    if field.kind is Kind.CHOICES:
        return all(each in field.values for each in value)
    return all(_is_text(field, each) for each in value)


def _is_text(field: Field, value: object) -> bool:
    return isinstance(value, str) and _within(field, len(value))


def _within(field: Field, number: int) -> bool:
    too_small = field.least is not None and number < field.least
    too_large = field.most is not None and number > field.most
    return not (too_small or too_large)
