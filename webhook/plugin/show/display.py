"""Showing drains as they go: bars on a terminal, and a line for each change elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from webhook.model.status import Counts
from webhook.plugin.show.screen import err, text
from webhook.plugin.show.wording import Row, progress

# A frame that is taller than the terminal cannot be redrawn. So it has the first of these that
# fits: how many lines of detail a node gets, its message included.
LIVE_DETAILS = (6, 3, 1, 0)
BAR_WIDTH = 20


class Display:
    """While it is open, all output must go through it, or the next frame would overwrite that."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._live = Live(
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,  # it may be JSON on its way to a file
            redirect_stderr=err.is_terminal,  # a credential plugin's prompt
        )
        self._drawn: object = None
        self._said: dict[str, list[str]] = {}

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.update(Group())  # stopping draws the last frame once more, however tall
        self._live.stop()

    def show(self, rows: Mapping[str, Row], summary: str = "") -> None:
        """The rows that may still change, by a key that lasts."""
        if not self._console.is_interactive:
            for key, row in rows.items():
                self._say_changes(key, row)
            return
        state = (dict(rows), summary, self._console.size)
        if state != self._drawn:
            self._live.update(self._frame(list(rows.values()), summary), refresh=True)
            self._drawn = state

    def finish(self, key: str, row: Row) -> None:
        if self._console.is_interactive:
            self._console.print(_draw(row, None))
        else:
            self._say_changes(key, row)
            del self._said[key]

    def say(self, line: Text) -> None:
        self._console.print(line)

    def alert(self, line: Text) -> None:
        """For stderr, which on a terminal shares the screen with the bars."""
        shares_screen = self._console.is_interactive and err.is_terminal
        (self._console if shares_screen else err).print(line)

    def _frame(self, rows: Sequence[Row], summary: str) -> RenderableType:
        heading = [text(summary, "bold")] if summary else []
        for details in LIVE_DETAILS:
            frame = Group(*heading, *(_draw(row, details) for row in rows))
            if len(self._console.render_lines(frame)) < self._console.height:
                break
        return frame

    def _say_changes(self, key: str, row: Row) -> None:
        lines = [f"{row.state}: {row.message}" if row.message else row.state, *row.notes]
        for line in lines:
            if line not in self._said.get(key, ()):
                self.say(text(f"{row.node}: {line}"))
        self._said[key] = lines


def _draw(row: Row, most_details: int | None) -> RenderableType:
    pods = row.status.pods or Counts(remaining=1)
    bar = ProgressBar(pods.removed + pods.remaining, pods.removed, BAR_WIDTH, complete_style="cyan")
    head = Table.grid(padding=(0, 2))
    head.add_row(text(row.node, "bold"), bar, text(progress(row.status)), text(row.state))
    details = [text(row.message)] if row.message else []
    details += [text(each, "yellow") for each in row.notes]
    shown = details[:most_details]
    if not shown:
        return head
    if len(shown) < len(details):
        shown.append(text(f"and {len(details) - len(shown)} more", "dim"))
    return Group(head, Padding(Group(*shown), (0, 0, 0, 2), expand=False))
