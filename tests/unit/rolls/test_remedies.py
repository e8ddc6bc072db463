"""What a roll says of the things that hold it: each is true, short, and has a way out."""

from dataclasses import replace

import pytest

from tests.support import outages, values
from webhook.model import names
from webhook.model.explanation import Explanation, Remedy
from webhook.model.meta import format_time, parse_time
from webhook.model.node import Reading
from webhook.model.outage import State
from webhook.model.roll import Steering
from webhook.model.roll_status import NodeStatus
from webhook.model.spec import Spec
from webhook.model.stored import Time
from webhook.plugin.show import advice, wording
from webhook.plugin.show.notes import roll_waits
from webhook.policy.admission import applied
from webhook.policy.admission.request import Change
from webhook.policy.gate import inspection
from webhook.policy.plan.case import Finding
from webhook.policy.plan.plan import Plan
from webhook.policy.plan.summary import Way
from webhook.policy.rolls import maintenance_policy, queue, summary
from webhook.policy.rolls.context import RollContext
from webhook.policy.rolls.policy_preview import PolicyPreview

THURSDAY = parse_time("2026-12-31T12:00:00Z")
WINDOW = {"days": ["Tue", "Thu"], "start": "12:00", "end": "22:00", "timeZone": "Europe/Berlin"}
FROZEN = {**WINDOW, "except": ["2026-12-31"]}
OPENS = "opens Tue 2027-01-05 12:00 CET, after the freeze of 2026-12-31"


def signalling(nodes):
    readings = (Reading(names.REBOOT_REQUIRED, "True", format_time(THURSDAY)),)
    return {name: replace(values.node(name), readings=readings) for name in nodes}


def policy(nodes="a", findings=(), **spec):
    """Returns a policy with its status, just after its nodes have begun to signal."""
    roll = outages.roll(when=[{"condition": names.REBOOT_REQUIRED}], **spec)
    plans = [Plan(roll.spec.for_node(name), (), findings) for name in nodes if findings]
    context = RollContext(roll, roll.status, THURSDAY, signalling(nodes), unsafe_plans=plans)
    entries = maintenance_policy.entries_of(context)
    status = summary.under_way(context, entries, queue.offer(context, entries), ())
    return replace(roll, status=status)


@pytest.fixture
def steps(monkeypatch):
    monkeypatch.setattr(advice, "kubectl_line", lambda *words: " ".join(words[1:]))
    return lambda roll: dict(advice.next_steps(roll))


def test_a_closed_window_and_its_freeze_are_named_before_any_node_is_due():
    status = policy(window=FROZEN).status
    assert status.message == f"waiting for the window, which {OPENS}"
    assert status.next_window == parse_time("2027-01-05T11:00:00Z")
    assert policy(window=WINDOW).status.next_window is None


def test_a_dry_run_names_a_closed_window_and_promises_no_drain():
    spec = policy(window=FROZEN, then="AwaitRelease").spec
    preview = PolicyPreview(spec, signalling("a"), [Plan(Spec("a"), (), [])])
    assert preview.warnings(dry_run=True, now=THURSDAY) == [
        "1 of its 1 node signals and can be drained: a",
        f"the window is closed, and {OPENS}",
    ]


def test_many_nodes_with_the_same_wait_share_a_line():
    assert roll_waits(policy("abcdef"), {}) == [
        "Waits (Signal): a signals (condition RebootRequired=True), and is not taken until that "
        "has lasted 300 s (forSeconds) (until 2026-12-31T12:05:01Z); likewise b, c, d and 2 more"
    ]


def test_the_headline_names_the_workload_and_only_what_the_remedy_adds(steps):
    why = Explanation("data", remedies=(Remedy("disposableVolumes", ("cache", "db")),))
    findings = [Finding("EmptyDir", True, [values.pod()], why)]
    roll = policy("ab", findings, drain={"disposableVolumes": ["cache"]})
    assert roll.status.blocked.message == (
        "2 nodes cannot be drained because of Deployment ns/web (EmptyDir); if the harm is "
        "acceptable, add db to disposableVolumes under spec.drain"
    )
    roll = replace(roll, status=stuck(roll.status))
    assert "cache,db" in steps(roll)["If the harm is acceptable"]


def stuck(status):
    waits = [each.to_json() | {"stuck": True} for each in status.waiting_for]
    return type(status).parse(status.to_json() | {"waitingFor": waits})


def test_a_remedy_with_force_also_accepts_the_loss_of_the_pod():
    why = Explanation("bare", remedies=(Remedy("force", True),))
    findings = [Finding("NoController", True, [values.pod(owner=None)], why)]
    remedies = policy("a", findings, drain={"onHarm": "Refuse"}).status.blocked.remedies
    assert {each["field"]: each["value"] for each in remedies} == {
        "force": True,
        "accept": ["DataLoss"],
    }


def test_a_cause_that_no_setting_overrides_is_quoted_and_no_setting_is_offered(steps):
    why = Explanation("the budget ns/web allows nothing", "relax it")
    roll = policy("a", [Finding("DisruptionBudget", True, [values.pod()], why)])
    assert roll.status.blocked.message.endswith("the budget ns/web allows nothing; relax it")
    assert list(steps(replace(roll, status=stuck(roll.status)))) == ["To give up on a node"]


def test_the_signal_of_a_node_that_is_done_is_in_the_past():
    entry = NodeStatus("a", State.DONE, signal="label patch")
    assert wording.node_message(entry) == "its signal was: label patch"


def test_a_change_of_the_window_reads_as_it_is_typed():
    change = Steering(Time(0), "ann", "Changed", ("window",), {"window": FROZEN})
    assert change.details == ("window=Tue,Thu 12:00-22:00 Europe/Berlin except 2026-12-31",)


@pytest.mark.parametrize(
    ("applier", "editor", "warns"),
    [
        ("kubectl", "kubectl-client-side-apply", False),
        ("kubectl", "kubectl-patch", True),
        ("kustomize-controller", "kubectl-client-side-apply", True),
    ],
)
def test_whoever_applies_the_file_is_not_told_to_change_it(applier, editor, warns):
    owner = {"manager": applier, "operation": "Apply", "fieldsV1": {"f:spec": {"f:skip": {}}}}
    old = {"metadata": {"managedFields": [owner]}, "spec": {"skip": ["a"]}}
    change = Change("ann", {**old, "spec": {"skip": ["b"]}}, old, field_manager=editor)
    assert bool(applied.will_be_undone(change, ("spec",))) == warns


@pytest.mark.parametrize(
    ("remedy", "deletes"),
    [
        (Remedy("deleteScratchData", True), True),
        (Remedy("disposableVolumes", ("cache",)), True),
        (Remedy("deleteEmptyDirData", True), True),
        (Remedy("strategy", "Surge"), False),
    ],
)
def test_a_remedy_that_deletes_data_comes_with_a_caution(remedy, deletes):
    spec = policy(then="AwaitRelease").spec
    finding = Finding("EmptyDir", True, (), Explanation("it has data"))
    plans = [Plan(Spec("a"), (), [finding])]
    preview = PolicyPreview(spec, signalling("a"), plans, Way((remedy,), []))
    lines = preview.warnings(dry_run=False, now=THURSDAY)
    assert ("if the data in those volumes may be lost" in lines[-1]) == deletes


def test_a_node_that_awaits_an_operator_goes_after_the_others():
    awaits = Finding("AwaitsOperator", False, (), Explanation("its budget is closed"))
    assert inspection.of_plan(Plan(Spec("a"), (), [awaits])).goes_last.reason == "Busy"
    assert inspection.of_plan(Plan(Spec("a"), (), [])).goes_last is None
