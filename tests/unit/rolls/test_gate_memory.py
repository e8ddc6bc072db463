"""How long the gate's permits and answers last."""

from dataclasses import replace

import pytest

from tests.support import outages, values
from webhook.policy.gate.decide import decide
from webhook.policy.gate.inputs import Candidate, RollQueue
from webhook.policy.gate.inspection import Inspection, of_error
from webhook.policy.gate.memory import PERMIT_SECONDS, GateMemory, Remembered

NODES = [values.node(name) for name in "ab"]
A, B = Candidate("r", "a"), Candidate("r", "b")


def offered():
    memory = GateMemory()
    memory.offer("r", RollQueue(outages.roll(), 1, ["a", "b"], {"a", "b"}))
    return memory


def inspect(memory, candidate, now, found=None, **more):
    read = Remembered(found or Inspection(), now, now, memory.permits_granted, **more)
    memory.note_inspection(candidate, read)


def decided(memory, now, drainages=()):
    given = memory.gate_input(drainages, NODES, [], 10, now)
    memory.grant(given, decision := decide(given), now)
    return decision


def permitted(now=0):
    memory = offered()
    inspect(memory, A, now)
    assert decided(memory, now).permits == {A}
    return memory


def test_a_permit_that_is_not_used_expires_and_the_node_is_inspected_again():
    memory = permitted()
    assert not memory.claim(A, "d", PERMIT_SECONDS)
    decision = decided(memory, PERMIT_SECONDS)
    assert (decision.permits, decision.inspect_now) == (set(), [A])


def test_a_permit_is_good_for_one_create_and_counts_until_the_drainage_is_seen():
    memory = permitted()
    assert [memory.claim(A, "d", 1), memory.claim(A, "d", 1)] == [True, False]
    memory.offer("r", None)
    assert decided(memory, 30).permits == {A}
    drainage = outages.context(drain="Pending", of=outages.roll(), then="Reboot").drainage
    late = decided(memory, 31, [drainage])
    assert (late.permits, late.inspect_now) == (set(), [Candidate("d", "a")])


def test_a_permit_passes_to_its_drainage_and_expires_no_later_for_that():
    memory = permitted()
    memory.claim(A, "d", 1)
    drainage = outages.context(drain="Pending", of=outages.roll(), then="Reboot").drainage
    assert decided(memory, 2, [drainage]).permits == {Candidate("d", "a")}
    assert decided(memory, PERMIT_SECONDS, [drainage]).permits == set()


def test_a_roll_that_cannot_act_gets_no_permit_and_keeps_what_was_read():
    memory = permitted()
    memory.suspend("r")
    assert (decided(memory, 0).permits, list(memory.inspections)) == (set(), [A])


@pytest.mark.parametrize(
    "change", [{"waiting": ["b"]}, {"roll": replace(outages.roll(), generation=2)}]
)
def test_a_permit_lapses_when_the_roll_drops_the_node_or_is_changed(change):
    memory = permitted()
    memory.offer("r", memory.queues["r"]._replace(**change))
    assert not memory.claim(A, "d", 0)


def test_a_plain_drainage_keeps_its_turn():
    memory = GateMemory()
    decided(memory, 0, [values.drainage()])
    assert memory.has_permit(Candidate("d", "a"), 86400)


def test_no_node_passes_on_a_plan_made_ahead_which_has_not_read_its_members():
    memory = offered()
    memory.note_inspection(A, Remembered(Inspection(), 0, 0))
    assert decided(memory, 0).inspect_now == [A]


def test_a_held_node_is_inspected_ever_more_rarely_and_lets_the_next_go_meanwhile():
    memory, times = offered(), [0]
    for _ in range(100):
        inspect(memory, A, times[-1], of_error("a", "500"))
        decision = decided(memory, times[-1])
        assert decision.inspect_now == [B]
        times.append(memory.next_repeat(decision, times[-1], [B])[0])
    assert (times[1], round(times[-1] - times[-2])) == (0.5, 15)


def test_what_was_found_during_an_outage_is_forgotten_when_that_moves_on():
    memory = offered()
    inspect(memory, A, 0, of_error("a", "500"))
    inspect(memory, B, 0, of_error("b", "500"), was_during_outage=True)
    memory.forget_what_an_outage_may_have_caused()
    assert list(memory.inspections) == [A]
