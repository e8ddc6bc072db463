"""Shows drains as they run: one live view on a terminal, and a short log anywhere else."""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from webhook.model.status import Counts
from webhook.plugin.show.notes import Note, Urgency
from webhook.plugin.show.rows import ENDED_STATES, Row
from webhook.plugin.show.screen import err, text
from webhook.plugin.show.wording import progress

# A shorter wait is part of any healthy drain, such as that for a replacement pod to start.
QUIET_SECONDS = 10
# A frame that is taller than the terminal cannot be redrawn. So each node gets the first of these
# numbers of detail lines with which the frame fits.
LIVE_DETAILS = (6, 3, 1, 0)
BAR_WIDTH = 20


class Display:
    """Prints a log of the nodes' progress, for a file or a pipeline.

    A node gets a line when its state changes. A wait gets one line, once it has lasted
    `QUIET_SECONDS` or is stuck. With `verbose`, every change gets a line at once.
    """

    def __init__(
        self, console: Console, verbose: bool = False, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._console, self._verbose, self._clock = console, verbose, clock
        # Each of these is by the row's key. The key "" is for notes that belong to no row.
        self._state: dict[str, str] = {}
        self._first_seen: dict[str, dict[Hashable, float]] = {}
        self._printed: dict[str, set[Hashable]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def show(self, rows: Mapping[str, Row], summary: str = "", notes: Sequence[Note] = ()) -> None:
        """Shows the rows that may still change, and the notes that belong to none of them."""
        for key, row in rows.items():
            self._log_row(key, row, is_final=False)
        self._log_notes("", "", notes)
        # A roll's own wait, such as that for its window, is news again when it comes back.
        self._printed[""] &= self._first_seen[""].keys()

    def finish(self, key: str, row: Row) -> None:
        """Shows a row for the last time."""
        self._log_row(key, row, is_final=True)
        del self._state[key], self._first_seen[key], self._printed[key]

    def say(self, line: Text) -> None:
        self._console.print(line)

    def alert(self, line: Text) -> None:
        """Prints a line that is meant for stderr."""
        err.print(line)

    def _log_row(self, key: str, row: Row, is_final: bool) -> None:
        printed, notes = self._printed.setdefault(key, set()), row.notes
        state = f"{row.state}: {row.message}" if row.message else row.state
        state = "; ".join([state, *row.task_messages])
        if self._verbose:
            if state != self._state.get(key):
                self.say(text(f"{row.node}: {state}"))
            self._state[key] = state
        else:
            if row.state != self._state.get(key) and (row.state != "New" or is_final):
                has_ended = is_final or row.state in ENDED_STATES  # a roll notes that a bit later
                cue = next((each for each in notes if each.urgency is Urgency.WITH_STATE), None)
                if cue and not is_final and not cue.keys <= printed:
                    printed |= cue.keys
                    self.say(text(f"{row.node}: {row.state}. {cue.message}"))
                else:
                    brief = f"{row.state}, {row.work}" if row.work else row.state
                    self.say(text(f"{row.node}: {state if has_ended else brief}"))
            self._state[key] = row.state
            if row.message and not (notes or is_final):
                # Only the message says what a drain waits for if no pod holds it up.
                stage = row.state, bool(row.status.pods and row.status.pods.remaining)
                notes = [Note(row.message, frozenset([stage]))]
        self._log_notes(key, f"{row.node}: ", notes)

    def _log_notes(self, key: str, prefix: str, notes: Sequence[Note]) -> None:
        now, printed = self._clock(), self._printed.setdefault(key, set())
        if self._verbose:
            notes = [Note(each.message, frozenset([each.message]), Urgency.NOW) for each in notes]
        before = self._first_seen.get(key, {})
        seen = self._first_seen[key] = {k: before.get(k, now) for n in notes for k in n.keys}
        for note in notes:
            delay = 0 if note.urgency is Urgency.NOW else QUIET_SECONDS
            is_due = any(now >= seen[each] + delay for each in note.keys - printed)
            if is_due and note.urgency is not Urgency.ROUTINE:
                printed |= note.keys
                self.say(text(prefix + note.message, "yellow"))


class LiveDisplay(Display):
    """Keeps one view up to date on a terminal. Only a row that has ended stays on the screen.

    While the view is open, all output must go through it, or the next frame would overwrite that.
    """

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._live = Live(
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,  # it may be JSON on its way to a file
            redirect_stderr=err.is_terminal,  # a credential plugin's prompt
        )
        self._drawn: object = None

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.update(Group())  # stopping draws the last frame once more, however tall
        self._live.stop()

    def show(self, rows: Mapping[str, Row], summary: str = "", notes: Sequence[Note] = ()) -> None:
        state = (dict(rows), summary, list(notes), self._console.size)
        if state != self._drawn:
            self._live.update(self._frame(list(rows.values()), summary, notes), refresh=True)
            self._drawn = state

    def finish(self, key: str, row: Row) -> None:
        self._console.print(_draw(row, None))

    def alert(self, line: Text) -> None:
        (self._console if err.is_terminal else err).print(line)

    def _frame(self, rows: Sequence[Row], summary: str, notes: Sequence[Note]) -> RenderableType:
        heading = [text(summary, "bold")] if summary else []
        footer = [text(each.message, "yellow") for each in notes]
        for details in LIVE_DETAILS:
            frame = Group(*heading, *(_draw(row, details) for row in rows), *footer)
            if len(self._console.render_lines(frame)) < self._console.height:
                break
        return frame


def open_display(console: Console, verbose: bool) -> Display:
    """Returns the live view on a terminal, unless `verbose` asks for a log of every change."""
    is_live = console.is_interactive and not verbose
    return LiveDisplay(console) if is_live else Display(console, verbose)


def _draw(row: Row, most_details: int | None) -> RenderableType:
    pods = row.status.pods or Counts(remaining=1)
    bar = ProgressBar(pods.removed + pods.remaining, pods.removed, BAR_WIDTH, complete_style="cyan")
    head = Table.grid(padding=(0, 2))
    for is_short in (False, False, True, True):  # on a narrow screen, the name and the bar yield
        head.add_column(overflow="fold", no_wrap=is_short)
    head.add_row(text(row.node, "bold"), bar, text(progress(row.status)), text(row.state))
    # A running drain's message only sums up the causes that the notes give in full.
    is_repeated = row.status.held and not row.status.phase.ended
    details = [text(row.message)] if row.message and not is_repeated else []
    details += [text(each.message, "yellow") for each in row.notes]
    details += map(text, row.task_messages)
    shown = details[:most_details]
    if not shown:
        return head
    if len(shown) < len(details):
        shown.append(text(f"and {len(details) - len(shown)} more", "dim"))
    return Group(head, Padding(Group(*shown), (0, 0, 0, 2), expand=False))
