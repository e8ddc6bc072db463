"""Runs one pass at a time for each node that has been woken."""

import logging
import threading
import time
from collections.abc import Callable

from webhook.kube.errors import ApiError

log = logging.getLogger(__name__)

# More than the drains that run at once, so that one waiting on the API holds up no other.
WORKERS = 16
# After a long pass, a node rests this many times the CPU that it took beyond a short one's. Events
# that come meanwhile share the next pass, so a node of a thousand pods leaves time for the others.
REST, SHORT_PASS = 4, 0.025
FIRST_RETRY, LAST_RETRY = 0.05, 3.0


class WorkQueue:
    def __init__(self, run_pass: Callable[[str], None]) -> None:
        self._run_pass = run_pass
        self._changed = threading.Condition()
        self._due: dict[str, float] = {}
        self._rests_until: dict[str, float] = {}
        self._running: dict[str, float] = {}  # since when
        self._backoff: dict[str, float] = {}
        self._stopped = False

    def start(self) -> None:
        for _ in range(WORKERS):
            threading.Thread(target=self._work, name="pass", daemon=True).start()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def wake(self, node: str, after: float = 0) -> None:
        with self._changed:
            at = max(time.monotonic() + after, self._rests_until.get(node, 0))
            if at < self._due.get(node, float("inf")):
                self._due[node] = at
                self._changed.notify()

    def stall(self, limit: float) -> str | None:
        """Names a pass that has run for more than `limit` seconds."""
        overdue = time.monotonic() - limit
        late = (node for node, since in list(self._running.items()) if since < overdue)
        return next(
            (f"the pass for node {node} has run for over {limit:g} s" for node in late), None
        )

    def _work(self) -> None:
        while (node := self._take()) is not None:
            cpu = time.thread_time()
            try:
                self._run_pass(node)
                self._backoff.pop(node, None)
                rest = max(time.thread_time() - cpu - SHORT_PASS, 0) * REST
            except Exception as error:
                if not isinstance(error, ApiError):
                    log.exception("the pass for node %s crashed", node)
                elif error.code != 409 and not self._stopped:
                    log.warning("the pass for node %s failed: %s", node, error)
                rest = self._backoff.get(node, FIRST_RETRY)
                self._backoff[node] = min(rest * 2, LAST_RETRY)
                rest = max(rest, error.retry_after if isinstance(error, ApiError) else 0)
                self.wake(node)
            with self._changed:
                del self._running[node]
                now = time.monotonic()
                self._rests_until = {key: at for key, at in self._rests_until.items() if at > now}
                self._rests_until[node] = now + rest
                if node in self._due:
                    self._due[node] = max(self._due[node], now + rest)

    def _take(self) -> str | None:
        with self._changed:
            while not self._stopped:
                waiting = (
                    (at, node) for node, at in self._due.items() if node not in self._running
                )
                first = min(waiting, default=None)
                now = time.monotonic()
                if first and first[0] <= now:
                    del self._due[first[1]]
                    self._running[first[1]] = now
                    if self._due:
                        self._changed.notify()  # someone must go on watching the clock
                    return first[1]
                self._changed.wait(first[0] - now if first else None)
        return None
