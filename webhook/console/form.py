"""The page's form for a spec: its fields, and reading what was typed into them. Pure."""

import re
import unicodedata
from typing import Any

from webhook.model.duration import parse_duration
from webhook.model.meta import Json
from webhook.model.selector import SelectorError, parse_selector
from webhook.model.spec import DEFAULTS, FIELDS, MAX_NAMES, Field, Kind, Spec
from webhook.policy.admission.shape import fits

OPTIONS = {name: field for name, field in FIELDS.items() if name != "nodeName"}


class Mistake(Exception):
    """What is wrong with one field, as a key that the page has words for, and their argument."""

    def __init__(self, key: str, detail: object = None) -> None:
        self.key, self.detail = key, detail


def describe() -> list[Json]:
    return [
        {
            "name": name,
            "kind": field.kind,
            "label": field.label,
            "help": field.help,
            "choices": field.values,
            "default": DEFAULTS[name],
        }
        for name, field in OPTIONS.items()
    ]


def read(typed: Json) -> Json:
    """The options that differ from their defaults, or else the mistakes by field."""
    values, mistakes = {}, {}
    for name, field in OPTIONS.items():
        given = typed.get(name, "")
        given = given.strip() if isinstance(given, str) else given
        if given == "":
            continue
        try:
            values[name] = _value(field, given)
        except Mistake as mistake:
            mistakes[name] = {"key": mistake.key, "detail": mistake.detail}
    return {"options": None if mistakes else Spec.parse(values).options(), "mistakes": mistakes}


def _value(field: Field, given: Any) -> Any:
    value = given
    if isinstance(given, str):
        match field.kind:
            case Kind.SECONDS:
                value = _seconds(field, given)
            case Kind.NAMES:
                value = _names(field, given)
            case Kind.TEXT:
                _check_text(field, given)
    if not fits(field, value):
        raise Mistake("invalid")
    return value


def _seconds(field: Field, text: str) -> int:
    try:
        seconds = parse_duration(text)
    except ValueError:
        raise Mistake("duration") from None
    if seconds < (field.least or 0):
        raise Mistake("tooShort", field.least)
    return seconds


def _names(field: Field, text: str) -> list[str]:
    found = re.findall(r"[^\s,;、]+", unicodedata.normalize("NFKC", text))
    if len(found) > MAX_NAMES:
        raise Mistake("tooMany", MAX_NAMES)
    if not fits(field, found):
        raise Mistake("nameTooLong", field.most)
    return found


def _check_text(field: Field, text: str) -> None:
    if not fits(field, text):
        raise Mistake("tooLong", {"length": len(text), "most": field.most})
    if field.name == "podSelector":
        try:
            parse_selector(text)
        except SelectorError:
            raise Mistake("selector") from None
