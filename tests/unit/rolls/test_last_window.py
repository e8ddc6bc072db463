"""What a roll's status keeps of a window that closed with nodes left."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support import outages, values
from webhook.model.outage import State
from webhook.model.roll_status import NodeStatus, RollStatus
from webhook.model.stored import Time
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy.rolls import queue, summary
from webhook.policy.rolls.context import RollContext

HOUR, WEEK = 3600, 7 * 86400
CLOSES = int(datetime(2027, 1, 2, 5, tzinfo=UTC).timestamp())  # a Saturday
WINDOW = {"days": ["Sat"], "start": "01:00", "end": "05:00", "timeZone": "UTC"}
BUDGET = Ref("PodDisruptionBudget", "db", "shop")
QUERY = Wait(WaitReason.HELD, Ref("MaintenancePolicy", "p"), "an alert is firing")


def entry(name, state=State.WAITING, since=CLOSES - 9 * HOUR, **more):
    return NodeStatus(name, state, since=Time(since), **more)


class Policy:
    def __init__(self, window=WINDOW, paused=False):
        roll = outages.roll(when=[{"label": "patch"}], forSeconds=0, window=window)
        self.roll, self.status = replace(roll, paused=paused), RollStatus()

    def step(self, after_closing, *entries, at_gate=()):
        """Returns `lastWindow`. The status goes through JSON, as it does at a restart."""
        nodes = {each.name: values.node(each.name) for each in entries}
        context = RollContext(self.roll, self.status, CLOSES + after_closing, nodes)
        offer = queue.offer(context, entries)
        status = summary.under_way(context, entries, offer, at_gate)
        self.wakes_at = summary.next_change(context, status, offer)
        self.status = RollStatus.parse(status.to_json())
        return self.status.last_window


@pytest.mark.parametrize(
    ("paused", "entries", "at_gate", "reason", "waits"),
    [
        (False, [entry("a")], [QUERY], "Held", ["Held"]),
        (True, [entry("a")], [], "Paused", ["Paused"]),
        (False, [entry("a", State.FAILED)], [], "Paused", ["Failed"]),
        (False, [entry("a", blocked_by=BUDGET)], [], "Blocked", ["Backoff"]),
        (False, [entry("a"), entry("b", State.RETURNING)], [], "OutOfTime", []),
    ],
)
def test_what_held_the_roll_outlasts_the_closing(paused, entries, at_gate, reason, waits):
    policy = Policy(paused=paused)
    assert policy.step(-60, *entries, at_gate=at_gate) is None
    assert policy.wakes_at == CLOSES
    last = policy.step(0, *entries)
    assert (last.closed_at, last.reason, last.node_count, last.nodes) == (CLOSES, reason, 1, ("a",))
    assert [each.reason for each in last.waiting_for] == waits
    assert last.workloads == ((BUDGET,) if reason == "Blocked" else ())
    assert policy.step(2 * 86400, *entries) == last


def test_it_follows_the_nodes_that_were_due_and_goes_with_the_last_of_them():
    policy, later = Policy(), entry("later", since=CLOSES + 1)
    policy.step(-60, entry("a", State.DRAINING))
    assert policy.step(0, entry("a", State.DRAINING)).node_count == 0
    assert policy.step(2, entry("a"), later).nodes == ("a",)
    assert policy.step(WEEK - HOUR, entry("a", State.DONE), later) is None
    assert policy.step(WEEK, later).closed_at == CLOSES + WEEK


@pytest.mark.parametrize(
    ("stopped", "started", "closed"),
    [(-5 * HOUR, 1, 0), (-HOUR, HOUR, 0), (-HOUR, 2 * WEEK + 1, 2 * WEEK)],
)
def test_a_closing_that_no_sidecar_saw_is_put_down_to_that(stopped, started, closed):
    policy = Policy()
    policy.step(stopped, entry("a"))
    last = policy.step(started, entry("a"))
    assert (last.reason, last.closed_at, last.waiting_for) == ("NotRunning", CLOSES + closed, ())


def test_neither_a_freeze_nor_an_edit_of_the_window_counts_as_a_closing():
    frozen = Policy({"except": ["2027-01-02"]})
    frozen.step(-6 * HOUR, entry("a"))
    assert frozen.step(-5 * HOUR, entry("a")) is None

    edited = Policy()
    edited.step(-60, entry("a"))
    edited.roll = replace(Policy({**WINDOW, "end": "06:00"}).roll, generation=9)
    edited.step(-30, entry("a"))
    assert edited.step(0, entry("a")) is None
    assert edited.step(HOUR, entry("a")).closed_at == CLOSES + HOUR


def test_a_closing_changes_nothing_in_an_idle_policy():
    policy = Policy()
    policy.step(-60)
    before = policy.status
    policy.step(60)
    assert policy.status == before
    assert policy.wakes_at > CLOSES + 52 * WEEK
