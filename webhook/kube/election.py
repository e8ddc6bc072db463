"""When a replica may take the Lease, and for how long it may then write. No I/O.

Times are the replica's own monotonic ones, so the replicas' wall clocks need not agree.
"""


class Election:
    def __init__(self, identity: str, seconds: int) -> None:
        self.identity, self.seconds = identity, seconds
        self.interval = seconds / 7.5  # four more tries before the leader must stop
        # None if there is no Lease. A deleted one may still have a leader, so it must run out.
        self.holder: str | None = None
        self._free_at = float("-inf")
        self._expires = 0.0
        self._next_try = 0.0

    def allowance(self, now: float) -> float:
        """How long a write that starts now may take; 0 if none may start.

        Writes stop a third before the Lease runs out, so the last one still has time to finish.
        """
        left = self._expires - now
        return left if left > self.seconds / 3 else 0

    def due(self) -> float:
        """When to try to take or renew the Lease."""
        is_ours_to_take = self._expires or self.holder in ("", self.identity)
        return self._next_try if is_ours_to_take else max(self._next_try, self._free_at)

    def observed(self, holder: str | None, duration: int, now: float) -> None:
        """The Lease has changed, or has gone."""
        self.holder, self._free_at = holder, now + duration
        if holder not in (self.identity, None):
            self._expires = 0

    def renewed(self, started: float) -> None:
        """Counted from when the write was sent, which is before any other replica can see it."""
        self._expires, self._next_try = started + self.seconds, started + self.interval

    def failed(self, now: float) -> None:
        self._next_try = now + self.interval / 4

    def resigned(self) -> None:
        self._expires = 0
