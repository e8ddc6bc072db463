"""Showing drains as they go: bars on a terminal, and a line for each change elsewhere."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table

from webhook.model.status import Counts, Status
from webhook.plugin.screen import text
from webhook.plugin.wording import with_flags

# A live display that is taller than the terminal cannot be redrawn.
LIVE_NOTES = 5


class Row(NamedTuple):
    node: str
    status: Status
    remark: str = ""  # the plugin's own, in place of the status's message
    stopped: bool = False  # the plugin gave up on the node, whatever its drain's phase

    @property
    def phase(self) -> str:
        return "Stopped" if self.stopped else self.status.phase.value or "New"

    @property
    def message(self) -> str:
        return with_flags(self.remark or self.status.message)


def progress(status: Status) -> str:
    return status.pods.progress if status.pods else "-"


def notes(status: Status) -> list[str]:
    lines = [
        *(f"{n.key} {'is stuck' if n.stuck else 'waits'}: {n.message}" for n in status.blockers),
        *(f"{n.key} was left behind ({n.reason}): {n.message}" for n in status.left_behind),
    ]
    return [with_flags(line) for line in lines]


class Display:
    def __init__(self, console: Console) -> None:
        self.console = console
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._said: dict[str, list[str]] = {}

    def __enter__(self) -> Self:
        if self.console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, rows: Mapping[str, Row]) -> None:
        """The rows that may still change, by a key that lasts."""
        if self.console.is_interactive:
            self._live.update(
                Group(*(_draw(row, LIVE_NOTES) for row in rows.values())), refresh=True
            )
        else:
            for key, row in rows.items():
                self._say(key, row)

    def finish(self, key: str, row: Row) -> None:
        if self.console.is_interactive:
            self.console.print(_draw(row, None))
        else:
            self._say(key, row)

    def _say(self, key: str, row: Row) -> None:
        lines = [f"{row.phase}: {row.message}"] * bool(row.message) + notes(row.status)
        for line in lines:
            if line not in self._said.get(key, ()):
                self.console.print(text(f"{row.node}: {line}"))
        self._said[key] = lines


def _draw(row: Row, most: int | None) -> RenderableType:
    pods = row.status.pods or Counts(remaining=1)
    bar = ProgressBar(pods.removed + pods.remaining, pods.removed, 20, complete_style="cyan")
    head = Table.grid(padding=(0, 2))
    head.add_row(text(row.node, "bold"), bar, text(progress(row.status)), text(row.phase))
    every = notes(row.status)
    lines = [text(row.message), *(text(each, "yellow") for each in every[:most])]
    if most and len(every) > most:
        lines.append(text(f"and {len(every) - most} more", "dim"))
    return Group(head, Padding(Group(*lines), (0, 0, 0, 2), expand=False))
