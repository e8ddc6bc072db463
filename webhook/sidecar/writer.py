"""The writes to Nodes and Drainages, with the Events, logs and metrics that go with them.

Each carries the resourceVersion that it was decided on, so a stale decision changes nothing.
"""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from webhook.kube import paths
from webhook.kube.client import JSON_PATCH, MERGE, STRATEGIC, Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer, T
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Condition, Json, format_time
from webhook.model.node import Node
from webhook.model.status import Phase, Status
from webhook.model.text import one_line
from webhook.policy.drain.view import Cordon
from webhook.sidecar import metrics

log = logging.getLogger(__name__)


class Writer:
    def __init__(
        self, client: Client, drainages: Informer[Drainage], nodes: Informer[Node]
    ) -> None:
        self._client, self._drainages, self._nodes = client, drainages, nodes
        self._events = ThreadPoolExecutor(1, "events")  # no drain waits for its Events
        self._announced: dict[str, set[str]] = {}  # kinds of blocker, by the Drainage's UID

    def stop(self) -> None:
        self._events.shutdown(wait=False)

    def forget(self, uid: str) -> None:
        self._announced.pop(uid, None)

    def cordon(self, node: Node, cordon: Cordon) -> Node:
        body = {
            "metadata": {**_pin(node), "labels": {names.CORDONED_BY: cordon.owner}},
            "spec": {"unschedulable": cordon.unschedulable or None},
        }
        return self._patch(self._nodes, node, paths.named(paths.NODES, node.name), body, MERGE)

    def set_conditions(self, node: Node, conditions: Sequence[Condition]) -> Node:
        beat = {"lastHeartbeatTime": format_time(time.time())}
        return self._patch_conditions(node, [each.to_json() | beat for each in conditions])

    def remove_marks(self, node: Node) -> None:
        """The label goes last, since it is what shows the conditions to be stale."""
        if node.conditions:
            gone = [{"type": each.type, "$patch": "delete"} for each in node.conditions]
            node = self._patch_conditions(node, gone)
        if node.cordon_label is not None:
            self.cordon(node, Cordon(node.unschedulable, None))

    def status(self, drainage: Drainage, status: Status) -> None:
        patch: list[Json] = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": str(drainage.version)},
            {"op": "add", "path": "/status", "value": status.to_json()},
        ]
        path = f"{paths.named(paths.DRAINAGES, drainage.name)}/status"
        self._patch(self._drainages, drainage, path, patch, JSON_PATCH)
        self._announce(drainage, status)

    def _patch_conditions(self, node: Node, conditions: list[Json]) -> Node:
        body = {"metadata": _pin(node), "status": {"conditions": conditions}}
        path = f"{paths.named(paths.NODES, node.name)}/status"
        return self._patch(self._nodes, node, path, body, STRATEGIC)

    def _patch(
        self, informer: Informer[T], old: T, path: str, body: Json | list[Json], kind: str
    ) -> T:
        try:
            return informer.put(self._client.patch(path, body, kind))
        except ApiError as error:
            if error.code == 409:  # the retry need not wait for a watch that may be dead
                informer.reread(old.name)
            raise

    def _announce(self, drainage: Drainage, new: Status) -> None:
        old = drainage.status
        if new.phase is not old.phase:
            warns = new.phase is Phase.FAILED or (new.phase is Phase.SUCCEEDED and new.left_behind)
            self._event(drainage, new.phase, new.message, bool(warns))
            self._log("phase changed", drainage, new)
        elif new.conditions != old.conditions:
            answer = new.conditions[-1]
            self._event(drainage, answer.reason, answer.message, not answer.true)
            self._log("uncordon answered", drainage, new)
        if new.phase.ended and not old.phase.ended:
            metrics.DRAINS.labels(new.outcome).inc()
            metrics.DURATION.labels(new.outcome).observe(time.time() - drainage.created)
        if new.phase is Phase.RUNNING:
            seen = self._announced.setdefault(drainage.uid, {each.reason for each in old.blockers})
            for each in new.blockers:
                if each.reason not in seen:
                    seen.add(each.reason)
                    self._event(drainage, each.reason, f"{each.key}: {each.message}", True)

    def _log(self, what: str, drainage: Drainage, status: Status) -> None:
        cancelled = status.phase is Phase.CANCELLED and drainage.cancelled_by
        fields = {
            "drainage": drainage.name,
            "node": drainage.spec.node_name,
            "user": cancelled or drainage.requested_by,
            "phase": status.phase,
            "reason": status.conditions[-1].reason if status.conditions else "",
            "detail": status.message,
        }
        log.info(what, extra={"fields": fields})

    def _event(self, drainage: Drainage, reason: str, message: str, warning: bool) -> None:
        now = format_time(time.time())
        about = {"apiVersion": names.API_VERSION, "kind": "Drainage"}
        body = {
            "metadata": {"name": f"{drainage.uid}.{time.time_ns():x}"},
            "involvedObject": {**about, "name": drainage.name, "uid": drainage.uid},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": one_line(message, 1024),
            "source": {"component": names.SIDECAR},
            "count": 1,
            "firstTimestamp": now,
            "lastTimestamp": now,
        }
        self._events.submit(self._post_event, body)

    def _post_event(self, body: Json) -> None:
        try:
            self._client.post(paths.within("default", "events"), body)
        except ApiError as error:
            log.warning("cannot record an Event: %s", error)


def _pin(node: Node) -> Json:
    return {"resourceVersion": str(node.version)}
