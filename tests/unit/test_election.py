"""The Lease's rules, on a clock that the test turns."""

import random

import pytest

from webhook.kube.election import Election


def test_a_leader_stops_writing_a_third_before_its_lease_runs_out():
    election = Election("me", 15)
    assert election.allowance(100) == 0
    election.renewed(100)
    assert [election.allowance(now) for now in (100, 109, 110, 116)] == [15, 6, 0, 0]


@pytest.mark.parametrize(("holder", "due"), [("other", 130), (None, 130), ("", 0), ("me", 0)])
def test_only_a_lease_that_is_free_or_ours_is_taken_before_it_runs_out(holder, due):
    election = Election("me", 15)
    election.observed(holder, 30, 100)
    assert election.due() == due


@pytest.mark.parametrize(("holder", "leads"), [("other", False), ("", False), (None, True)])
def test_a_leader_stops_at_once_when_it_sees_another_holder(holder, leads):
    election = Election("me", 15)
    election.renewed(100)
    election.observed(holder, 15, 101)
    assert bool(election.allowance(101)) == leads


def test_a_failed_renewal_is_tried_again_sooner_than_the_next():
    election = Election("me", 15)
    election.renewed(100)
    assert election.due() == 102
    election.failed(102)
    assert election.due() == 102.5


@pytest.mark.parametrize("seed", range(50))
def test_no_write_of_a_leader_can_outlast_its_lead(seed):
    dice, leader, standby = random.Random(seed), Election("a", 15), Election("b", 15)
    for sent in sorted(dice.uniform(100, 160) for _ in range(5)):
        leader.renewed(sent)
        standby.observed("a", 15, sent + dice.expovariate(1))
    last_write = max(at for at in range(100, 200) if leader.allowance(at))
    assert last_write + leader.allowance(last_write) <= standby.due()
