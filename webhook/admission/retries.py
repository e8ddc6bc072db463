"""Answers the API server's repeats of one edit without planning it again.

If a roll's status is written while an edit is in admission, the API server starts the edit over,
and calls the webhooks again. A plan takes seconds, and a busy roll writes its status more often
than that. So an edit that was planned each time would never be stored.
"""

import json
import threading
import time
from collections.abc import Callable

from webhook.admission.review import Answer
from webhook.policy.admission.request import Change

# The API server gives up on an update after 34 s.
REMEMBER_SECONDS = 35


class PlannedEdits:
    """Remembers the answer to each roll's last edit that passed. A refusal ends its request."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[str, tuple[float, str, Answer]] = {}  # by the roll's UID

    def answer(self, change: Change, plan: Callable[[], Answer]) -> Answer:
        """Returns what `plan` says of the change, or what it has just said of the same edit."""
        if change.old is None:
            return plan()
        stored, now = change.old.get("metadata") or {}, time.monotonic()
        uid = str(stored.get("uid"))
        edit = json.dumps([stored.get("generation"), change.new["spec"]], sort_keys=True)
        with self._lock:
            self._answers = {key: each for key, each in self._answers.items() if now < each[0]}
            known = self._answers.get(uid)
        if known and known[1] == edit:
            return known[2]
        answer = plan()
        if not answer.refusals:
            with self._lock:
                self._answers[uid] = now + REMEMBER_SECONDS, edit, answer
        return answer
