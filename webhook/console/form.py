"""The page's form for a spec: its fields, and reading what was typed into them. Pure."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from webhook.model.duration import DurationTooLong, parse_duration
from webhook.model.fields import MAX_NAMES, Field, Kind
from webhook.model.meta import Json
from webhook.model.selector import SelectorError, parse_selector
from webhook.model.spec import DEFAULTS, FIELDS, Spec
from webhook.policy.admission.shape import fits

OPTIONS = {name: field for name, field in FIELDS.items() if name != "nodeName"}


class Mistake(Exception):
    """What is wrong with one field, as a key that the page has words for, and their argument."""

    def __init__(self, key: str, detail: object = None) -> None:
        self.key, self.detail = key, detail


def describe(fields: Mapping[str, Field] = OPTIONS, defaults: Json = DEFAULTS) -> list[Json]:
    return [
        {
            "name": name,
            "kind": field.kind,
            "label": field.label,
            "help": field.help,
            "choices": field.values,
            "most": field.most,
            "default": defaults.get(name),
        }
        for name, field in fields.items()
    ]


def read(typed: Json) -> Json:
    """The options that differ from their defaults, or else the mistakes by field."""
    values, mistakes = read_fields(OPTIONS, typed)
    return answer(None if mistakes else Spec.parse(values).options(), mistakes)


def answer(options: Json | None, mistakes: Mapping[str, Mistake]) -> Json:
    worded = {name: {"key": each.key, "detail": each.detail} for name, each in mistakes.items()}
    return {"options": options, "mistakes": worded}


def read_fields(fields: Mapping[str, Field], typed: Json) -> tuple[Json, dict[str, Mistake]]:
    """The values of those that are not empty, and the mistakes."""
    values, mistakes = {}, {}
    for name, field in fields.items():
        given = typed.get(name, "")
        given = given.strip() if isinstance(given, str) else given
        if given in ("", []):
            continue
        try:
            values[name] = _value(field, given)
        except Mistake as mistake:
            mistakes[name] = mistake
    return values, mistakes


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
    except DurationTooLong:
        raise Mistake("durationTooLong") from None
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
    if field.name in ("podSelector", "nodeSelector"):
        try:
            parse_selector(text)
        except SelectorError:
            raise Mistake("selector") from None
