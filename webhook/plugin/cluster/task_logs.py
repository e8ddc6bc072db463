"""Relays the logs of the tasks that are followed, to a user who may read them."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER
from webhook.model.task import TaskRun
from webhook.model.text import one_line

POLL_SECONDS = 1.0
# A task may well restart its kubelet. A failed read holds up the display, so the next comes later.
TIMEOUT, RETRY_SECONDS = 3.0, 15.0


@dataclass
class _Log:
    """How far one pod's log has been shown."""

    due_at: float = 0  # monotonic
    containers: list[str] | None = None
    # For each container, the last second that was read, and how many of its lines were shown.
    positions: dict[str, tuple[str, int]] = field(default_factory=dict)


class TaskLogs:
    """Reads each task's log about once a second, and once more when the task has ended."""

    def __init__(self, client: Client) -> None:
        self._client, self._began = client, int(client.clock.now())
        self._logs: dict[str, _Log] = {}  # by the pod's name
        self._ended: set[str] = set()

    def lines(self, drainages: Iterable[Drainage]) -> Iterator[str]:
        """Yields what is new. A task that had ended before the following began is left out."""
        for drainage in drainages:
            for run in drainage.outage.tasks if drainage.outage else ():
                if run.pod not in self._ended and (run.ended_at or NEVER) >= self._began:
                    yield from (f"{drainage.spec.node_name}: {each}" for each in self._of(run))

    def _of(self, run: TaskRun) -> Iterator[str]:
        log, now = self._logs.setdefault(run.pod, _Log()), time.monotonic()
        is_due = now >= log.due_at or (not run.is_open and log.due_at < NEVER)
        if run.started_at and is_due:
            try:
                yield from (f"| {one_line(each, 2000)}" for each in self._read(run, log))
                log.due_at = now + POLL_SECONDS
            except ApiError as error:
                log.due_at = NEVER if error.code == 403 else now + RETRY_SECONDS
                if log.positions and not run.is_open:
                    yield (
                        f"the end of the log of the task {run.name} could not be read; "
                        f"see the pod {run.pod} in {names.TASKS_NAMESPACE}"
                    )
        if not run.is_open:
            self._ended.add(run.pod)
            del self._logs[run.pod]

    def _read(self, run: TaskRun, log: _Log) -> Iterator[str]:
        """Yields all the lines that are new.

        The read has no limit, because the API cannot go on from the middle of a second. The kubelet
        bounds it, as it rotates a log at 10 MiB by default and serves only the newest file.
        """
        path = paths.named(paths.TASK_PODS, run.pod)
        if log.containers is None:
            log.containers = self._containers(path)
        for container in log.containers:
            second, shown = log.positions.get(container, ("", 0))
            params = {"timestamps": "true", "container": container}
            params |= {"sinceTime": second} if second else {}
            reply = self._client.send("GET", f"{path}/log", params=params, timeout=TIMEOUT)
            if reply.status == 400 and container:  # it has yet to start
                continue
            if reply.status != 200:
                raise ApiError(reply.status, "the log cannot be read")
            lines = reply.data.decode(errors="replace").split("\n")
            # A line with no end is shown once it has one, or the task has ended.
            lines = lines[:-1] if run.is_open or not lines[-1] else lines
            # After a rotation, the lines that were shown are no longer there.
            repeated = sum(_second_of(each) == second for each in lines[:shown])
            yield from (each.partition(" ")[2] for each in lines[repeated:])
            if lines:
                last = _second_of(lines[-1])
                log.positions[container] = last, sum(_second_of(each) == last for each in lines)

    def _containers(self, path: str) -> list[str]:
        """Returns the names of the pod's containers. The log of a lone one needs no name."""
        try:
            spec = self._client.get(path, timeout=TIMEOUT)["spec"]
        except ApiError as error:
            if error.code != 403:
                raise
            return [""]
        return [each["name"] for each in (*spec.get("initContainers", ()), *spec["containers"])]


def _second_of(line: str) -> str:
    """Returns a line's timestamp without its fraction, as `sinceTime` takes whole seconds."""
    return re.sub(r"\.\d+", "", line.partition(" ")[0])
