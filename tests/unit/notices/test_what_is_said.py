"""Which notices a roll gives, how they are batched, and how they read."""

import random
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tests.support import values
from webhook.model.explanation import Explanation
from webhook.model.meta import NEVER, format_time
from webhook.model.roll import Roll
from webhook.model.spec import Spec
from webhook.policy.notices import changes, closing, teams
from webhook.policy.notices.message import compose
from webhook.policy.notices.notice import Level, Notice, Topic
from webhook.policy.notices.outbox import REPEAT_SECONDS, Outbox
from webhook.policy.plan.case import Finding
from webhook.policy.plan.plan import Plan

CLOSES = int(datetime(2027, 1, 2, 5, tzinfo=UTC).timestamp())  # a Saturday
WINDOW = {"days": ["Sat"], "start": "01:00", "end": "05:00", "timeZone": "UTC"}


def roll(*nodes, kind="MaintenancePolicy", spec=None, created=values.T0, **status):
    status = {"phase": "Running", "nodes": nodes, **status}
    obj = {"kind": kind, "spec": {"then": "Reboot", **(spec or {})}, "status": status}
    return Roll.parse(values.stored(obj, uid="u", name="weekly", created=created))


def node(state, drainage="d1", name="a", **more):
    return {"name": name, "state": state, "drainage": drainage, **more}


def wait(reason, stuck=True, name="a"):
    ref = {"kind": "Node", "name": name}
    return {"reason": reason, "object": ref, "message": "why", "stuck": stuck, "node": name}


def blocked(*workloads):
    refs = [{"kind": "Deployment", "namespace": "shop", "name": each} for each in workloads]
    return {"nodeCount": 1, "nodes": ["a"], "message": "set force: true", "workloads": refs}


def unsafe(*workloads):
    return roll(node("Waiting"), waitingFor=[wait("NotSafe")], blocked=blocked(*workloads))


def topics(old, new):
    return [each.topic for each in changes.between(old.status, new)]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (node("Waiting", ""), node("Draining"), [Topic.OUT]),
        (node("Waiting", ""), node("Returning"), [Topic.OUT]),
        (node("Draining"), node("Drained"), []),
        (node("Recovering"), node("Done"), [Topic.BACK]),
        (node("Waiting", ""), node("Done"), [Topic.BACK]),
        (node("Waiting"), node("Done"), []),  # it signalled again, and stopped before its turn
        (node("Waiting", ""), node("Done", ""), []),  # it was deleted before its turn
        (node("Done", name="b"), node("Done"), []),  # a deleted namesake did it
        (node("Returning"), node("Failed"), [Topic.FAILED]),
        (node("Failed"), node("Failed"), []),
        (node("Failed"), node("Failed", "d2"), [Topic.FAILED]),
        (node("Draining"), node("Waiting"), []),
    ],
)
def test_a_node_is_told_of_when_it_goes_out_is_back_or_fails(old, new, told):
    assert topics(roll(old), roll(new)) == told


def test_a_node_that_stays_cordoned_is_not_called_back():
    new = roll(node("Done"), spec={"then": "StayCordoned"})
    assert topics(roll(node("Draining")), new) == [Topic.RETIRED]


def test_a_failure_is_told_once_with_the_cluster_the_roll_the_node_and_what_to_do():
    new = roll(node("Failed", message="it did not return"), waitingFor=[wait("Failed")])
    message = compose(changes.between(roll(node("Returning")).status, new), "prod")
    assert message.title == "policy/weekly in prod: 1 node failed"
    assert message.body.splitlines()[1:] == [
        "- a: it did not return",
        "Once it is repaired: kubectl drainage resume policy/weekly",
        "To give up on it: kubectl drainage skip policy/weekly a",
    ]


@pytest.mark.parametrize(
    ("reason", "command"),
    [
        ("TaskFailed", "resume maintenance/weekly --rerun=a"),
        ("CommandFailed", "roll --attach maintenance/weekly --rerun=a --exec CMD"),
        ("CommandOpen", "roll --attach maintenance/weekly --rerun=a --exec CMD"),
    ],
)
def test_failed_work_is_told_with_the_command_that_runs_it_again(reason, command):
    new = roll(node("Failed"), kind="Maintenance", waitingFor=[wait(reason)])
    [notice] = changes.between(roll(node("Drained")).status, new)
    assert notice.advice.splitlines()[0] == f"Once it is repaired: kubectl drainage {command}"


def test_a_wait_is_told_when_it_turns_stuck():
    waiting, stuck = (roll(waitingFor=[wait("Quorum", each)]) for each in (False, True))
    assert topics(roll(), waiting) == topics(stuck, stuck) == []
    assert topics(waiting, stuck) == [Topic.STUCK]


@pytest.mark.parametrize(
    ("phase", "ready", "topic"),
    [
        ("Succeeded", True, Topic.ENDED),
        ("Cancelled", False, Topic.ENDED),
        ("Succeeded", False, Topic.ENDED_BADLY),
        ("Failed", False, Topic.ENDED_BADLY),
    ],
)
def test_the_end_of_a_maintenance_is_trouble_if_nodes_were_missed(phase, ready, topic):
    condition = {"type": "Ready", "status": str(ready), "reason": "", "message": ""}
    condition["lastTransitionTime"] = format_time(0)
    ended = roll(kind="Maintenance", phase=phase, conditions=[condition])
    assert (topics(roll(kind="Maintenance"), ended), topics(ended, ended)) == ([topic], [])


def sent(outbox, timed_notices):
    """Returns each batch with its time, given (time, notices) in order."""
    batches = []
    for at, notices in [*timed_notices, (NEVER, ())]:
        while (due := outbox.next_due()) < at:
            batches += [(due, each) for each in outbox.take_due(due)]
        for each in notices:
            outbox.add(each, at)
    return batches


def through(*rolls, step=600):
    pairs = enumerate(pairwise(rolls))
    return [(number * step, changes.between(old.status, new)) for number, (old, new) in pairs]


def test_a_wait_that_flickers_is_told_once_and_again_only_much_later_or_after_a_resume():
    clear, stuck = roll(), roll(waitingFor=[wait("Quorum")])
    assert len(sent(Outbox(Level.ALL), through(*[clear, stuck] * 20))) == 1
    assert len(sent(Outbox(Level.ALL), through(*[clear, stuck] * 2, step=REPEAT_SECONDS))) == 2
    resumed = roll(waitingFor=[wait("Quorum")], checkpoint={"resumes": 1})
    assert len(sent(Outbox(Level.ALL), through(clear, stuck, clear, resumed))) == 2


def test_a_new_leader_that_finds_the_same_workloads_anew_tells_only_of_another():
    outbox = Outbox(Level.ALL)
    for each in changes.present_troubles(unsafe("cart", "db")):
        outbox.take_as_told(each, 0)
    assert sent(outbox, through(roll(), unsafe("db"), unsafe("cart", "db"))) == []
    [(_, [notice])] = sent(outbox, through(unsafe("db"), unsafe("db", "web")))
    assert notice.detail == "Blocked: a. set force: true."


@pytest.mark.parametrize(("seconds_a_node", "most"), [(0.1, 10), (10, 20), (300, 100)])
def test_a_thousand_nodes_give_few_short_messages_and_lose_no_news(seconds_a_node, most):
    news = [
        Notice("policy/p", t, f"n{n}", "") for n in range(1000) for t in (Topic.OUT, Topic.BACK)
    ]
    timed = [(number * seconds_a_node / 2, [each]) for number, each in enumerate(news)]
    batches = [batch for _, batch in sent(Outbox(Level.ALL), timed)]
    assert len(batches) <= most
    assert [each for batch in batches for each in batch] == news
    assert max(len(compose(each, "prod").body) for each in batches) < 400


@pytest.mark.parametrize("seed", range(5))
def test_the_first_trouble_waits_for_no_digest_and_the_level_drops_only_routine_news(seed):
    dice = random.Random(seed)
    timed = [(n * 60, [Notice("policy/p", Topic.OUT, f"n{n}", "")]) for n in range(500)]
    at, notices = dice.choice(timed)
    notices.append(failure := Notice("policy/p", Topic.FAILED, "x", ""))
    assert [t <= at + 1 for t, batch in sent(Outbox(Level.ALL), timed) if failure in batch] == [
        True
    ]
    assert sent(Outbox(Level.TROUBLE), timed) == [(at + 1, [failure])]


def left(window=WINDOW, **more):
    return roll(node("Waiting"), node("Done", name="b"), spec={"window": window}, **more)


@pytest.mark.parametrize(
    ("policy", "after", "found"),
    [
        (left(), -1, None),
        (left(), 2, CLOSES),
        (left(), 600, CLOSES),
        (left(), 3600, None),
        (left(created=CLOSES + 5), 10, None),
        (left({**WINDOW, "except": ["2027-01-02"]}), 2, None),
        (left({"except": ["2027-01-02"]}), 2 - 5 * 3600, None),
        (roll(), 2, None),
    ],
)
def test_a_closing_is_found_for_a_while_unless_a_freeze_caused_it(policy, after, found):
    assert closing.last_closing(policy, CLOSES + after) == found


def test_the_next_look_is_just_after_the_next_closing():
    looks = [closing.next_look(left(), CLOSES + each) - CLOSES for each in (-86400, -1, 1, 2)]
    assert looks == [2, 2, 2, 7 * 86400 + 2]


def test_a_closing_names_only_the_nodes_that_were_left():
    notice = closing.notice_of(left(blocked=blocked("db")), CLOSES)
    assert (notice.subject, notice.detail) == (
        "1 node left",
        "a. The window opens again at 2027-01-09T01:00:00Z. Blocked: a. set force: true.",
    )
    later = node("Waiting", since=format_time(CLOSES + 1))
    assert closing.notice_of(roll(later, node("Done"), spec={"window": WINDOW}), CLOSES) is None


def test_a_team_is_told_what_it_can_do_and_nothing_of_another_team():
    ours, theirs = values.pod(), values.pod("secret", app="bank", metadata={"namespace": "other"})
    findings = [
        Finding("Unschedulable", True, [ours, theirs], Explanation("other/secret has no room")),
        Finding("Downtime", False, [ours], Explanation("it has one replica"), harm=True),
        Finding("AwaitsOperator", False, [values.pod(app="db")], Explanation("no danger")),
    ]
    policy = unsafe("web")
    found = teams.obstacles(policy, [Plan(Spec(name), (), findings) for name in ("a", "done")])
    assert [str(each.ref) for each in found] == ["Deployment ns/web", "Deployment other/bank"]
    assert found[0].message(policy) == (
        "it keeps MaintenancePolicy weekly from draining 1 node (a): the plan has the finding "
        "Unschedulable; ask the cluster's admin for the details. Also, it has one replica; if that "
        "is acceptable, annotate its pod template with node.cce.io/accept=Downtime, or ask an "
        "admin to annotate its Namespace"
    )
    assert found[0].patience_seconds == 60
