"""Sends the moves of all drains: a bounded number at once, shared fairly, slower when throttled."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from webhook.kube.errors import ApiError
from webhook.policy.drain.view import Attempt, BudgetTry, Ledger, Move, Reply
from webhook.sidecar import metrics
from webhook.sidecar.moves import Mover, classify

log = logging.getLogger(__name__)

# Far longer than any watch can lag.
REMEMBER_SECONDS = 600
# A move that the caches forbid and a fresh read allows must not spin until the caches catch up.
UNSENT_SECONDS = 0.25


@dataclass(frozen=True)
class Order:
    """Whose moves these are."""

    node: str
    uid: str
    grace_period: int | None = None
    # Asked just before each move, so that a cancel need not wait for the next pass.
    stands: Callable[[], bool] = lambda: True


class Dispatcher:
    def __init__(self, mover: Mover, limit: int, wake: Callable[[str, float], None]) -> None:
        # Held from reading the ledger until the moves are submitted, so that two drains cannot
        # both take a budget's or a workload's one turn.
        self.lock = threading.Condition()
        self.ledger = Ledger()
        self._mover, self._limit, self._wake = mover, limit, wake
        self._queues: dict[str, tuple[Order, deque[Move]]] = {}  # by the order's UID
        self._in_flight: Counter[str] = Counter()
        self._window = float(limit)
        self._paused_until = 0.0
        self._stopped = False
        for _ in range(limit):
            threading.Thread(target=self._work, name="move", daemon=True).start()

    def submit(self, order: Order, moves: Sequence[Move]) -> None:
        with self.lock:
            self.withdraw(order.uid)
            if moves:
                self._queues[order.uid] = order, deque(moves)
                self.ledger.claimed.update((move.pod.uid, move) for move in moves)
                self.lock.notify()

    def withdraw(self, uid: str) -> None:
        """Takes back the moves that have not been sent."""
        with self.lock:
            if uid in self._queues:
                for move in self._queues.pop(uid)[1]:
                    del self.ledger.claimed[move.pod.uid]

    def is_sending(self, uid: str) -> bool:
        return self._in_flight[uid] > 0

    def stop(self, patience: float) -> bool:
        """Returns whether every move that was in flight has been answered."""
        with self.lock:
            self._stopped = True
            self.lock.notify_all()
            return self.lock.wait_for(lambda: not self._in_flight, patience)

    def forget_old(self) -> None:
        cutoff = time.time() - REMEMBER_SECONDS
        with self.lock:
            for entries in (self.ledger.attempts, self.ledger.budget_tries):
                for uid in [uid for uid, entry in entries.items() if entry.at < cutoff]:
                    del entries[uid]

    def _work(self) -> None:
        while taken := self._take():
            order, move = taken
            sent, error = False, None
            try:
                if sent := order.stands():
                    if move.release:
                        self._mover.release(move.pod, order.uid)
                    else:
                        self._mover.evict(move.pod, order.grace_period)
            except ApiError as refusal:
                error = refusal
            except Exception as crash:
                log.exception("cannot move %s", move.pod.key)
                error = ApiError(500, repr(crash))
            with self.lock:
                if sent:
                    self._record(move, error)
                del self.ledger.claimed[move.pod.uid]
                self._in_flight -= Counter([order.uid])
                if self._stopped:
                    self.lock.notify_all()
            # After a plain success the pod's own event is news enough.
            if error or not sent or move.spends or not self.is_sending(order.uid):
                self._wake(order.node, 0 if sent else UNSENT_SECONDS)

    def _take(self) -> tuple[Order, Move] | None:
        with self.lock:
            while not self._stopped:
                pause = self._paused_until - time.monotonic()
                uid = min(self._queues, key=lambda each: self._in_flight[each], default=None)
                if uid is None or pause > 0 or not self._has_room(uid):
                    self.lock.wait(pause if pause > 0 else None)
                    continue
                order, moves = self._queues.pop(uid)
                move = moves.popleft()
                if moves:
                    self._queues[uid] = order, moves  # to the back of the line
                self._in_flight[uid] += 1
                self.lock.notify()
                return order, move
        return None

    def _has_room(self, uid: str) -> bool:
        """A quarter is kept for drains with nothing in flight, in case another's requests hang."""
        window = int(self._window)
        reserve = (window + 2) // 4 if self._in_flight[uid] else 0
        return self._in_flight.total() < window - reserve

    def _record(self, move: Move, error: ApiError | None) -> None:
        reply, now = classify(error, move.pod) if error else Reply.ACCEPTED, time.time()
        last = self.ledger.attempts.get(move.pod.uid)
        failures = (
            0
            if reply.done
            else 1 + (last.failures if last and last.reply is not Reply.BUDGET else 0)
        )
        message = error.causes.get("DisruptionBudget", error.message) if error else ""
        self.ledger.attempts[move.pod.uid] = Attempt(move, reply, now, failures, message)
        if move.budget and move.spends:
            used = move.budget.version if reply in (Reply.ACCEPTED, Reply.BUDGET) else 0
            self.ledger.budget_tries[move.budget.uid] = BudgetTry(used, now)
        if error and reply is Reply.THROTTLED:
            self._window = max(self._window / 2, 1)
            self._paused_until = time.monotonic() + min(error.retry_after or 1, 30)
        elif reply.done:
            self._window = min(self._window + 1 / self._window, self._limit)
        if not move.release:
            metrics.EVICTIONS.labels(reply).inc()
