"""Follows Drainages and rolls: keeps them current, shows them, and runs `--exec` when due."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER, Json, Raw
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.plugin import flags
from webhook.plugin.cluster import lookups, sidecar
from webhook.plugin.cluster.lookups import Subject
from webhook.plugin.cluster.task_logs import TaskLogs
from webhook.plugin.errors import NO_SIDECAR, Problem, explain
from webhook.plugin.show import advice, wording
from webhook.plugin.show.display import open_display
from webhook.plugin.show.notes import Note, roll_notes
from webhook.plugin.show.rows import ENDED_STATES, Row, drainage_row, node_row
from webhook.plugin.show.screen import console_for, err, is_attended, suggest, text
from webhook.plugin.spec_flags import ExecCommand
from webhook.plugin.work.runner import Runner

FRAME_SECONDS = 0.1
# Without a terminal, the plugin gives up when no sidecar has run for this long. It is longer than
# the sidecar's own node takes to reboot.
ABSENCE_SECONDS = 900


class Watched:
    """One Drainage, or one roll with its Drainages, kept current by watches."""

    def __init__(self, client: Client, body: Json) -> None:
        self._client, self.body, self.is_deleted = client, body, False
        self._reread: dict[str, Drainage | None] = {}  # by name
        self.subject: Subject = (Drainage if body["kind"] == "Drainage" else Roll).parse(body)
        params = {"fieldSelector": f"metadata.name={self.subject.name}"}
        self._own = Informer(client, lookups.collection_of(self.subject), Raw.parse, params).start()
        self._children: Informer[Drainage] | None = None
        if isinstance(self.subject, Roll):
            made_by = lookups.made_by(self.subject)
            self._children = Informer(client, paths.DRAINAGES, Drainage.parse_for_cache, made_by)
            self._children.start()

    @property
    def drainages(self) -> list[Drainage]:
        if isinstance(self.subject, Drainage):
            return [self.subject]
        cached = self._children.values() if self._children else []
        return [max(e, self._reread.get(e.name) or e, key=lambda d: d.version) for e in cached]

    @property
    def is_synced(self) -> bool:
        return all(each.synced.is_set() for each in self._informers)

    @property
    def error(self) -> ApiError | None:
        return next((each.error for each in self._informers if each.error), None)

    def refresh(self) -> None:
        """Updates `subject`, `body` and `is_deleted` from the watch."""
        if self._own.synced.is_set():
            seen = self._own.get(self.subject.name)
            if seen is None or seen.uid != self.subject.uid:
                self.is_deleted = True
            elif seen.version > self.subject.version:
                self.body, self.subject = seen.body, self.subject.parse(seen.body)
        if isinstance(self.subject, Roll):
            self._catch_up(self.subject)

    def _catch_up(self, roll: Roll) -> None:
        """Reads a Drainage once if the roll's watch has told of its end before its own watch has.

        Otherwise the node's last line would lack what its last task said.
        """
        ended = {e.drainage: e.name for e in roll.status.nodes if e.state in ENDED_STATES}
        for each in self.drainages:
            is_behind = each.name in ended and each.outage and each.outage.state.active
            if is_behind and each.spec.tasks.by_step and each.name not in self._reread:
                self._reread[each.name] = None
                with contextlib.suppress(ApiError):  # the watches will report it
                    self._reread[each.name] = lookups.drainage_of(
                        self._client, roll, ended[each.name]
                    )

    def stop(self) -> None:
        for each in self._informers:
            each.stop()

    @property
    def _informers(self) -> list[Informer[Any]]:
        return [self._own, self._children] if self._children else [self._own]


IsOver = Callable[[Watched], bool]


class Follower:
    """The loop that follows objects. While it is open, all output must go through `display`."""

    def __init__(
        self, client: Client, output: str | None, command: ExecCommand | None = None
    ) -> None:
        self.console = console_for(output)
        self.display = open_display(self.console, flags.is_verbose())
        self.active: list[Watched] = []
        self.runner = Runner(client, command, flags.is_verbose()) if command else None
        self._client, self._command, self._task_logs = client, command, TaskLogs(client)
        self._finished: set[tuple[str, State, str]] = set()  # a node, its state and its Drainage
        self._lease_read_at = self._sidecar_seen_at = time.monotonic()

    def __enter__(self) -> Self:
        self.display.__enter__()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self.runner:
            self.runner.stop()
        self.display.__exit__()
        if kind is KeyboardInterrupt and self.active:
            but = ", but no more commands are run" if self._command else ""
            err.print(text(f"Stopped following. What was started goes on{but}."))
        for each in self.active:
            each.stop()
            if kind is KeyboardInterrupt:
                for line in advice.after_leaving(each.subject, self._command):
                    suggest(*line)

    def add(self, body: Json) -> Watched:
        self.active.append(watched := Watched(self._client, body))
        return watched

    def until(self, body: Json, is_over: IsOver, timeout: int = 0) -> Watched:
        """Follows one object until it is over. It stays in `active` if the time runs out."""
        watched, deadline = self.add(body), time.monotonic() + (timeout or NEVER)
        while not self.advance(is_over) and time.monotonic() < deadline:
            pass
        return watched

    def advance(self, is_over: IsOver, summary: str = "") -> list[Watched]:
        """Shows one frame, and returns the objects that are now over or deleted.

        An object is not over while its command runs, so that the command is never cut off.
        """
        time.sleep(FRAME_SECONDS)
        ended = []
        for each in self.active:
            is_synced = each.is_synced  # before the runner looks, or it could miss a command
            each.refresh()
            is_busy = self.runner and self.runner.advance(
                each.subject, each.drainages, each.is_deleted
            )
            if not is_busy and (each.is_deleted or (is_synced and is_over(each))):
                ended.append(each)
        for line in self.runner.reports() if self.runner else ():
            self.display.say(text(line))
        for line in self._task_logs.lines(d for each in self.active for d in each.drainages):
            self.display.say(text(line))
        self._show(ended, summary)
        for each in ended:
            self.active.remove(each)
            each.stop()
        return ended

    def _show(self, ended: list[Watched], summary: str) -> None:
        rows: dict[str, Row] = {}
        final: dict[str, Row] = {}
        notes = list(map(Note.urgent, self._connection_problems()))
        for each in self.active:
            subject = each.subject
            if each.is_deleted and each in ended:
                self.display.say(text(sidecar.deleted_message(subject), "yellow"))
            elif each.is_deleted:
                notes.append(Note.urgent(f"{subject.ref} was deleted; waiting for its command"))
            elif isinstance(subject, Drainage):
                row = drainage_row(subject, bool(self._command))
                (final if each in ended else rows)[subject.uid] = row
            elif each.is_synced:
                for row, is_final in self._node_rows(subject, each.drainages):
                    (final if is_final or each in ended else rows)[row.node] = row
                notes += roll_notes(subject)
                if each not in ended:
                    # The message would repeat what the rows and the notes say.
                    summary = wording.headline(subject, with_message=not (rows or notes))
                    ways = advice.next_steps(subject, self._command) if is_attended() else ()
                    notes += (Note.urgent(": ".join(way)) for way in ways)
        # A node's end comes first, as it is what lets the next node start.
        for key, row in final.items():
            self.display.finish(key, row)
        self.display.show(rows, summary, notes)

    def _node_rows(self, roll: Roll, drainages: list[Drainage]) -> Iterator[tuple[Row, bool]]:
        """Yields the row of each node that has started, and whether it is the node's last."""
        by_name = {each.name: each for each in drainages}
        for entry in roll.status.nodes:
            key, has_ended = (entry.name, entry.state, entry.drainage), not entry.state.active
            if entry.state is not State.WAITING and key not in self._finished:
                drainage = by_name.get(entry.drainage)
                yield node_row(roll, entry, drainage, bool(self._command)), has_ended
                if has_ended:
                    self._finished.add(key)

    def _connection_problems(self) -> Iterator[str]:
        """Yields why what is shown may be out of date."""
        now = time.monotonic()
        if error := next((each.error for each in self.active if each.error), None):
            self._lease_read_at = self._sidecar_seen_at = now
            yield f"cannot follow, and will keep trying: {explain(error)}"
        elif now > self._lease_read_at + 2 * sidecar.HANDOVER_SECONDS:
            self._lease_read_at = now
            with contextlib.suppress(ApiError):  # the watches will report it
                if not sidecar.is_absent(self._client):
                    self._sidecar_seen_at = now
        if (absent := self._lease_read_at - self._sidecar_seen_at) > 3 * sidecar.HANDOVER_SECONDS:
            if absent > ABSENCE_SECONDS and not is_attended():
                raise Problem(NO_SIDECAR)
            yield NO_SIDECAR
