"""Holds the Lease when it can, and runs a term for as long as it does."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from functools import partial

from webhook.kube.client import Client
from webhook.kube.lease import Lease
from webhook.sidecar import metrics
from webhook.sidecar.term import Term

log = logging.getLogger(__name__)

# Every call has a timeout, and a pass makes few, so none can rightly take this long.
WEDGED_SECONDS = 180.0
# On a clean stop, how long to wait for evictions in flight before leaving the Lease to run out.
HANDOVER_SECONDS = 2.0


class Leader:
    def __init__(
        self,
        client: Client,
        pod_name: str,
        lease_seconds: int,
        new_term: Callable[[Client, Callable[[], float]], Term],
    ) -> None:
        self._client, self._new_term = client, new_term
        # Unique to the process: a restarted container must wait out its former self's writes.
        self._identity = f"{pod_name}_{uuid.uuid4().hex[:8]}"
        self._wake, self._stopping = threading.Event(), False
        self._lease = Lease(client, self._identity, lease_seconds, self._wake)
        self._term: Term | None = None
        self._beat = time.monotonic()
        metrics.LEADER.set_function(lambda: self._term is not None and self._lease.allowance() > 0)
        for reason in metrics.BLOCKERS:
            metrics.BLOCKED.labels(reason).set_function(partial(self._blocked, reason))

    def run(self) -> None:
        self._lease.informer.start()
        while not self._stopping:
            self._beat = time.monotonic()
            self._wake.clear()
            if self._term and not self._lease.allowance():
                log.warning("stopped leading", extra={"fields": {"identity": self._identity}})
                self._term.end(0)
                self._term = None
            pause = self._lease.tend()
            if self._term is None and self._lease.allowance():
                log.info("started leading", extra={"fields": {"identity": self._identity}})
                self._term = self._new_term(self._client, self._lease.allowance)
            self._wake.wait(pause)
        if self._term and self._term.end(HANDOVER_SECONDS):
            self._lease.resign()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    def health(self) -> str | None:
        """An API server that is down is no reason to restart; a loop that has stopped is."""
        if time.monotonic() > self._beat + WEDGED_SECONDS:
            return "the election has stopped"
        return term.work.stall(WEDGED_SECONDS) if (term := self._term) else None

    def readiness(self) -> str | None:
        return None if self._lease.informer.synced.is_set() else "the Lease has not been read yet"

    def _blocked(self, reason: str) -> float:
        return term.blocked()[reason] if (term := self._term) else 0
