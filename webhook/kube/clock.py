"""The API server's clock, by which its timestamps must be judged."""

import email.utils
import threading
import time

# Once a bound is this old it gives way, so that drift and a clock that was set are followed.
TRUST_SECONDS = 300.0


class Clock:
    """Our monotonic clock plus an offset, which each reply's `Date` header narrows down.

    The header has whole seconds, so a reply only bounds the offset. Our own wall clock is used
    while it lies within those bounds, as it does on any cluster that keeps time. Otherwise it is
    the lower bound, so that nothing falls due early.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bounds = (float("-inf"), float("inf"))
        self._since = float("-inf")

    def now(self) -> float:
        least, most = self._bounds
        monotonic, own = time.monotonic(), time.time()
        return own if least <= own - monotonic <= most else monotonic + least

    def observe(self, date: str, sent: float, received: float) -> None:
        """`sent` and `received` are monotonic times on either side of the header's making."""
        parsed = email.utils.parsedate_tz(date)
        if parsed is None:
            return
        second = email.utils.mktime_tz(parsed)
        least, most = second - received, second + 1 - sent
        with self._lock:
            narrowed = max(least, self._bounds[0]), min(most, self._bounds[1])
            if narrowed[0] <= narrowed[1] and received < self._since + TRUST_SECONDS:
                self._bounds = narrowed
            else:
                self._bounds, self._since = (least, most), received
