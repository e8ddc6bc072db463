"""`decide`, stepped by hand among seeded mishaps. Each status is stored and read back."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from webhook.policy.maintenance.decide import decide
from webhook.policy.maintenance.report import differs_only_in_words
from webhook.policy.maintenance.view import View

from tests.support import values
from tests.support.values import T0
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import MaintenanceStatus, NodeCheckpoint, NodeStatus, State
from webhook.model.meta import Condition
from webhook.model.status import Phase, Status


class Pool:
    """Nine nodes in three zones, and what drains and people do to them."""

    def __init__(self, dice):
        self.dice, self.now, self.drainages, self.drained = dice, T0, {}, Counter()
        self.nodes = {
            f"n{n}": values.node(f"n{n}", {"zone": f"z{n % 3}"}, unschedulable=dice.random() < 0.1)
            for n in range(9)
        }
        self.theirs = {name for name, node in self.nodes.items() if node.unschedulable}
        self.exempt = set(self.theirs)
        self.spec = {
            "nodeNames": list(self.nodes),
            "topologyKey": "zone",
            "maxUnavailable": dice.randint(1, 3),
            "then": dice.choice(["AwaitRelease", "AwaitReboot", "StayCordoned"]),
            "onFailure": dice.choice(["Pause", "Continue"]),
        }
        self.retires = self.spec["then"] == "StayCordoned"
        self.maintenance = Maintenance.parse(
            values.stored({"metadata": {"name": "m"}, "spec": self.spec})
        )

    def change(self, name, **fields):
        if name in self.nodes:
            self.nodes[name] = replace(self.nodes[name], **fields)

    def decide(self):
        by_node = {
            name: [d for d in self.drainages.values() if d.spec.node_name == name]
            for name in self.spec["nodeNames"]
        }
        pods = dict.fromkeys(self.nodes, ())
        decision = decide(View(self.maintenance, self.now, dict(self.nodes), by_node, pods=pods))
        assert MaintenanceStatus.parse(decision.status.to_json()) == decision.status
        self.maintenance = replace(self.maintenance, status=decision.status)
        return decision

    def carry_out(self, decision):
        for node in decision.taint:
            self.change(node.name, retiring_for=self.maintenance.uid)
        for node in decision.untaint:
            self.change(node.name, retiring_for="")
        for each in decision.cancel:
            self.end(each, Phase.CANCELLED, "Cancelled")
        for each in decision.uncordon:
            assert each.spec.node_name not in self.theirs
            self.change(each.spec.node_name, unschedulable=False, cordon_owner=None)
        for entry in decision.create:
            self.drainages[entry.drainage] = self.start(entry)

    def start(self, entry):
        assert not self.drained[entry.name]
        assert self.retires or entry.name not in self.theirs
        started = (Condition("Started", True, "Started", "", self.now),)
        status = Status(
            Phase.RUNNING, conditions=started, found_cordoned=self.nodes[entry.name].unschedulable
        )
        owner = None if entry.name in self.theirs else entry.drainage
        self.change(entry.name, unschedulable=True, cordon_owner=owner)
        return replace(
            values.drainage(entry.drainage, entry.name),
            status=status,
            maintenance_uid=self.maintenance.uid,
        )

    def end(self, drainage, phase, reason):
        conditions = (
            *drainage.status.conditions,
            Condition("Finished", True, reason, "", self.now),
        )
        status = replace(drainage.status, phase=phase, conditions=conditions)
        self.drainages[drainage.name] = replace(drainage, status=status)
        self.drained[drainage.spec.node_name] += phase is Phase.SUCCEEDED

    def go_on(self, mishaps):
        dice, maintenance = self.dice, self.maintenance
        self.now += 1
        for each in list(self.drainages.values()):
            if not each.status.phase.ended and dice.random() < 0.5:
                fails = mishaps and dice.random() < 0.2
                self.end(
                    each, *((Phase.FAILED, "Timeout") if fails else (Phase.SUCCEEDED, "Succeeded"))
                )
        for entry in maintenance.status.nodes:
            if entry.state == "Drained" and dice.random() < 0.5:
                if self.spec["then"] == "AwaitReboot":
                    self.change(entry.name, boot_id="new")
                else:
                    self.change(entry.name, unschedulable=False, cordon_owner=None)
        name, luck = dice.choice(self.spec["nodeNames"]), dice.random() if mishaps else 1
        if luck < 0.05:
            self.change(name, ready=False)
        elif luck < 0.08:
            self.nodes.pop(name, None)
        elif luck < 0.12:
            self.maintenance = replace(maintenance, paused=True)
        elif luck < 0.13:
            self.maintenance = replace(maintenance, cancel=True)
        elif luck > 0.8:
            self.change(name, ready=True)
            if maintenance.status.phase == "Paused":
                self.maintenance = replace(
                    maintenance, paused=False, resumes=maintenance.resumes + 1
                )

    def out(self):
        done = {e.name for e in self.maintenance.status.nodes if self.retires and e.state == "Done"}
        every = {name for name, node in self.nodes.items() if node.unschedulable or not node.ready}
        return every - self.exempt - done


@pytest.mark.parametrize("seed", range(150))
def test_what_holds_at_every_step_of_any_roll(seed):
    pool = Pool(random.Random(seed))
    for number in range(400):
        decision = pool.decide()
        before = pool.out()
        pool.carry_out(decision)
        if pool.out() - before:
            assert len(pool.out()) <= pool.spec["maxUnavailable"]
            assert (pool.maintenance.paused, pool.maintenance.cancel) == (False, False)
        assert len({each.zone for each in decision.status.nodes if each.state.active}) <= 1
        if decision.status.phase.ended:
            break
        pool.go_on(mishaps=number < 40)
    status = pool.maintenance.status
    assert status.phase.ended, status
    assert not any(node.retiring_for for node in pool.nodes.values())
    assert all(each.status.phase.ended for each in pool.drainages.values())
    assert all(pool.nodes[name].unschedulable for name in pool.theirs if name in pool.nodes)
    for entry in status.nodes:
        assert entry.state != "Done" or pool.drained[entry.name] or entry.name not in pool.nodes
        assert status.phase != "Succeeded" or entry.state in ("Done", "Skipped")
    assert pool.decide().status == status


def test_a_drain_that_starts_just_as_a_pause_withdraws_it_has_not_failed():
    pool = Pool(random.Random(0))
    while not pool.drainages:
        pool.carry_out(pool.decide())
    name, running = next(iter(pool.drainages.items()))
    pool.drainages[name] = replace(running, status=Status(Phase.PENDING))
    pool.maintenance = replace(pool.maintenance, paused=True)
    assert [each.name for each in pool.decide().cancel] == [name]

    pool.drainages[name] = replace(running, cancel=True)
    pool.decide()
    pool.end(pool.drainages[name], Phase.CANCELLED, "Cancelled")
    states = {each.name: each.state for each in pool.decide().status.nodes}
    assert states[running.spec.node_name] == "Waiting"

    pool.maintenance = replace(pool.maintenance, paused=False)
    pool.now += 1
    assert running.spec.node_name in [each.name for each in pool.decide().create]


@pytest.mark.parametrize(
    ("change", "may_wait"),
    [
        ({"message": "waiting for web"}, True),
        ({"state": State.DONE}, False),
        ({"drainage": "a-2"}, False),
        ({"checkpoint": NodeCheckpoint(since=5)}, False),
    ],
)
def test_only_a_change_of_words_may_be_written_late(change, may_wait):
    entry = NodeStatus("a", State.RECOVERING)
    old = MaintenanceStatus(message="old", nodes=(entry,))
    new = MaintenanceStatus(message="new", nodes=(replace(entry, **change),))
    assert differs_only_in_words(new, old) == may_wait
