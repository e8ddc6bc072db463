"""Durations as people type them."""

import math
import re
from decimal import Decimal

from webhook.model.spec import INT32_MAX

# Go's units, as kubectl takes them, with days and weeks. A month or a year has no one length.
_SECONDS: dict[str, Decimal | int] = {
    "ns": Decimal("1e-9"),
    "us": Decimal("1e-6"),
    "µs": Decimal("1e-6"),
    "ms": Decimal("1e-3"),
    "s": 1,
    "m": 60,
    "h": 3600,
    "d": 86400,
    "w": 604800,
}
_PART = r"([0-9]{1,12}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})([nuµm]s|[smhdw])"


def parse_duration(text: str) -> int:
    """In seconds, rounded up: 500ms must not turn into 0, which often means never."""
    typed = text.strip()
    with_unit = f"{typed}s" if typed.isdecimal() else typed
    if re.fullmatch(f"(?:{_PART})+", with_unit):
        parts = re.findall(_PART, with_unit)
        seconds = math.ceil(sum(Decimal(number) * _SECONDS[unit] for number, unit in parts))
        if seconds <= INT32_MAX:
            return seconds
    raise ValueError(f"{text!r} is not a duration; write it as 90, 5m or 1h30m")
