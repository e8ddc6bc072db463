"""Watches the rolls for what people must hear of. It changes nothing but Events.

Each Event here has a name that every leader works out alike, so the API server refuses a repeat.
"""

import hashlib
from dataclasses import dataclass, field

from webhook.kube import paths
from webhook.model.meta import NEVER
from webhook.model.roll import Roll
from webhook.model.wait import Ref
from webhook.model.workload import WorkloadId
from webhook.policy.notices import changes, closing, teams
from webhook.policy.notices.teams import Obstacle
from webhook.sidecar.controllers import Controller, Shared, Wake
from webhook.sidecar.events import Event, Involved
from webhook.sidecar.notices.notifier import Notifier

# By default the API server keeps an Event for an hour, so a new one is recorded twice in that time.
RENEW_SECONDS = 1800
# A roll is looked at this often while anything blocks it, as the gate wakes only the roll itself.
BLOCKED_SECONDS = 30.0
# A roll's status changes in bursts, and a pass costs as much as its pool is large.
GATHER_SECONDS, GATHER_SECONDS_A_NODE = 0.5, 0.01
_OF_STALLED_DRAINS = {
    "Pod": ("v1", "pods"),
    "PodDisruptionBudget": ("policy/v1", "poddisruptionbudgets"),
}


@dataclass
class _Told:
    """What has been said of one roll. None of it is needed after a restart."""

    closing: int | None = None
    in_the_way_since: dict[Ref, float] = field(default_factory=dict)
    period: int = 0  # counts in RENEW_SECONDS
    in_this_period: set[Ref] = field(default_factory=set)


class NoticeController(Controller):
    """Tells of the rolls of both kinds. It is woken with a roll's UID."""

    def __init__(self, shared: Shared, notifier: Notifier | None, wake: Wake) -> None:
        self._shared, self._notifier, self._wake = shared, notifier, wake
        self._told: dict[str, _Told] = {}  # by UID
        self.caches = [*shared.rolls.values()]
        for cache in shared.rolls.values():
            cache.subscribe(self._on_roll)

    def reconcile(self, name: str) -> float:
        found = (roll for cache in self._shared.rolls.values() for roll in cache.group(name))
        roll = next(found, None)
        if roll is None or roll.status.phase.ended:
            self._told.pop(name, None)
            return NEVER
        told, now = self._told.setdefault(name, _Told()), self._shared.now()
        self._tell_of_closing(roll, told, now)
        return min(self._tell_teams(roll, told, now), closing.next_look(roll, now))

    def _on_roll(self, old: Roll | None, new: Roll | None) -> None:
        if self._notifier and old and new and old.uid == new.uid:
            self._notifier.tell(changes.between(old.status, new))
        elif self._notifier and new:
            self._notifier.take_as_told(changes.present_troubles(new))
        for each in filter(None, (old, new)):
            self._wake(each.uid, GATHER_SECONDS + len(each.status.nodes) * GATHER_SECONDS_A_NODE)

    def _tell_of_closing(self, roll: Roll, told: _Told, now: float) -> None:
        closed_at = closing.last_closing(roll, now)
        if closed_at is None or closed_at == told.closing:
            return
        if notice := closing.notice_of(roll, closed_at):
            told.closing, message = closed_at, f"{notice.subject}: {notice.detail}"
            event = Event(Involved.of_roll(roll), "WindowClosed", message, True, f"w{closed_at}")
            if self._shared.events.record_first(event) and self._notifier:
                self._notifier.tell([notice])

    def _tell_teams(self, roll: Roll, told: _Told, now: float) -> float:
        """Records `BlocksMaintenance` on each obstacle. Returns when to look again."""
        obstacles = teams.obstacles(roll, self._shared.gate.unsafe_plans(roll))
        since = {each.ref: told.in_the_way_since.get(each.ref, now) for each in obstacles}
        told.in_the_way_since = since
        if told.period != (period := int(now // RENEW_SECONDS)):
            told.period, told.in_this_period = period, set()
        once = hashlib.blake2s(f"{roll.uid} {period}".encode(), digest_size=8).hexdigest()
        for each in obstacles:
            if each.ref in told.in_this_period or now < since[each.ref] + each.patience_seconds:
                continue
            if subject := self._subject_of(each):
                event = Event(subject, "BlocksMaintenance", each.message(roll), True, once)
                if not self._shared.events.defer(event):
                    break  # the API server is busy, so the rest wait for the next pass
            told.in_this_period.add(each.ref)
        due = (since[each.ref] + each.patience_seconds for each in obstacles)
        next_look = now + BLOCKED_SECONDS if roll.status.blocked else NEVER
        return min([next_look, *(at for at in due if at > now)])

    def _subject_of(self, obstacle: Obstacle) -> Involved | None:
        """Finds the UID, without which `kubectl describe` does not show an Event."""
        ref = obstacle.ref
        if obstacle.pod:
            workload = self._shared.cluster.workload(WorkloadId(ref.namespace, ref.kind, ref.name))
            return Involved.of_workload(obstacle.pod, workload)
        api_version, plural = _OF_STALLED_DRAINS[ref.kind]
        # The ServiceAccount may list these, but not get one.
        path = paths.within(ref.namespace, plural, api_version)
        for each in self._shared.client.items(path, {"fieldSelector": f"metadata.name={ref.name}"}):
            return Involved(api_version, ref.kind, ref.namespace, ref.name, each["metadata"]["uid"])
        return None
