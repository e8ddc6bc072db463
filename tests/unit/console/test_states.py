"""The state that the console shows for a node."""

from dataclasses import replace

import pytest

from tests.unit.console.test_words import keys_of
from webhook.console.rows import node_row
from webhook.console.states import failure_of, node_state, result_of
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.explanation import Explanation
from webhook.model.meta import Condition
from webhook.model.node import Node
from webhook.model.outage import Outage, OutageCheckpoint, OutageState, State
from webhook.model.spec import Spec, Then
from webhook.model.status import Phase, PodNote, Status

STARTED = (Condition("Started", True, "Started", "", 0),)
FINISHED = (*STARTED, Condition("Finished", True, "Succeeded", "", 0))
MARKED = (Condition(names.DRAINED, True, "Succeeded", "", 0),)
STOPPED = (Condition(names.DRAINED, False, "Deleted", "", 0),)
LEFT = (PodNote("shop", "db-0", "Unconfirmed", Explanation("")),)


def node(cordoned=False, by=None, conditions=()):
    labels = {names.CORDONED_BY: by} if by else {}
    return Node(
        "", "n", "uid", 1, 0, labels, (), (), True, cordoned or bool(by), by, (), conditions
    )


def drainage(name, phase, selector="", uncordon=False, **status):
    """Named by a letter, which is also its UID and its place in time."""
    status = Status(Phase(phase), **{"node_uid": "uid", "conditions": STARTED, **status})
    spec = Spec("n", pod_selector=selector)
    return Drainage("", name, name, 1, ord(name), "", "", False, uncordon, False, spec, status)


def rebooting(state):
    done = drainage("a", "Succeeded", outage=Outage(State(state)))
    return replace(done, spec=Spec("n", then=Then.AWAIT_REBOOT))


DONE, FAILED = drainage("a", "Succeeded"), drainage("b", "Failed")
DRAINED = node(by="a", conditions=MARKED)
CASES = {
    "never drained": (node(), [], "schedulable", None),
    "cordoned by hand": (node(True), [], "cordoned", None),
    "not yet answered": (node(), [drainage("a", "")], "queued", "a"),
    "the oldest that waits": (node(), [drainage(n, "Pending") for n in "ba"], "queued", "a"),
    "running before waiting": (
        node(by="b"), [drainage("a", "Pending"), drainage("b", "Running")], "draining", "b",
    ),
    "waiting before ended": (node(by="a"), [DONE, drainage("b", "Pending")], "queued", "b"),
    "succeeded": (DRAINED, [DONE], "drained", "a"),
    "succeeded, but the mark is withdrawn": (node(by="a"), [DONE], "cordoned", "a"),
    "with volumes attached": (
        node(by="a"), [drainage("a", "Succeeded", attached_volumes=("v",))], "partial", "a",
    ),
    "pods left behind": (
        node(by="a"), [drainage("a", "Succeeded", left_behind=LEFT)], "partial", "a",
    ),
    "with a selector": (node(by="a"), [drainage("a", "Succeeded", "app=web")], "partial", "a"),
    "cancelled": (node(by="a"), [drainage("a", "Cancelled")], "cancelled", "a"),
    "timed out": (node(by="b"), [DONE, FAILED], "failed", "b"),
    "abandoned, and so never cordoned": (node(), [FAILED], "schedulable", "b"),
    "abandoned after an earlier success": (DRAINED, [DONE, FAILED], "drained", "b"),
    "failed, then uncordoned": (node(), [replace(FAILED, uncordon=True)], "schedulable", None),
    "a later one that never took the cordon": (
        DRAINED, [DONE, drainage("b", "Cancelled", conditions=())], "drained", "a",
    ),
    "drained, then uncordoned": (node(), [DONE], "schedulable", None),
    "uncordoned, with its marks still on": (node(conditions=MARKED), [DONE], "schedulable", None),
    "drained long ago, cordoned by hand since": (node(True), [DONE], "cordoned", None),
    "drained under another's cordon": (node(True, conditions=MARKED), [DONE], "drained", "a"),
    "a later drain under that cordon was deleted": (
        node(True, conditions=STOPPED), [DONE], "cordoned", None,
    ),
    "marked by a deleted one that ended alike": (
        replace(node(True, conditions=MARKED), marked_by="z"), [DONE], "cordoned", None,
    ),
    "down for its reboot": (DRAINED, [rebooting("Returning")], "returning", "a"),
    "back, while its workloads recover": (node(), [rebooting("Recovering")], "recovering", "a"),
    "cordoned while its workloads recover": (
        node(True), [rebooting("Recovering")], "cordoned", "a",
    ),
    "drained again while its workloads recover": (
        node(by="b", conditions=MARKED),
        [rebooting("Recovering"), drainage("b", "Succeeded")], "drained", "b",
    ),
    "not back in time": (DRAINED, [rebooting("Failed")], "failed", "a"),
    "done, under another's cordon": (
        node(True, conditions=MARKED), [rebooting("Done")], "cordoned", None,
    ),
    "its record deleted": (node(by="z", conditions=MARKED), [DONE], "cordoned", None),
    "an earlier node of the same name": (
        node(), [drainage("a", "Running", node_uid="old")], "schedulable", None,
    ),
}  # fmt: skip


@pytest.mark.parametrize(("subject", "drainages", "state", "source"), CASES.values(), ids=CASES)
def test_a_nodes_state_comes_from_its_cordon_and_its_drainages(subject, drainages, state, source):
    shown = node_state(subject, drainages)
    assert (shown.state, shown.drainage and shown.drainage.name) == (state, source)


@pytest.mark.parametrize(
    ("state", "shown"),
    [("Done", "done"), ("Failed", "failed"), ("Skipped", "skipped"), ("Waiting", "putOff")],
)
def test_the_record_of_a_good_drain_says_how_its_outage_ended(state, shown):
    assert result_of(rebooting(state)) == shown


def test_a_node_that_needed_no_drain_is_on_record_as_done_and_not_as_cancelled():
    spared = drainage("a", "Cancelled", conditions=(), outage=Outage(State.DONE))
    assert result_of(replace(spared, spec=Spec("n", then=Then.AWAIT_REBOOT))) == "done"


def test_a_cordon_is_offered_for_lifting_only_if_it_is_a_drainages_alone():
    assert node_row(DRAINED, [DONE])["uncordonThrough"] == "a"
    assert node_row(replace(DRAINED, cordoned_by=("us", "them")), [DONE])["uncordonThrough"] is None
    assert node_row(DRAINED, [DONE, drainage("b", "Running")])["uncordonThrough"] is None


@pytest.mark.parametrize(("cancel", "result"), [(False, "putOff"), (True, "cancelled")])
def test_a_drain_that_its_roll_has_put_off_is_not_called_cancelled(cancel, result):
    stopped = drainage("a", "Cancelled", outage=Outage(State.WAITING))
    assert result_of(replace(stopped, spec=Spec("n", then=Then.REBOOT), cancel=cancel)) == result


def failed_in(state, **more):
    outage = Outage(State.FAILED, checkpoint=OutageCheckpoint(stopped_in=state))
    return drainage("a", "Succeeded", conditions=FINISHED, outage=outage, **more)


@pytest.mark.parametrize(
    ("subject", "failure"),
    [
        (rebooting("Done"), None),
        (failed_in(OutageState.RESTARTING), "NotBack"),
        (failed_in(OutageState.RETURNING), "NotHealthy"),
        (failed_in(OutageState.RECOVERING), "NotRecovered"),
        (failed_in(OutageState.CHECKING), "TaskFailed"),
        (failed_in(OutageState.DRAINING, left_behind=LEFT), "NotFullyDrained"),
        (replace(failed_in(OutageState.DRAINED), cancel=True), "CalledOff"),
    ],
)
def test_a_failure_has_a_reason_that_both_languages_name(subject, failure):
    assert failure_of(subject) == failure
    if failure:
        assert failure in keys_of("en.js", "  reasons: {", "\n  },")
        assert failure in keys_of("zh.js", "const failures", "\n};")
