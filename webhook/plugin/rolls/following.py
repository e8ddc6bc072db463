"""Following a Maintenance and its Drainages, and showing them as they go."""

import time
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import NamedTuple

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import MaintenancePhase, NodeStatus, State
from webhook.model.meta import Json, Raw
from webhook.model.status import Status
from webhook.plugin.cluster.following import FRAME_SECONDS, SILENCE_SECONDS
from webhook.plugin.errors import NO_SIDECAR, explain
from webhook.plugin.flags import kubectl_line
from webhook.plugin.rolls import finding
from webhook.plugin.show.display import Display, Row
from webhook.plugin.show.screen import text


class Snapshot(NamedTuple):
    body: Json
    maintenance: Maintenance
    drains: Mapping[str, Status]  # by the Drainage's name
    trouble: str = ""


def follow(client: Client, body: Json) -> Generator[Snapshot, None, None]:
    """One for each frame, for as long as the caller asks. A deletion raises a `Problem`."""
    now, began = Maintenance.parse(body), time.monotonic()
    params = {"fieldSelector": f"metadata.name={now.name}"}
    informer = Informer(client, paths.MAINTENANCES, Raw.parse, params).start()
    drainages = Informer(
        client, paths.DRAINAGES, Drainage.parse_for_cache, finding.its_drainages(now)
    ).start()
    try:
        drainages.synced.wait(1)  # only for the first frame's bars, so not worth more
        while True:
            trouble = ""
            if error := informer.error:
                trouble = f"cannot follow, and will keep trying: {explain(error)}"
            elif not now.status.phase and time.monotonic() > began + SILENCE_SECONDS:
                trouble = NO_SIDECAR
            yield Snapshot(body, now, {d.name: d.status for d in drainages.values()}, trouble)
            time.sleep(FRAME_SECONDS)
            if informer.synced.is_set():
                seen = informer.get(now.name)
                if seen is None or seen.uid != now.uid:
                    raise finding.deleted(now)
                if seen.version != now.version:
                    body, now = seen.body, Maintenance.parse(seen.body)
    finally:
        informer.stop()
        drainages.stop()


def headline(maintenance: Maintenance) -> str:
    status = maintenance.status
    if status.phase is MaintenancePhase.NEW:
        return f"Maintenance {maintenance.name}: no sidecar has answered yet"
    progress = f", {status.progress} done" if status.nodes and not status.phase.ended else ""
    return f"Maintenance {maintenance.name}: {status.phase}{progress}; {status.message}"


class Progress:
    """Shows the nodes that are under way, and each other one once."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._finished: set[tuple[str, State, str]] = set()
        self._notice = ""

    def show(self, snapshot: Snapshot, remarks: Mapping[str, str] | None = None) -> None:
        """`remarks` are the plugin's own words on some nodes."""
        status, remarks = snapshot.maintenance.status, remarks or {}
        rows = {e.name: _row(e, snapshot, remarks) for e in status.nodes if e.state.active}
        for entry in status.in_state(State.DONE, State.SKIPPED, State.FAILED):
            if (key := (entry.name, entry.state, entry.drainage)) not in self._finished:
                self._finished.add(key)
                self._display.finish(entry.name, _row(entry, snapshot, {}))
        is_under_way = bool(status.phase) and not status.phase.ended
        self._display.show(rows, headline(snapshot.maintenance) if is_under_way else "")
        notice = snapshot.trouble or _notice(snapshot.maintenance)
        if notice and notice != self._notice:
            self._display.say(text(notice, "yellow"))
        self._notice = notice


def _notice(maintenance: Maintenance) -> str:
    """What no node's row would tell."""
    status = maintenance.status
    if status.phase is MaintenancePhase.PAUSED:
        resume = kubectl_line("drainage", "resume", f"maintenance/{maintenance.name}")
        return f"Maintenance {maintenance.name} is paused; to go on: {resume}"
    is_idle = status.in_state(State.WAITING) and not any(e.state.active for e in status.nodes)
    return headline(maintenance) if is_idle and not status.phase.ended else ""


def _row(entry: NodeStatus, snapshot: Snapshot, remarks: Mapping[str, str]) -> Row:
    status = replace(snapshot.drains.get(entry.drainage, Status()), message=entry.message)
    return Row(entry.name, status, remarks.get(entry.name, ""), state=entry.state)
