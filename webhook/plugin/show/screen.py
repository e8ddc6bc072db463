"""Printing. A string becomes `Text` only through `text`, so no escape or markup gets through."""

import json
import sys
from collections.abc import Iterable, Sequence

import click
import yaml
from rich.console import Console
from rich.table import Table
from rich.text import Text

from webhook.model.text import one_line
from webhook.plugin.errors import Problem

# Only a bound: a command that names many Drainages must not be cut.
LONGEST_LINE = 100_000

# Off a terminal nothing is wrapped, so that each line can be searched.
out = Console(width=None if sys.stdout.isatty() else LONGEST_LINE, highlight=False)
err = Console(stderr=True, width=None if sys.stderr.isatty() else LONGEST_LINE, highlight=False)

COLOURS = {
    **dict.fromkeys(("Clear", "Succeeded", "Done"), "green"),
    **dict.fromkeys(("Blocked", "Pending", "Cancelled", "Delete", "Paused", "Skipped"), "yellow"),
    **dict.fromkeys(("Abandoned", "Abandon", "Failed"), "red"),
    "Running": "cyan",
    "Ignore": "dim",
}


def console_for(output: str | None) -> Console:
    """Where words go, when `-o` may have stdout."""
    return err if output else out


def text(words: str, style: str = "", indent: int = 0) -> Text:
    return Text(" " * indent + one_line(words, LONGEST_LINE), style or COLOURS.get(words, ""))


def warning(words: str) -> Text:
    return text(f"Warning: {words}", "yellow")


def failure(words: str) -> Text:
    return text(f"error: {words}")


def suggest(purpose: str, command: str) -> None:
    """To be pasted, so the user's own words in it are left exactly as they were typed."""
    click.echo(f"{purpose}: {command}", err=True)


def is_attended() -> bool:
    return sys.stdin.isatty()


def confirm(question: str, deed: str) -> bool:
    if not is_attended():
        raise Problem(f"there is no terminal to ask on; add --yes to {deed}")
    return click.confirm(question, err=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    grid = Table(box=None, pad_edge=False)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    return grid


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As kubectl does: unlike in a `table`, no cell is folded, so a name can be copied whole."""
    lines = [[text(each, "bold") for each in headings], *([*map(text, row)] for row in rows)]
    widths = [max(cell.cell_len for cell in column) for column in zip(*lines, strict=True)]
    for cells in lines:
        for cell, width in zip(cells, widths, strict=True):
            cell.pad_right(width - cell.cell_len)
        line = Text("  ").join(cells)
        line.rstrip()
        out.print(line, soft_wrap=True)


def dump(items: object, output: str) -> None:
    # Both escape control characters.
    as_yaml = output == "yaml"
    document = (
        yaml.safe_dump(items, explicit_start=True) if as_yaml else json.dumps(items, indent=2)
    )
    print(document.rstrip("\n"), flush=True)
