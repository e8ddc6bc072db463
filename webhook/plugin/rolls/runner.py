"""`roll --exec`: a task for each node that is due, a few at a time, and none after a failure."""

import queue
import threading
import time
from collections.abc import Iterator, Set
from typing import NamedTuple

from webhook.kube.client import Client
from webhook.model.maintenance import Maintenance, Then
from webhook.model.maintenance_status import NodeStatus
from webhook.model.text import some
from webhook.plugin.errors import Problem
from webhook.plugin.flags import kubectl_line
from webhook.plugin.rolls import claims
from webhook.plugin.rolls.rulings import Step, due
from webhook.plugin.rolls.task import Context, Task
from webhook.plugin.show.display import Display
from webhook.plugin.show.screen import text
from webhook.plugin.work.node_command import NodeCommand

# Between looks at a node that is held. Each costs three reads, and people are what it waits for.
RETRY_SECONDS = 2


class Held(NamedTuple):
    why: str
    retry_at: float


class Runner:
    def __init__(
        self, client: Client, maintenance: Maintenance, command: NodeCommand, overridden: Set[str]
    ) -> None:
        user = claims.who_am_i(client)
        self._context = Context(client, maintenance, command, user, overridden, threading.Event())
        self._reports: queue.SimpleQueue[str] = queue.SimpleQueue()
        # By the name of the Drainage, since a node that is tried again gets another.
        self._tasks: dict[str, Task] = {}
        self._held: dict[str, Held] = {}
        self._finished: set[str] = set()
        self._last_tried: set[str] = set()  # since the Maintenance ended
        self._failed: list[Task] = []
        self.is_over = False

    @property
    def remarks(self) -> dict[str, str]:
        return {task.entry.name: task.remark for task in self._tasks.values()}

    def advance(self, maintenance: Maintenance, display: Display) -> None:
        self.collect(display)
        has_ended, left = maintenance.status.phase.ended, self._left(maintenance)
        for name, task in self._tasks.items():
            task.is_due = name in left
        to_try = [e for name, e in left.items() if name not in self._last_tried]
        for entry in filter(self._may_start, to_try):
            self._start(entry)
            if has_ended:
                self._last_tried.add(entry.drainage)
        self.is_over = not self._tasks and (bool(self._failed) or (has_ended and not to_try))

    def collect(self, display: Display) -> bool:
        """Shows what the tasks have said. Returns whether any is still running."""
        ended = [task for task in self._tasks.values() if not task.is_alive()]
        while not self._reports.empty():
            display.say(text(self._reports.get()))
        for task in ended:
            del self._tasks[task.entry.drainage]
            if task.error:
                self._failed.append(task)
            else:
                self._take_in(task, display)
        return bool(self._tasks)

    def stop(self) -> None:
        self._context.stopped.set()

    def exit_code(self, maintenance: Maintenance) -> int:
        codes = [1 if isinstance(task.error, Problem) else 2 for task in self._failed]
        return max(codes, default=1 if self._left(maintenance) else 0)

    def last_words(self, maintenance: Maintenance) -> Iterator[str]:
        has_ended = maintenance.status.phase.ended
        if maintenance.cancel:
            return
        if has_ended and (left := self._left(maintenance).values()):
            yield f"No record shows that the command ended well for {some(e.name for e in left)}."
        if not self._failed:
            return
        nodes = [task.entry.name for task in self._failed]
        resume = kubectl_line("drainage", "resume", f"maintenance/{maintenance.name}")
        first = "" if has_ended else f"{resume} && "
        yield f"To run it again: {first}{self.attach_line(*nodes)}"
        yield f"Or {self._by_hand(nodes)}, and go on with the rest: {first}{self.attach_line()}"

    def attach_line(self, *rerun: str) -> str:
        context = self._context
        words = [f"--rerun={node}" for node in rerun]
        words += ["--attach", context.maintenance.name, "--exec", context.command.command]
        return kubectl_line("drainage", "roll", *words)

    def _left(self, maintenance: Maintenance) -> dict[str, NodeStatus]:
        return {e.drainage: e for e in due(maintenance) if e.drainage not in self._finished}

    def _may_start(self, entry: NodeStatus) -> bool:
        held = self._held.get(entry.drainage)
        if self._failed or entry.drainage in self._tasks:
            return False
        has_place = len(self._tasks) < self._context.maintenance.spec.max_unavailable
        return has_place and (held is None or time.monotonic() >= held.retry_at)

    def _start(self, entry: NodeStatus) -> None:
        task = Task(self._context, entry, lambda words: self._reports.put(f"{entry.name}: {words}"))
        self._tasks[entry.drainage] = task
        task.start()

    def _take_in(self, task: Task, display: Display) -> None:
        node, drainage, (step, why) = task.entry.name, task.entry.drainage, task.ruling
        before = self._held.pop(drainage, None)
        if step in (Step.HOLD, Step.CLAIMED):
            self._held[drainage] = Held(why, time.monotonic() + RETRY_SECONDS)
        else:
            self._finished.add(drainage)
        if step is Step.HOLD and not why:  # it only met another write, so that was no try
            self._last_tried.discard(drainage)
        if why and not (before and before.why == why):
            if step is Step.CLAIMED:
                ways = f"{self._by_hand([node])}, or attach with --rerun {node}"
                why = f"{why}; it is not run again unasked. If nobody is at work on it, {ways}"
            display.say(text(f"{node}: {why}", "yellow"))

    def _by_hand(self, nodes: list[str]) -> str:
        match self._context.maintenance.spec.then:
            case Then.AWAIT_RELEASE:
                return f"finish by hand and run `{kubectl_line('drainage', 'uncordon', *nodes)}`"
            case Then.AWAIT_REBOOT | Then.REBOOT:
                return f"reboot {some(nodes)} by hand"
            case Then.STAY_CORDONED:
                return f"retire {some(nodes)} by hand"
