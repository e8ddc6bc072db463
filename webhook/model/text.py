"""Turning values into the pieces of a message."""

from collections.abc import Iterable, Sequence

# Invisible, but part of the spelling of Persian and Indic words, of emoji and of some flags.
_JOINERS = frozenset(map(chr, (0x200C, 0x200D, *range(0xE0020, 0xE0080))))


def some(items: Iterable[str]) -> str:
    """Three names and then a count, sorted so that the same items give the same text."""
    ordered = sorted(set(items))
    more = f" and {len(ordered) - 3} more" if len(ordered) > 3 else ""
    return ", ".join(ordered[:3]) + more


def either(choices: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def one_line(text: str, limit: int = 400) -> str:
    """Someone else's words, made safe for a terminal, a header or a log, and cut to size."""
    line = " ".join("".join(c if c.isprintable() or c in _JOINERS else " " for c in text).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."
