"""The page's form for a Maintenance: its own fields, then those of its drains. Pure."""

import unicodedata
from collections.abc import Iterator
from enum import StrEnum

from webhook.console import form
from webhook.console.form import Mistake
from webhook.console.rows import ZONE
from webhook.model import window
from webhook.model.fields import INT32_MAX, Field, Kind
from webhook.model.maintenance import MAX_NODES, MaintenanceSpec, OnFailure, Then, parse_limit
from webhook.model.meta import Json
from webhook.model.spec import Spec

Day = StrEnum("Day", {day: day[:3] for day in window.DAYS})  # type: ignore[misc]

_SETTINGS = (
    Field(
        "nodeSelector", Kind.TEXT, "", "Or a label selector",
        "Such as pool=web. A node that gets the label after the start is left alone.",
        most=4096,
    ),
    Field(
        "maxUnavailable", Kind.TEXT, "", "Nodes out at once",
        "A number, or a share such as 10%. 1 by default.",
        most=16,
    ),
    Field(
        "topologyKey", Kind.TEXT, "", "One group at a time",
        f"Finishes one value of this label before the next, such as {ZONE}.",
        most=317,
    ),
    Field(
        "then", Kind.CHOICE, "", "A drained node is done",
        "Until then it keeps its place, and the next one waits.",
        choices=Then,
    ),
    Field(
        "onFailure", Kind.CHOICE, "", "If a node fails",
        "A node has failed if it was not fully drained, or its workloads did not recover.",
        choices=OnFailure,
    ),
    Field(
        "recoverSeconds", Kind.SECONDS, "", "Time to recover",
        "How long a node's workloads get to be as available as before. 15m by default.",
        least=0, most=INT32_MAX,
    ),
    Field(
        "soakSeconds", Kind.SECONDS, "", "Wait between nodes",
        "A further wait after they have recovered.",
        least=0, most=INT32_MAX,
    ),
    Field(
        "start", Kind.TEXT, "", "Window opens",
        "Such as 01:00. No drain starts outside the window. By default, there is none.",
        most=16,
    ),
    Field("end", Kind.TEXT, "", "Window closes", "It may cross midnight.", most=16),
    Field(
        "timeZone", Kind.TEXT, "", "Time zone", "Such as Europe/Berlin. UTC by default.", most=64
    ),
    Field(
        "days", Kind.CHOICES, "", "Days of the window", "With none ticked, every day.", choices=Day
    ),
)  # fmt: skip
SETTINGS = {field.name: field for field in _SETTINGS}
_WINDOW = ("start", "end", "timeZone", "days")
# A Maintenance drains whole nodes.
_DRAIN = {name: field for name, field in form.OPTIONS.items() if name != "podSelector"}
_NODES = {
    "name": "nodeNames",
    "kind": "nodes",
    "label": "Nodes",
    "help": "Press a node, or a zone for all of its nodes that the search finds.",
    "choices": [],
}


def describe() -> list[Json]:
    defaults = MaintenanceSpec.parse({})
    own = form.describe(SETTINGS, {"then": defaults.then, "onFailure": defaults.on_failure})
    return [_NODES, *own, *form.describe(_DRAIN)]


def read(typed: Json) -> Json:
    """A Maintenance's spec as the options, or else the mistakes by field."""
    drain, drain_mistakes = form.read_fields(_DRAIN, typed)
    spec, mistakes = form.read_fields(SETTINGS, typed)
    for name in spec.keys() & {"maxUnavailable", "start", "end"}:
        spec[name] = unicodedata.normalize("NFKC", spec[name])  # a Chinese keyboard's wide signs
    if times := {name: spec.pop(name) for name in _WINDOW if name in spec}:
        spec["window"] = times
    if names := typed.get("nodeNames"):
        spec["nodeNames"] = names
    has_selector = "nodeSelector" in spec or "nodeSelector" in mistakes
    mistakes = dict(_mistakes(spec, has_selector)) | mistakes | drain_mistakes
    if mistakes:
        return form.answer(None, mistakes)
    if spec.get("maxUnavailable", "").isdecimal():
        spec["maxUnavailable"] = int(spec["maxUnavailable"])
    return form.answer({**spec, "drain": Spec.parse(drain).options()}, {})


def _mistakes(spec: Json, has_selector: bool) -> Iterator[tuple[str, Mistake]]:
    names = spec.get("nodeNames", [])
    if not isinstance(names, list):
        yield "nodeNames", Mistake("invalid")
    elif names and has_selector:
        yield "nodeSelector", Mistake("nodesTwice")
    elif not (names or has_selector):
        yield "nodeNames", Mistake("noNodes")
    elif len(names) > MAX_NODES:
        yield "nodeNames", Mistake("TooManyNodes")
    try:
        parse_limit(spec.get("maxUnavailable", 1), 0)
    except ValueError:
        yield "maxUnavailable", Mistake("limit")
    for name, _ in window.faults(spec["window"]) if "window" in spec else ():
        yield name, Mistake("timeZone" if name == "timeZone" else "timeOfDay")
