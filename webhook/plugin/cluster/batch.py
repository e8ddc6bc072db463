"""Running the jobs of `start` a few at a time, and none after a failure."""

import time
from collections.abc import Callable, Sequence

from rich.console import Console
from rich.text import Text

from webhook.kube.errors import ApiError, Unreachable
from webhook.model.status import Phase
from webhook.plugin.cluster.following import FRAME_SECONDS
from webhook.plugin.cluster.job import Job
from webhook.plugin.errors import explain
from webhook.plugin.flags import kubectl_line
from webhook.plugin.show.display import Display
from webhook.plugin.show.screen import err, failure, text, warning

INTERRUPTED = 130


class Batch:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = jobs
        self._waiting = list(jobs)
        self._active: list[Job] = []
        self._exit_code = 0

    def create(self, console: Console) -> int:
        """Creates them all, and follows none."""
        while self._may_start:
            job = self._waiting[0]
            verb = "exists already" if job.body else "created"
            self._create_next(err.print)
            if job.body:
                console.print(text(f"Drainage {job.body['metadata']['name']} {verb}"))
        self._list_not_started()
        return self._exit_code

    def follow(self, console: Console, parallel: int) -> int:
        with Display(console) as display:
            try:
                self._run(display, parallel)
            except KeyboardInterrupt:
                for job in self._jobs:
                    job.interrupted.set()
                self._report(display)
                self._exit_code = INTERRUPTED
        if self._exit_code == INTERRUPTED:
            self._say_what_goes_on()
        if summary := self._summary():
            console.print(text(summary, "bold"))
        self._list_not_started()
        return self._exit_code

    @property
    def _may_start(self) -> bool:
        return bool(self._waiting) and not self._exit_code

    def _run(self, display: Display, parallel: int) -> None:
        """After a failure, those under way are still seen through."""
        while self._active or self._may_start:
            if self._may_start and len(self._active) < parallel:
                job = self._waiting[0]
                self._create_next(display.alert)
                if job.body:
                    self._active.append(job)
                    job.start()
            time.sleep(FRAME_SECONDS)
            self._report(display)

    def _create_next(self, alert: Callable[[Text], None]) -> None:
        job = self._waiting[0]
        try:
            job.create(lambda words: alert(warning(words)))
        except ApiError as error:
            if "NotSafe" in error.causes:
                for line in job.refusal():
                    alert(line)
                self._exit_code = 1
                return
            alert(failure(explain(error)))
            if isinstance(error, Unreachable):
                see = kubectl_line("drainage", "status", job.node)
                alert(text(f"The drain of {job.node} may have started all the same; see `{see}`"))
            self._exit_code = 2
        else:
            self._waiting.pop(0)

    def _report(self, display: Display) -> None:
        ended = [job for job in self._active if job.exit_code is not None]
        running = [job for job in self._active if job not in ended]
        display.show({job.node: job.row for job in running}, self._summary())
        for job in self._active:
            while not job.reports.empty():
                display.say(text(f"{job.node}: {job.reports.get()}"))
        self._active = running
        for job in ended:
            display.finish(job.node, job.row)
            self._exit_code = max(self._exit_code, job.exit_code or 0)

    def _summary(self) -> str:
        if len(self._jobs) == 1:
            return ""
        counted = [job for job in self._jobs if not job.skipped]
        done = sum(job.exit_code == 0 for job in counted)
        others = {
            "under way": sum(job.exit_code is None for job in self._active),
            "failed": sum(bool(job.exit_code) for job in counted),
            "skipped": len(self._jobs) - len(counted),
        }
        parts = [f"{number} {state}" for state, number in others.items() if number]
        return ", ".join([f"{done} of {len(self._jobs)} nodes done", *parts])

    def _say_what_goes_on(self) -> None:
        err.print(text("Stopped following. Drains go on, but nothing more is run or uncordoned."))
        for job in self._active:
            if job.body and not job.row.status.phase.ended:
                line = kubectl_line("drainage", "cancel", job.body["metadata"]["name"])
                err.print(text(f"To cancel: {line}"), soft_wrap=True)
            elif job.row.status.phase is Phase.SUCCEEDED:
                err.print(text(f"{job.node} was drained, and may still be cordoned"))

    def _list_not_started(self) -> None:
        if self._waiting and len(self._jobs) > 1:
            err.print(text(f"Not started: {', '.join(job.node for job in self._waiting)}"))
