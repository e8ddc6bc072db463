"""The page's forms, as the fields' descriptions give them, and reading what was typed. Pure."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from webhook.model import window
from webhook.model.duration import DurationTooLong, parse_duration
from webhook.model.fields import Field, Kind
from webhook.model.meta import Json
from webhook.model.roll_spec import Share
from webhook.model.selector import SelectorError, parse_selector
from webhook.model.spec import DEFAULTS, FIELDS, Spec
from webhook.policy.admission.shape import fits

OPTIONS = {name: field for name, field in FIELDS.items() if name != "nodeName"}
# Longer than anything that a field takes which is neither a text nor a list.
_SHORT = 100


class BadField(Exception):
    """What is wrong with one field, as a key that the page has words for, and their argument."""

    def __init__(self, key: str, detail: object = None) -> None:
        self.key, self.detail = key, detail


def describe(fields: Mapping[str, Field] = OPTIONS, defaults: Json = DEFAULTS) -> list[Json]:
    """A text of more than `longest` characters is not sent: the request could be too large."""
    return [
        {
            "name": name,
            "kind": field.kind,
            "label": field.label,
            "help": field.help,
            "choices": field.values,
            "longest": _longest(field),
            "default": shown(defaults.get(name)),
        }
        for name, field in fields.items()
    ]


def _longest(field: Field) -> int:
    if field.is_list:
        return ((field.most or _SHORT) + len(", ")) * field.items
    return field.most if field.kind is Kind.TEXT and field.most else _SHORT


def shown(value: Any) -> Any:
    """A spec's value as its input takes it."""
    if isinstance(value, window.Window):
        start, end = (f"{each // 60:02}:{each % 60:02}" for each in (value.start, value.end))
        days = [window.DAYS[each][:3] for each in sorted(value.days)]
        return {"days": days, "start": start, "end": end, "timeZone": value.zone.key}
    if isinstance(value, tuple | list):
        return [shown(each) for each in value]
    return value if isinstance(value, int | None) else str(value)


def read(typed: Json) -> Json:
    """The options that differ from their defaults, or else the mistakes by field."""
    values, mistakes = read_fields(OPTIONS, typed)
    return answer(None if mistakes else Spec.parse(values).options(), mistakes)


def answer(options: Json | None, mistakes: Mapping[str, BadField]) -> Json:
    worded = {name: {"key": each.key, "detail": each.detail} for name, each in mistakes.items()}
    return {"options": options, "mistakes": worded}


def read_fields(fields: Mapping[str, Field], typed: Json) -> tuple[Json, dict[str, BadField]]:
    """The values of those that are not empty, and the mistakes."""
    values, mistakes = {}, {}
    for name, field in fields.items():
        given = typed.get(name, "")
        given = given.strip() if isinstance(given, str) else given
        if given == "":
            continue
        try:
            values[name] = _value(field, given)
        except BadField as mistake:
            mistakes[name] = mistake
    return values, mistakes


def _value(field: Field, given: Any) -> Any:
    value = given
    match field.kind, given:
        case Kind.SECONDS, str():
            value = _seconds(field, given)
        case Kind.NAMES, str():
            return _listed(field, re.findall(r"[^\s,;、]+", _narrow(given)))
        case Kind.NAMES, list():  # as picked
            return _listed(field, list(map(str, given)))
        case Kind.TEXTS, str():
            return _listed(field, [line.strip() for line in given.splitlines() if line.strip()])
        case Kind.TEXT, str() if field.name.endswith("Selector"):
            _check_selector(given)
        case Kind.LIMIT, str():
            return _share(given)
        case Kind.WINDOW, {"start": str(), "end": str(), "timeZone": str(), "days": list()}:
            return _window(given)
    if not fits(field, value):
        raise BadField("invalid")
    return value


def _narrow(text: str) -> str:
    """A Chinese keyboard types wide digits and signs."""
    return unicodedata.normalize("NFKC", text).strip()


def _seconds(field: Field, text: str) -> int:
    try:
        seconds = parse_duration(text)
    except DurationTooLong:
        raise BadField("durationTooLong") from None
    except ValueError:
        raise BadField("duration") from None
    if seconds < (field.least or 0):
        raise BadField("tooShort", field.least)
    return seconds


def _listed(field: Field, items: list[str]) -> list[str]:
    if len(items) > field.items:
        raise BadField("tooMany", field.items)
    if field.most and any(len(each) > field.most for each in items):
        raise BadField("nameTooLong" if field.kind is Kind.NAMES else "lineTooLong", field.most)
    return items


def _check_selector(text: str) -> None:
    try:
        parse_selector(text)
    except SelectorError:
        raise BadField("selector") from None


def _share(text: str) -> int | str:
    try:
        share = Share.parse(_narrow(text))
    except ValueError:
        raise BadField("limit") from None
    return str(share) if share.is_percentage else share.number


def _window(given: Json) -> Json:
    value: Json = {key: _narrow(given[key]) for key in ("start", "end", "timeZone")}
    value["days"] = list(map(str, given["days"]))
    for part, _ in window.faults(value):
        raise BadField("timeZone" if part == "timeZone" else "timeOfDay")
    return {key: each for key, each in value.items() if each}
