"""Values that are stored as they are declared."""

from typing import Any, Self

import msgspec

from webhook.model.meta import Json, format_time, parse_time


class Time(int):
    """Whole seconds, stored as in RFC 3339."""

    def __str__(self) -> str:
        return format_time(self)


class Stored(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    @classmethod
    def parse(cls, obj: object) -> Self:
        """Raises ValueError."""
        return msgspec.convert(obj, cls, dec_hook=lambda _, text: Time(parse_time(text)))

    def to_json(self) -> Json:
        obj: Json = msgspec.json.decode(msgspec.json.encode(self, enc_hook=str))
        return obj

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)
