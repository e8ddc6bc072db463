"""Reads the JSON bodies of the page's own routes, and refuses a wrong shape with a 400.

Only keys and types are checked here. Whether a value makes sense is for the form or the webhook.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from flask import abort, request

from webhook.console.roll_form import NAME
from webhook.model.fields import Field, Kind
from webhook.model.meta import Json
from webhook.model.roll_spec import ROLL_FIELDS, RollKind
from webhook.model.spec import DRAIN_FIELDS, FIELDS
from webhook.model.text import one_line
from webhook.policy.admission import shape

_Body = TypeVar("_Body")
_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=253)]
# The inputs for these kinds of field are no text boxes, though an empty one sends "".
_NOT_TYPED_AS_TEXT = (Kind.BOOLEAN, Kind.CHOICES, Kind.TASKS, Kind.WINDOW)


class Access(msgspec.Struct, forbid_unknown_fields=True):
    """Asks which of these nodes the user may drain."""

    nodes: list[str]


class Target(msgspec.Struct, forbid_unknown_fields=True):
    """Names the very object that the user saw, as another may have taken its name since."""

    uid: _Name


class Rerun(Target):
    pod: _Name  # of the task that is to run again


class Steer(Target):
    node: _Name | None = None  # of a skip
    uncordon: bool = False  # of a cancel


class Change(Target):
    values: dict[str, Any]
    base: dict[str, Any]


def read(body_type: type[_Body]) -> _Body:
    """Returns the request's body as this type."""
    if not request.is_json:
        abort(415, "send the body with Content-Type: application/json")
    try:
        return msgspec.json.decode(request.get_data(), type=body_type)
    except (ValueError, RecursionError) as error:
        abort(400, f"the body cannot be read: {one_line(str(error))}")


def drainage_spec() -> Json:
    """Returns the body, which is the spec of a Drainage."""
    spec = read(dict[str, Any])
    _check(spec, FIELDS)
    if "nodeName" not in spec:
        abort(400, "nodeName is missing; name the node to drain")
    return spec


def maintenance_spec() -> tuple[Json, str | None]:
    """Returns the spec of a Maintenance from the body, and the `name` that may stand beside it."""
    spec = read(dict[str, Any])
    own, drain = {k: v for k, v in spec.items() if k != "drain"}, spec.get("drain", {})
    _check(own, {"name": NAME} | ROLL_FIELDS[RollKind.MAINTENANCE])
    if not isinstance(drain, dict):
        abort(400, "drain must be an object with fields of a Drainage's spec")
    _check(drain, DRAIN_FIELDS, "drain.")
    if not spec.keys() & {"nodeNames", "nodeSelector"}:
        abort(400, "nodeNames and nodeSelector are both missing; choose the nodes with one")
    return spec, spec.pop("name", None)


def change(kind: RollKind) -> Change:
    """Returns the body, which changes a roll. A value of null removes its field."""
    body = read(Change)
    _check(body.values, ROLL_FIELDS[kind] | DRAIN_FIELDS, "values.", _is_value_or_null)
    return body


def typed_form(fields: Mapping[str, Field]) -> Json:
    """Returns the body, which is what has been typed into a form with these fields."""
    typed = read(dict[str, Any])
    _check(typed, fields, has_type=_is_input)
    return typed


def _check(
    values: Json,
    fields: Mapping[str, Field],
    prefix: str = "",
    has_type: Callable[[Field, object], bool] = shape.has_type,
) -> None:
    for name, value in values.items():
        if name not in fields:
            abort(400, f"{prefix}{one_line(name, 100)} is no field; check the spelling")
        if not has_type(fields[name], value):
            hint = shape.hint(fields[name])
            abort(400, f"{prefix}{name} has the wrong type{hint and f'; {hint}'}")


def _is_value_or_null(field: Field, value: object) -> bool:
    return value is None or shape.has_type(field, value)


def _is_input(field: Field, value: object) -> bool:
    """Whether an input of the page could send the value: as text, or as the spec has it."""
    if isinstance(value, str):
        return not value or field.kind not in _NOT_TYPED_AS_TEXT
    if field.kind is Kind.WINDOW and isinstance(value, dict) and "except" in value:
        value = {**value, "except": [value["except"]]}  # the dates are typed on one line
    return shape.has_type(field, value)
