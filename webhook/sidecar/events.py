"""Sends Events from a thread of its own, so that nothing waits for one."""

import logging
import threading
import time
from collections import deque
from typing import NamedTuple

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.meta import NEVER, Json, format_time
from webhook.model.pod import Pod
from webhook.model.roll import Roll
from webhook.model.text import one_line
from webhook.model.workload import Workload

log = logging.getLogger(__name__)

# Events on the owners of evicted pods come by the hundred. They are deferred until the burst has
# passed, which is when no new one has come for this long.
QUIET_SECONDS = 2.0
# If the burst goes on, an Event is sent anyway once it has waited this long.
LONGEST_DEFER_SECONDS = 10.0
# Deferred Events are sent this far apart, so as not to load the API server.
SPACING_SECONDS = 0.02
MAX_DEFERRED = 5000


class Involved(NamedTuple):
    """The object that an Event is about: its `involvedObject`."""

    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str

    @classmethod
    def of_roll(cls, roll: Roll) -> "Involved":
        return cls(names.API_VERSION, roll.kind, "", roll.name, roll.uid)

    @classmethod
    def of_workload(cls, pod: Pod, cached: Workload | None) -> "Involved":
        """Returns the pod's Deployment, or its other controller, or else the pod itself."""
        if cached and pod.workload.kind == "Deployment":
            return cls("apps/v1", "Deployment", pod.namespace, cached.name, cached.uid)
        if (owner := pod.owner) and not pod.mirror:
            api_version = f"{owner.group}/{owner.version}".removeprefix("/")
            return cls(api_version, owner.kind, pod.namespace, owner.name, owner.uid)
        return cls("v1", "Pod", pod.namespace, pod.name, pod.uid)


class Event(NamedTuple):
    """A Kubernetes Event that is yet to be recorded."""

    subject: Involved
    reason: str
    message: str
    warning: bool = False
    once: str = ""  # a fixed suffix for its name, so that a second leader cannot repeat it


class _Deferred(NamedTuple):
    queued_at: float
    body: Json


class Recorder:
    """Queues Events, and posts them one at a time. Deferred ones come after all others."""

    def __init__(self, client: Client) -> None:
        self._client, self._changed = client, threading.Condition()
        self._urgent: deque[Json] = deque()
        self._deferred: deque[_Deferred] = deque()
        self._spaced_until, self._dropping_until, self._stopped = 0.0, 0.0, False
        threading.Thread(target=self._work, name="events", daemon=True).start()

    def record(self, event: Event) -> None:
        """Queues an Event to be sent at once."""
        with self._changed:
            self._urgent.append(self._body(event))
            self._changed.notify()

    def record_first(self, event: Event) -> bool:
        """Sends an Event from the caller's thread. Returns False if one of its name exists."""
        return self._post(self._body(event))

    def defer(self, event: Event) -> bool:
        """Queues an Event that may be late, and that is dropped if the API server throttles us.

        Returns whether the Event was queued.
        """
        with self._changed:
            now = time.monotonic()
            if now < self._dropping_until or len(self._deferred) >= MAX_DEFERRED:
                return False
            self._deferred.append(_Deferred(now, self._body(event)))
            if len(self._deferred) == 1:  # a later one can only put the first off
                self._changed.notify()
            return True

    def shed(self, seconds: float) -> None:
        """Drops the deferred Events that are queued, and those that come in the next `seconds`."""
        with self._changed:
            self._dropping_until = time.monotonic() + seconds
            self._deferred.clear()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def _take(self) -> Json | None:
        with self._changed:
            while not self._stopped:
                if self._urgent:
                    return self._urgent.popleft()
                now, due = time.monotonic(), self._next_deferred_at()
                if now >= due:
                    self._spaced_until = now + SPACING_SECONDS
                    return self._deferred.popleft().body
                self._changed.wait(due - now if self._deferred else None)
        return None

    def _next_deferred_at(self) -> float:
        if not self._deferred:
            return NEVER
        quiet_at = self._deferred[-1].queued_at + QUIET_SECONDS
        at_the_latest = self._deferred[0].queued_at + LONGEST_DEFER_SECONDS
        return max(self._spaced_until, min(quiet_at, at_the_latest))

    def _work(self) -> None:
        while body := self._take():
            self._post(body)

    def _post(self, body: Json) -> bool:
        """Returns False if the Event exists already. Any other failure is only logged."""
        # Kubernetes keeps the Events of cluster-scoped objects in the default namespace.
        namespace = body["involvedObject"]["namespace"] or "default"
        try:
            self._client.post(paths.within(namespace, "events"), body)
        except ApiError as error:
            if error.code == 409:
                return False
            if error.code == 429:
                self.shed(error.retry_after or 1)
            log.warning("cannot record an Event: %s", error)
        return True

    def _body(self, event: Event) -> Json:
        now, subject = format_time(self._client.clock.now()), event.subject
        about = ("apiVersion", "kind", "namespace", "name", "uid")
        return {
            "metadata": {"name": f"{subject.uid}.{event.once or format(time.time_ns(), 'x')}"},
            "involvedObject": dict(zip(about, subject, strict=True)),
            "type": "Warning" if event.warning else "Normal",
            "reason": event.reason,
            "message": one_line(event.message, 1024),
            "source": {"component": names.SIDECAR},
            "count": 1,
            "firstTimestamp": now,
            "lastTimestamp": now,
        }
