"""The flags that make up a Drainage's spec: one for each of its fields."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from webhook.model.duration import parse_duration
from webhook.model.fields import Field, Kind
from webhook.model.meta import Json
from webhook.model.spec import FIELDS, OUTAGE_FIELDS
from webhook.plugin.flags import Decorator, together


def given_spec() -> Json:
    """The fields that the command line sets, as in the API."""
    spec: Json = click.get_current_context().meta.get("spec", {})
    return spec


def _option(field: Field) -> Decorator:
    def keep(ctx: click.Context, param: click.Parameter, value: Any) -> None:
        if field.kind in (Kind.CHOICES, Kind.NAMES):
            value = list(dict.fromkeys(item for items in value for item in items))
        if value or type(value) is int:  # 0 is a value; False, "" and [] are the defaults
            ctx.meta.setdefault("spec", {})[field.name] = value

    settings = _settings(field)
    return click.option(field.flag, expose_value=False, callback=keep, help=field.help, **settings)


def _settings(field: Field) -> dict[str, Any]:
    choice = click.Choice(field.values, case_sensitive=False)
    match field.kind:
        case Kind.BOOLEAN:
            return {"is_flag": True}
        case Kind.SECONDS:
            parse = _grace_period if field.name == "gracePeriodSeconds" else parse_duration
            return {"type": parse, "metavar": "DURATION"}
        case Kind.TEXT:
            return {}
        case Kind.CHOICE:
            return {"type": choice}
        case Kind.CHOICES:
            return _list_of(choice, field.values)
        case _:
            return _list_of(str, ["NAME", "..."])


def _list_of(convert: Callable[[str], Any], example: Sequence[str]) -> dict[str, Any]:
    def items(text: str) -> list[Any]:
        return [convert(item.strip()) for item in text.split(",") if item.strip()]

    return {"type": items, "multiple": True, "metavar": ",".join(example)}


def _grace_period(text: str) -> int | None:
    """-1 is kubectl's way to ask for each pod's own."""
    if text == "-1":
        return None
    if seconds := parse_duration(text):
        return seconds
    raise ValueError("0 would drop a pod before it has stopped; give 1, or -1 for the pod's own")


def options(*without: str) -> Decorator:
    """For each field that has a flag, but those named."""
    return together(
        *(
            _option(f)
            for f in FIELDS.values()
            if f.flag and f.name not in (*without, *OUTAGE_FIELDS)
        )
    )
