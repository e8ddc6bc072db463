"""Describes and reads the form for a roll: its name, its own fields and its drains'. Pure."""

from collections.abc import Container, Iterator
from dataclasses import replace

from webhook.console import form
from webhook.console.form import BadField
from webhook.model.fields import Field, Kind
from webhook.model.meta import Json
from webhook.model.roll_spec import (
    FIXED,
    MAX_NODES,
    ROLL_DEFAULTS,
    ROLL_FIELDS,
    RollKind,
    drain_defaults,
)
from webhook.model.selector import is_subdomain
from webhook.model.spec import DEFAULTS, DRAIN_FIELDS
from webhook.model.window import Window
from webhook.policy.rolls.window import is_open, next_opening

NAME = Field("name", Kind.TEXT, "", "Name", "Such as kernel-6-12. By default, made up.", most=253)
# Help for the fields whose input in the page differs from the plugin's flag.
_HELP = {
    "nodeNames": "Press a node, or a zone for all of its nodes that the search finds.",
    "window": "No eviction, command or reboot begins outside it. It may cross midnight.",
}
# The webhook fills these in where they are absent, so a Drainage's default has to be sent.
WRITTEN = drain_defaults(has_surge=False)
# A default that depends on the cluster is left to the webhook.
_SAFE = {k: v if v == drain_defaults(has_surge=True)[k] else None for k, v in WRITTEN.items()}
_DEFAULTS = DEFAULTS | ROLL_DEFAULTS
# The page changes neither which nodes a roll has nor what it does to them.
_NOT_CHANGED = ("name", "when", *FIXED)


def fields_of(kind: RollKind) -> dict[str, Field]:
    """Returns the form's fields by name."""
    return {"name": NAME} | ROLL_FIELDS[kind] | DRAIN_FIELDS


def describe(kind: RollKind) -> list[Json]:
    """Returns the form's fields. Those that are `fixed` are left out of the form for a change."""
    with_help = {k: replace(v, help=_HELP.get(k, v.help)) for k, v in fields_of(kind).items()}
    fields = form.describe(with_help, _DEFAULTS | _SAFE)
    return [{**each, "fixed": each["name"] in _NOT_CHANGED} for each in fields]


def without_defaults(values: Json) -> Json:
    """Leaves out the values that mean the same when they are absent."""
    return {
        name: value
        for name, value in values.items()
        if name in WRITTEN or value != form.shown(_DEFAULTS.get(name))
    }


def read(
    typed: Json, taken: Container[str], now: float, kind: RollKind = RollKind.MAINTENANCE
) -> Json:
    """Returns a roll's spec and its `name` as the options, or else the mistakes by field.

    `opens` is when its window next opens, if that is closed.
    """
    drain, drain_mistakes = form.read_fields(DRAIN_FIELDS, typed)
    spec, mistakes = form.read_fields({"name": NAME} | ROLL_FIELDS[kind], typed)
    mistakes = dict(_mistakes(typed, spec, taken)) | mistakes | drain_mistakes
    window = Window.parse(spec["window"]) if "window" in spec else None
    opens = next_opening(window, now) if window and not is_open(window, now) else None
    options = None if mistakes else {**without_defaults(spec), "drain": without_defaults(drain)}
    return {**form.answer(options, mistakes), "opens": opens}


def _mistakes(typed: Json, spec: Json, taken: Container[str]) -> Iterator[tuple[str, BadField]]:
    nodes, has_selector = spec.get("nodeNames", []), str(typed.get("nodeSelector", "")).strip()
    if nodes and has_selector:
        yield "nodeSelector", BadField("nodesTwice")
    elif "nodeNames" in typed and not (nodes or has_selector):  # a change has no such field
        yield "nodeNames", BadField("noNodes")
    elif len(nodes) > MAX_NODES:
        yield "nodeNames", BadField("TooManyNodes")
    if "name" in spec and not is_subdomain(spec["name"]):
        yield "name", BadField("name")
    elif spec.get("name", "") in taken:
        yield "name", BadField("nameTaken")
