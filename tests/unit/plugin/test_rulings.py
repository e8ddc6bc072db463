"""When `roll --exec` runs a node's command."""

from dataclasses import replace

import pytest

from tests.support import values
from webhook.model import names
from webhook.model.maintenance import Maintenance
from webhook.model.meta import Condition, format_time
from webhook.plugin.rolls.claims import CLAIM, Claim, claim_in
from webhook.plugin.rolls.rulings import Situation, Step, rule

PAUSED, CANCELLED = {"node.cce.io/paused": "true"}, {names.CANCEL: "true"}


def claim(exit_code=None):
    return Claim("theirs", "alice", "laptop", "noon", "", exit_code)


def situation(then="AwaitRelease", state="Drained", marks=None, claim=None, drain=None, **node):
    entry = {"name": "a", "state": state, "drainage": "d"}
    body = {"spec": {"nodeNames": ["a"], "then": then}, "status": {"nodes": [entry]}}
    finished = {"type": "Finished", "status": "True", "reason": "Succeeded", "message": ""}
    conditions = [{**finished, "lastTransitionTime": format_time(values.T0)}]
    drained = {
        "cordon_owner": "d",
        "marked_by": "d",
        "conditions": (Condition(names.DRAINED, True, "Succeeded", "", values.T0),),
    }
    return Situation(
        Maintenance.parse(values.stored(body, name="m", annotations=marks)),
        values.drainage(status={"phase": "Succeeded", "conditions": conditions}, **(drain or {})),
        claim,
        replace(values.node(labels={names.CORDONED_BY: "d"}, unschedulable=True), **drained | node),
    )


@pytest.mark.parametrize(
    ("given", "step"),
    [
        ({}, Step.RUN),
        ({"then": "AwaitReboot"}, Step.RUN),
        ({"then": "StayCordoned", "state": "Done"}, Step.RUN),
        ({"state": "Draining"}, Step.NOTHING),
        ({"state": "Recovering"}, Step.NOTHING),
        ({"then": "StayCordoned", "state": "Failed", "drain": {"podSelector": "a"}}, Step.NOTHING),
        ({"marks": PAUSED}, Step.HOLD),
        ({"marks": CANCELLED}, Step.NOTHING),
        ({"conditions": ()}, Step.HOLD),
        ({"unschedulable": False}, Step.HOLD),
        ({"marked_by": "a later drain"}, Step.HOLD),
        ({"drain": {"annotations": {names.UNCORDON: "true"}}}, Step.HOLD),
        ({"created": values.T0 + 1}, Step.NOTHING),
        ({"then": "AwaitReboot", "boot_id": "new"}, Step.NOTHING),
        ({"claim": claim()}, Step.CLAIMED),
        ({"claim": claim(255)}, Step.CLAIMED),
        ({"claim": claim(255), "then": "AwaitReboot"}, Step.FINISH),
        ({"claim": claim(0), "marks": PAUSED}, Step.FINISH),
        ({"claim": claim(0), "marks": CANCELLED}, Step.NOTHING),
        ({"claim": claim(0), "then": "StayCordoned"}, Step.NOTHING),
    ],
)
def test_the_command_runs_only_for_a_drained_node_that_nobody_has_claimed(given, step):
    assert rule(situation(**given), set()).step is step


def test_a_rerun_sets_aside_only_the_claim_that_it_saw():
    assert rule(situation(claim=claim()), {"theirs"}).step is Step.RUN
    assert rule(situation(claim=claim()), {"an earlier one"}).step is Step.CLAIMED


@pytest.mark.parametrize("written", ["mine", "[]", "{}", ""])
def test_a_claim_that_was_written_by_hand_still_counts(written):
    found = claim_in({"metadata": {"annotations": {CLAIM: written}}})
    assert rule(situation(claim=found), set()).step is Step.CLAIMED
