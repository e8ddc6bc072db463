"""Printing. A string becomes `Text` only through `text`, so no escape or markup gets through."""

import json
import sys
from collections.abc import Iterable, Sequence

import yaml
from rich.console import Console
from rich.table import Table
from rich.text import Text

from webhook.model.text import one_line
from webhook.plugin.wording import with_flags

# Off a terminal nothing is wrapped, so that each line can be searched.
out = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
err = Console(stderr=True, width=None if sys.stderr.isatty() else 10_000, highlight=False)

COLOURS = {
    **dict.fromkeys(("Clear", "Succeeded"), "green"),
    **dict.fromkeys(("Blocked", "Pending", "Cancelled", "Delete"), "yellow"),
    **dict.fromkeys(("Abandoned", "Abandon", "Failed", "Stopped"), "red"),
    "Running": "cyan",
    "Ignore": "dim",
}


def text(words: str, style: str = "", indent: int = 0) -> Text:
    return Text(" " * indent + one_line(words, 2000), style or COLOURS.get(words, ""))


def warn(words: str) -> None:
    err.print(text(f"Warning: {with_flags(words)}", "yellow"))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    grid = Table(box=None, pad_edge=False)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    return grid


def dump(items: object, output: str) -> None:
    # Both escape control characters.
    as_yaml = output == "yaml"
    document = (
        yaml.safe_dump(items, explicit_start=True) if as_yaml else json.dumps(items, indent=2)
    )
    print(document.rstrip("\n"), flush=True)
