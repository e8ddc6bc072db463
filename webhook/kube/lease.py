"""Leader election on a Lease."""

import contextlib
import logging
import threading
import time
from datetime import UTC, datetime

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.meta import Json, Raw

log = logging.getLogger(__name__)

NAME = names.SIDECAR
LEASES = paths.within(names.NAMESPACE, "leases", "coordination.k8s.io/v1")


class Lease:
    """Each replica measures on its own monotonic clock, so their wall clocks need not agree."""

    def __init__(self, client: Client, identity: str, seconds: int, wake: threading.Event) -> None:
        self._client, self._identity, self._seconds = client, identity, seconds
        self._interval = seconds / 7.5  # four more tries before the leader must stop
        self._timeout = seconds / 5
        self.informer = Informer(
            client,
            LEASES,
            Raw.parse,
            {"fieldSelector": f"metadata.name={NAME}"},
            lambda old, new: wake.set(),
        )
        self._known: Raw | None = None
        self._known_since = float("-inf")
        self._cached: Raw | None = None
        self._expires = 0.0
        self._next_try = 0.0

    def allowance(self) -> float:
        """How long a write that starts now may take; 0 if none may start.

        Writes stop a third before the Lease runs out, so the last one still has time to finish.
        """
        left = self._expires - time.monotonic()
        return left if left > self._seconds / 3 else 0

    def tend(self) -> float:
        """Takes or renews the Lease if that is due. Returns the seconds until the next call."""
        if not self.informer.synced.is_set():
            return self._interval
        cached = self.informer.get(f"{names.NAMESPACE}/{NAME}")
        if cached is not self._cached:
            self._cached = cached
            self._observe(cached)
        due = self._next_try
        if not self._expires and self._holder != "":
            seconds = self._spec.get("leaseDurationSeconds", self._seconds)
            due = max(due, self._known_since + (0 if self._holder == self._identity else seconds))
        if time.monotonic() < due:
            return min(due - time.monotonic(), self._interval)
        started = time.monotonic()
        try:
            self._write(self._identity)
            self._expires, self._next_try = started + self._seconds, started + self._interval
        except ApiError as error:
            log.warning("cannot write the Lease: %s", error)
            self._next_try = time.monotonic() + self._interval / 4
            with contextlib.suppress(ApiError):
                self._observe(self.informer.reread(NAME, self._timeout))
        return 0

    def resign(self) -> None:
        self._expires = 0
        if self._holder == self._identity:
            with contextlib.suppress(ApiError):  # then it runs out instead
                self._write("")

    @property
    def _spec(self) -> Json:
        return self._known.body.get("spec", {}) if self._known else {}

    @property
    def _holder(self) -> str | None:
        """None if there is no Lease. A deleted one may still have a leader, so it must run out."""
        return self._spec.get("holderIdentity", "") if self._known else None

    def _observe(self, lease: Raw | None) -> None:
        if lease == self._known:
            return
        self._known, self._known_since = lease, time.monotonic()
        if self._holder not in (self._identity, None):
            self._expires = 0

    def _write(self, holder: str) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {**self._spec, "holderIdentity": holder, "renewTime": now}
        spec["leaseDurationSeconds"] = self._seconds
        if holder and holder != self._holder:
            spec |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        # A PUT creates a missing Lease, and unlike a POST it can be granted for one name.
        metadata = self._known.body["metadata"] if self._known else {"name": NAME}
        body = {"metadata": metadata, "spec": spec}
        reply = self._client.call("PUT", f"{LEASES}/{NAME}", body, timeout=self._timeout)
        self._observe(self.informer.put(reply))
