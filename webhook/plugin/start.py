"""`start`: create Drainages, a few at a time, and follow each to its end."""

import queue
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import click

from webhook.kube import drainages, paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, Raw
from webhook.model.status import Phase, Status
from webhook.model.text import count
from webhook.plugin.display import Display, Row
from webhook.plugin.errors import NO_SIDECAR, Problem, explain
from webhook.plugin.node_command import NodeCommand
from webhook.plugin.screen import dump, err, out, text, warn
from webhook.plugin.wording import with_flags

FRAME_SECONDS = 0.1
# A sidecar that is up answers within a second.
SILENCE_SECONDS = 5


def confirm(nodes: Sequence[str], parallel: int) -> bool:
    err.print(text(f"{count(len(nodes), 'node')}, {parallel} at a time: {', '.join(nodes)}"))
    if not sys.stdin.isatty():
        raise Problem("there is no terminal to ask on; add --yes to drain these nodes")
    return click.confirm("Drain them?", err=True)


def create(client: Client, node: str, spec: Json) -> Json:
    spec = {**spec, "nodeName": node}
    return drainages.create(client, spec, warn=lambda words: warn(f"{node}: {words}"))


def without_waiting(client: Client, nodes: Sequence[str], spec: Json, output: str | None) -> int:
    made = []
    for node in nodes:
        made.append(create(client, node, spec))
        (err if output else out).print(text(f"Drainage {made[-1]['metadata']['name']} created"))
    if output:
        dump({"items": made}, output)
    return 0


@dataclass
class Job:
    """One node's turn. Its thread writes here, and the main thread shows it."""

    row: Row
    body: Json
    code: int | None = None
    said: "queue.SimpleQueue[str]" = field(default_factory=queue.SimpleQueue)


def run(
    client: Client,
    nodes: Sequence[str],
    spec: Json,
    parallel: int,
    command: NodeCommand | None,
    output: str | None,
) -> int:
    waiting, code, jobs = list(nodes), 0, []
    active: dict[str, Job] = {}
    display = Display(err if output else out)
    try:
        with display:
            while active or (waiting and not code):
                if waiting and not code and len(active) < parallel:
                    try:
                        job = Job(Row(waiting[0], Status()), create(client, waiting[0], spec))
                    except ApiError as error:  # those under way are still seen through
                        err.print(text(f"error: {with_flags(explain(error))}"))
                        code = 2
                        continue
                    jobs.append(active.setdefault(waiting.pop(0), job))
                    args = (client, job, command)
                    threading.Thread(target=_work, args=args, daemon=True).start()
                time.sleep(FRAME_SECONDS)
                code = max(code, _report(display, active))
    except KeyboardInterrupt:
        _report(display, active)
        err.print(text("Stopped following. Drains go on, but nothing more is run or uncordoned."))
        for node in active:
            err.print(text(f"To cancel: kubectl drainage cancel {node}"))
        code = 130
    if waiting and len(nodes) > 1:
        err.print(text(f"Not started: {', '.join(waiting)}"))
    if output:
        dump({"items": [job.body for job in jobs]}, output)
    return code


def _report(display: Display, active: dict[str, Job]) -> int:
    """Takes out the jobs that have ended, and returns their worst exit code."""
    ended = {node: job.code for node, job in active.items() if job.code is not None}
    display.show({node: job.row for node, job in active.items() if node not in ended})
    for node, job in active.items():
        while not job.said.empty():
            display.console.print(text(f"{node}: {job.said.get()}"))
    for node in ended:
        display.finish(node, active.pop(node).row)
    return max(ended.values(), default=0)


def _work(client: Client, job: Job, command: NodeCommand | None) -> None:
    try:
        drainage = _follow(client, job)
        succeeded = drainage.status.phase is Phase.SUCCEEDED
        if succeeded and command:
            job.row = job.row._replace(remark=command.run(drainage, job.said.put))
        job.code = int(not succeeded)
    except Exception as error:  # a thread has nobody to raise to
        status = replace(job.row.status, blockers=())
        job.row = Row(job.row.node, status, explain(error), stopped=True)
        job.code = 1 if isinstance(error, Problem) else 2


def _follow(client: Client, job: Job) -> Drainage:
    made, began = Drainage.parse(job.body), time.monotonic()
    params = {"fieldSelector": f"metadata.name={made.name}"}
    informer = Informer(client, paths.DRAINAGES, Raw.parse, params).start()
    try:
        while True:
            if informer.synced.is_set():
                seen = informer.get(made.name)
                if seen is None or seen.uid != made.uid:
                    raise Problem(
                        f"Drainage {made.name} was deleted, which stops the drain; "
                        "see `kubectl get nodes` for whether the node is still cordoned"
                    )
                job.body = seen.body
            now, remark = Drainage.parse(job.body), ""
            if error := informer.error:
                remark = f"cannot follow, and will keep trying: {explain(error)}"
            elif now.status.phase is Phase.NEW and time.monotonic() > began + SILENCE_SECONDS:
                remark = NO_SIDECAR
            job.row = Row(job.row.node, now.status, "" if now.status.phase.ended else remark)
            if now.status.phase.ended:
                return now
            time.sleep(FRAME_SECONDS)
    finally:
        informer.stop()
