import csv

import pytest

from tests.support.values import T0, drainage, drainage_json
from webhook.kube.errors import Unreachable
from webhook.model.drainage import Drainage
from webhook.model.explanation import Explanation, Remedy
from webhook.model.roll import Roll
from webhook.model.roll_status import LastWindow, WhyLeft
from webhook.model.status import Hold, PodNote, Status
from webhook.model.stored import Time
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.plugin.errors import explain
from webhook.plugin.parsing.name import TypedName, parse_names
from webhook.plugin.parsing.times import Moment
from webhook.plugin.records.rows import as_csv, export
from webhook.plugin.show import wording
from webhook.plugin.show.notes import notes, roll_waits, waiting
from webhook.plugin.show.plan import finding_text, first_cause, headline
from webhook.plugin.show.screen import text
from webhook.policy.records import rows as records


def test_the_clusters_words_are_harmless_and_otherwise_unchanged():
    shown = text("\x1b[2J[red]spec.force\x9b\u202e\n!")
    assert (shown.plain, shown.spans) == ("[2J[red]spec.force !", [])


def test_a_remedy_names_the_flag_and_other_words_are_left_alone():
    why = Explanation("set spec.force", remedies=(Remedy("ignoreDaemonSets", True),))
    found = notes(Status(blockers=(PodNote("ns", "p", "DaemonSet", why, stuck=True),)))
    assert [each.message for each in found] == [
        "ns/p is stuck (DaemonSet): set spec.force (use --ignore-daemonsets to leave them in place)"
    ]


def test_each_cause_is_given_once_and_what_is_not_listed_is_counted():
    why = Explanation("the budget is spent")
    status = Status(
        held=(Hold("DisruptionBudget", 60, why),),
        blockers=(PodNote("ns", "p", "DisruptionBudget", why),),
        blockers_omitted=61,
        attached_volumes=("pv-1",),
    )
    assert [each.message for each in notes(status)] == [
        "60 pods (ns/p and 59 more) waiting (DisruptionBudget): the budget is spent",
        "2 more pods held for other causes",
        "1 volume still attached: pv-1",
    ]


@pytest.mark.parametrize(
    ("plan", "verdict"),
    [
        ({"safe": True}, "safe"),
        ({"safe": False}, "not safe: NoRoom, Unchecked"),
    ],
)
def test_a_plan_leads_with_whether_it_is_safe(plan, verdict):
    harms = {"NoRoom": True, "AlreadyCordoned": False, "Unchecked": False}
    findings = [{"reason": key, "stuck": False, "harm": harm} for key, harm in harms.items()]
    rest = {"node": "a", "outcome": "Clear", "truncated": False, "pods": [], "findings": findings}
    assert headline(rest | plan).plain == f"Node a: Clear, 0 pods; {verdict}"


@pytest.mark.parametrize(
    ("reason", "cell"),
    [
        *((each, f"'{each}") for each in ("=A1", "+1", "-1", "@SUM(A1)", "1.10", "007", "1e5")),
        ("\t =A1", "'=A1"),
        ('a,"b"\r\n=A1\x1b', 'a,"b" =A1'),
        *((each, each) for each in ("192.168.1.67", "می\u200cشود", "👩\u200d💻")),
    ],
)
def test_a_csv_cell_stays_text(reason, cell):
    body = drainage_json(reason=reason, annotations={"node.cce.io/maintenance": "kernel"})
    exported = export([records.row_of(Drainage.parse(body), body, T0)], "https://u:p@h", T0)
    (row,) = csv.DictReader(as_csv(exported).splitlines())
    assert (row["reason"], row["maintenance"], row["cluster"]) == (cell, "kernel", "https://h")


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("1970-01-02", 86400), (" 1970-01-02T01:00+01:00", 86400), ("2d", T0 - 2 * 86400)],
)
def test_a_time_is_a_date_in_utc_or_an_age(typed, seconds):
    assert Moment.parse(typed).at(T0) == seconds


@pytest.mark.parametrize("typed", ["2025", "", "01/02/2025", "2025-13-01", "yesterday"])
def test_what_could_be_misread_as_a_time_is_refused(typed):
    with pytest.raises(ValueError, match="write it as 2025-01-31"):
        Moment.parse(typed)


@pytest.mark.parametrize(
    ("typed", "parsed"),
    [
        (" a\r", ("a", None)),
        ("Node/a", ("a", "node")),
        ("drainage.node.cce.io/a", ("a", "drainage")),
        ("policy/a", ("a", "policy")),
        ("pod/a", ("pod/a", None)),
    ],
)
def test_a_name_is_taken_as_kubectl_prints_it(typed, parsed):
    assert TypedName.parse(typed) == parsed


@pytest.mark.parametrize(
    "words",
    [
        ["\ufeffw-1\r", "w-2\r", "\r"],
        ["\udcff\udcfew-1\r", "w-2"],  # UTF-16, once the shell has dropped its zeros
        ["w-1,w-2"],
        ["w-1,", "w-2;"],
        ["w-1\r\nw-2\r\n"],
        ['"w-1",', "\u2018w-2\u2019"],
        ["w\u20111\u200b\u00a0w-2", "w-1"],
    ],
)
def test_a_list_of_names_is_read_as_people_paste_it(words):
    assert parse_names(words) == (TypedName("w-1"), TypedName("w-2"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["a", ""], "a name is empty"), ([","], "a name is empty"), (map(str, range(1001)), "1,000")],
)
def test_an_empty_name_and_too_many_are_refused(words, cause):
    with pytest.raises(ValueError, match=cause):
        parse_names(list(words))


@pytest.mark.parametrize("padding", range(1, 12))
def test_a_long_cause_is_cut_between_words(padding):
    finding = {
        "reason": "NoRoom",
        "stuck": True,
        "harm": False,
        "message": "x" * padding + " auto-scaler" * 30,
    }
    assert first_cause({"safe": False, "findings": [finding]}).endswith(" auto-scaler ...)")


@pytest.mark.parametrize(
    ("times", "ending"),
    [
        ({}, "m"),
        ({"until": Time(60)}, "m (until 1970-01-01T00:01:00Z at the latest)"),
        ({"stuck_after": Time(60)}, "m (needs a person if it lasts past 1970-01-01T00:01:00Z)"),
    ],
)
def test_the_end_of_a_wait_is_told_apart_from_when_it_turns_stuck(times, ending):
    assert (
        waiting(Wait(WaitReason.HELD, Ref("Node", "a"), "m", **times)) == f"Waits (Held): {ending}"
    )


def test_a_wait_that_several_nodes_share_is_shown_once():
    def wait(node):
        about = {"kind": "Deployment", "name": "web"}
        return {"reason": "NotSafe", "object": about, "message": "web blocks a, b", "node": node}

    status = {"waitingFor": [wait("a"), wait("b")]}
    body = drainage_json() | {"kind": "MaintenancePolicy", "spec": {}, "status": status}
    blocker = {"namespace": "ns", "name": "p", "reason": "Order", "message": "it goes last"}
    draining = {name: drainage(name, name, {"blockers": [blocker]}) for name in "cd"}
    assert roll_waits(Roll.parse(body), draining) == [
        "c, d: ns/p waits (Order): it goes last",
        "Waits (NotSafe): web blocks a, b",
    ]


@pytest.mark.parametrize(
    ("reason", "why"),
    [
        (WhyLeft.PAUSED, "the roll was paused"),
        (WhyLeft.BLOCKED, "some nodes could not be drained: see Deployment shop/db"),
        (WhyLeft.OUT_OF_TIME, "the window was too short"),
        (WhyLeft.NOT_RUNNING, "no sidecar was running"),
        (WhyLeft.HELD, "the roll had to wait: an alert fires"),
    ],
)
def test_the_last_window_says_which_nodes_it_left_and_why(reason, why):
    waits = (Wait(WaitReason.HELD, Ref("Node", "a"), "an alert fires"),)
    last = LastWindow(
        Time(60), reason, 12, tuple("abcd"), waits, (Ref("Deployment", "db", "shop"),)
    )
    assert wording.last_window_line(last) == (
        "The last window closed at 1970-01-01T00:01:00Z with 12 nodes left (a, b, c and 9 more), "
        f"as {why}"
    )


@pytest.mark.parametrize(
    ("stalled", "phase"), [("True", "Running but stuck"), ("False", "Running")]
)
def test_a_stuck_roll_does_not_read_as_running_well(stalled, phase):
    condition = {"type": "Stalled", "status": stalled, "reason": "r", "message": "m"}
    condition["lastTransitionTime"] = "2030-01-01T00:00:00Z"
    status = {"phase": "Running", "message": "m", "conditions": [condition]}
    body = drainage_json() | {"kind": "MaintenancePolicy", "spec": {}, "status": status}
    assert wording.headline(Roll.parse(body)) == f"MaintenancePolicy d: {phase}; m"


def test_a_request_that_gets_no_answer_later_does_not_blame_the_login():
    said = explain(Unreachable("no answer"))
    assert ("slow or restarting" in said, "login" in said) == (True, False)


def test_a_long_finding_is_wrapped_and_loses_no_word():
    message = "; ".join(["use --disposable-volumes some-volume-name"] * 14)
    finding = {"reason": "EmptyDir", "stuck": True, "harm": False, "message": message}
    shown = finding_text(finding).plain
    assert max(map(len, shown.splitlines())) <= 160
    assert " ".join(shown.split()) == f"Stops (EmptyDir): {message}"
