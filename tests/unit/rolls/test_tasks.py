"""Tasks over simulated time, how a pod's end is read, and which pods are cleared away."""

import random
from dataclasses import replace

import pytest

from tests.support import outages, planning, values
from tests.support.outages import context, roll, settled, with_drain
from tests.support.values import T0
from webhook.model import names, stored
from webhook.model.explanation import Explanation
from webhook.model.meta import NEVER, format_time
from webhook.model.node import Versions
from webhook.model.outage import OutageState as S
from webhook.model.roll_spec import RollKind
from webhook.model.signal import Signal
from webhook.model.status import PodNote
from webhook.model.task import Step, TaskPhase, TaskPod
from webhook.policy.outage import events, task_pods
from webhook.policy.outage.handlers.working import MAX_REDRAINS
from webhook.policy.rolls.order import lined_up

BEGAN = {"startedAt": format_time(T0)}
RUNNING = {"phase": "Running", "containerStatuses": [{"name": "a", "state": {"running": BEGAN}}]}


def ended(code, reason="Error", pod_reason=""):
    state = {"terminated": {**BEGAN, "exitCode": code, "reason": reason}}
    containers = [{"name": "a", "state": state}]
    phase = "Failed" if code or pod_reason else "Succeeded"
    return {"phase": phase, "reason": pod_reason, "containerStatuses": containers}


def pod(name="p", status=None, of="d", step="run", bound=True, created=T0):
    labels = {names.TASK_OF: of, names.TASK_STEP: step}
    meta = {"name": name, "uid": name, "labels": labels, "creationTimestamp": format_time(created)}
    spec = {"containers": [{"image": "i"}], "nodeName": "a" if bound else ""}
    return TaskPod.parse({"metadata": meta, "spec": spec, "status": status or {}})


def with_pod(given, status=None, bound=True, step=Step.RUN):
    made = pod(given.outage.task(step).pod, status, given.drainage.uid, step, bound)
    return settled(replace(given, task_pods={made.name: made}))[0]


def started(then="AwaitRelease", of=None):
    """An outage whose `run` task has a pod on record."""
    return with_pod(outages.drained(of, then=then, tasks={"run": "t"}), bound=False)


def later(given, seconds, **changes):
    return settled(replace(given, now=given.now + seconds, **changes))[0]


@pytest.mark.parametrize(
    ("status", "phase"),
    [
        (ended(0, "Completed"), TaskPhase.SUCCEEDED),
        (ended(255, "Unknown"), TaskPhase.CUT_OFF),
        (ended(143, pod_reason="Terminated"), TaskPhase.CUT_OFF),
        (ended(1), TaskPhase.FAILED),
        (ended(137, "OOMKilled"), TaskPhase.FAILED),
        (ended(137, pod_reason="DeadlineExceeded"), TaskPhase.FAILED),
        ({"phase": "Failed", "reason": "NodeShutdown"}, TaskPhase.FAILED),
    ],
)
def test_a_reboot_excuses_only_an_end_that_it_could_have_caused(status, phase):
    before = with_pod(started("AwaitReboot"), status)
    assert before.outage.task(Step.RUN).phase is not TaskPhase.CUT_OFF
    after = later(before, 5, node=replace(before.node, boot_id="new"))
    assert after.outage.task(Step.RUN).phase is phase


def test_a_pod_that_never_starts_is_taken_back_and_a_resume_tries_again():
    failed = later(with_pod(started(of=roll())), 600)
    assert (failed.state, "did not start" in failed.outage.message) == (S.FAILED, True)
    (stuck,) = failed.task_pods.values()
    assert task_pods.evict_at(stuck, failed.drainage, [stuck]) == 0
    resumed = roll(annotations={names.RESUMES: "1"})
    assert later(failed, 1, task_pods={}, roll=resumed).state is S.RETRYING
    # The kubelet was quicker than the eviction.
    assert later(with_pod(failed, RUNNING), 1, roll=resumed).state is S.FAILED


def test_a_task_that_outlasts_the_nodes_time_is_left_to_end_and_then_counts():
    failed = later(with_pod(started(of=roll()), RUNNING), 3601)
    (running,) = failed.task_pods.values()
    assert (failed.state, task_pods.evict_at(running, None, [running])) == (S.FAILED, NEVER)
    resumed = roll(annotations={names.RESUMES: "1"})
    assert later(with_pod(failed, ended(0)), 1, roll=resumed).outage.state == "Done"


def test_a_pause_between_the_task_and_the_reboot_repeats_nothing():
    running = with_pod(started("Reboot", roll()), RUNNING)
    paused = with_pod(replace(running, roll=outages.paused(running.roll)), ended(0))
    assert (paused.state, paused.outage.reboot) == (S.PAUSED, None)
    closed = replace(paused.drainage, window_closes=T0 + 5)
    held = later(paused, 10, drainage=closed, next_window=(T0 + 9000, T0 + 9100))
    assert (held.state, held.node.unschedulable) == (S.AWAITING_WINDOW, True)
    assert [each.stuck for each in held.outage.waiting_for] == [True]
    asked = later(held, 8990, roll=running.roll)
    assert (asked.outage.reboot.not_after, asked.outage.task(Step.RUN).attempt) == (T0 + 9100, 1)


@pytest.mark.parametrize("is_created_at_once", [True, False])
def test_a_policy_that_is_created_again_goes_on_to_the_reboot_and_repeats_no_task(
    is_created_at_once,
):
    running = with_pod(started("Reboot", roll()), RUNNING)
    namesake = replace(running.roll, uid="new")
    failed = with_pod(replace(running, roll=namesake if is_created_at_once else None), ended(0))
    failed = later(failed, 1, roll=namesake)
    assert (failed.state, failed.node.unschedulable, failed.outage.reboot) == (S.FAILED, True, None)
    assert "was deleted before the work on the node was finished" in failed.outage.message
    asked = later(failed, 1, roll=replace(namesake, resumes=1))
    assert (asked.state, asked.outage.task(Step.RUN).attempt) == (S.WORKING, 1)
    assert asked.outage.reboot.not_after > asked.now
    deleted_again = later(asked, 1, roll=None)
    assert deleted_again.outage.reboot.not_after == deleted_again.now


def test_a_cancelled_outage_stays_open_until_its_task_has_a_result():
    running = with_pod(started(), RUNNING)
    uncordoned = replace(running.node, unschedulable=False, cordon_owner=None)
    cancelled = later(running, 1, drainage=replace(running.drainage, cancel=True), node=uncordoned)
    assert (cancelled.state, cancelled.outage.waiting_for[0].reason) == (S.SKIPPED, "TaskRunning")
    closed = with_pod(cancelled, ended(3))
    assert (closed.state, closed.outage.task(Step.RUN).exit_code) == (S.CLOSED, 3)


def test_a_lone_task_leaves_a_node_cordoned_that_an_earlier_drain_took_out():
    running = with_pod(started(), RUNNING)
    status = running.drainage.status
    status = replace(status, found_cordoned=True)
    done = with_pod(replace(running, drainage=replace(running.drainage, status=status)), ended(0))
    assert (done.outage.state, done.node.unschedulable) == ("Done", True)


WORK = [{"awaitCommand": True}, {"tasks": {"run": "t"}}]


@pytest.mark.parametrize(("work", "state"), [({}, "Done"), *((each, "Failed") for each in WORK)])
def test_a_dead_node_is_done_only_if_no_work_was_to_follow_its_drain(work, state):
    running, _ = settled(context(drain="Running", of=roll(), then="StayCordoned", **work))
    drainage = with_drain(running, "Succeeded").drainage
    left = (PodNote("ns", "p", "Unconfirmed", Explanation("its node is dead")),)
    drainage = replace(drainage, status=replace(drainage.status, left_behind=left))
    assert later(running, 1, drainage=drainage).outage.state == state


@pytest.mark.parametrize(("work", "is_safe"), [({}, True), *((each, False) for each in WORK)])
def test_a_pod_that_would_come_back_is_unsafe_wherever_work_needs_an_empty_node(work, is_safe):
    sticky = values.pod(tolerations=[{"operator": "Exists"}])
    plan = planning.plan([sticky], {"then": "AwaitRelease", **work})
    (returns,) = (each for each in plan.found if "Returns" in (each.reason, each.risk))
    assert returns.is_danger != is_safe


@pytest.mark.parametrize("then", ["AwaitRelease", "Reboot", "StayCordoned"])
def test_pods_that_keep_landing_end_in_a_backoff_or_in_a_wait_for_a_person(then):
    """A put-off node that keeps its cordon is due at once, so it would get Drainages for ever."""
    running, _ = settled(context(drain="Running", of=roll(), then=then, tasks={"run": "t"}))
    last_try = running.with_checkpoint(stored.replace(running.checkpoint, redrains=MAX_REDRAINS))
    given, _ = settled(with_drain(last_try, "Succeeded"), [values.pod()])
    if then == "StayCordoned":
        (wait,) = given.outage.waiting_for
        assert (given.outage.again, wait.reason, wait.stuck) == (False, "PodsArrived", True)
    else:
        assert (given.node.unschedulable, given.outage.blocked_by.name) == (False, "p")


def test_a_lone_drainage_tries_its_before_task_ever_less_often_and_then_tells_a_person():
    given = context(drain="Pending", then="AwaitRelease", tasks={"before": "t"})
    pauses = []
    given = later(given, 0)
    for _ in range(7):
        given = with_pod(with_pod(given, bound=False, step=Step.BEFORE), ended(1), step=Step.BEFORE)
        (wait,) = given.outage.waiting_for
        pauses.append((wait.until - given.now, wait.stuck))
        given = later(given, wait.until - given.now)
    assert pauses == [(5 * 2**n, n == 6) for n in range(7)]


def test_finished_pods_are_kept_for_a_while_and_only_the_newest():
    old, new = pod("old", ended(1)), pod("new", ended(1), created=T0 + 1)
    good, check = pod("good", ended(0), step="before"), pod("check", RUNNING, step="after")
    foreign, pods = pod("theirs", ended(0), of=""), [old, new, good, check]
    times = [task_pods.evict_at(each, None, pods) for each in (*pods, foreign)]
    assert times == [0, T0 + 1 + 86400, T0 + 600, 0, NEVER]


@pytest.mark.parametrize(
    ("has", "below", "stands"),
    [
        ("v1.33.9", "v1.34.3", True),
        ("v1.34.3+k3s1", "1.34.3", False),
        ("v1.9.0", "1.34", True),
        ("v1.34.2-eks-a7", " V1.34.10 ", True),
        ("", "v1.34.3", False),
    ],
)
def test_kubelet_below_compares_numbers(has, below, stands):
    node = replace(values.node(), versions=Versions(kubelet=has))
    assert (Signal(kubelet_below=below).since(node) is not None) == stands


def test_the_control_plane_goes_first_in_every_zone():
    role = {"node-role.kubernetes.io/control-plane": ""}
    labels = {
        "w2": {"z": "b"},
        "w1": {"z": "a"},
        "c2": {"z": "b", **role},
        "c1": {"z": "a", **role},
    }
    nodes = {name: replace(values.node(), name=name, labels=each) for name, each in labels.items()}
    spec = roll(RollKind.MAINTENANCE, nodeNames=list(nodes), topologyKey="z").spec
    assert [each.name for each in lined_up(spec, nodes)] == ["c1", "c2", "w1", "w2"]


@pytest.mark.parametrize("seed", range(150))
def test_whatever_happens_a_run_starts_once_and_is_not_put_off_after(seed):
    dice = random.Random(seed)
    then, of = dice.choice(["AwaitRelease", "AwaitReboot", "Reboot", "StayCordoned"]), roll()
    named = {step.value: "t" for step in Step if step is Step.RUN or dice.random() < 0.5}
    given, pods, ran = context(drain="Pending", of=of, then=then, tasks=named), {}, set()
    given = replace(given, task_pods=pods)
    for _ in range(60):
        status, node = given.drainage.status, given.node
        if not status.phase.ended:
            if events.stop_message(given):
                given = with_drain(given, "Cancelled")
            elif status.started:
                given = with_drain(given, "Succeeded")
            elif given.state is S.PREPARED or "before" not in named:
                given = with_drain(given, "Running")
        changes = [
            {"now": given.now + dice.choice([1, 40, 700])},
            {"roll": replace(of, paused=dice.random() < 0.5, resumes=dice.randrange(9))},
            {"node": replace(node, ready=dice.random() < 0.8, boot_id=str(dice.randrange(2)))},
        ]
        if dice.random() < 0.1:
            closed = replace(given.drainage, window_closes=given.now)
            changes = [{"drainage": closed, "next_window": (given.now + 900, NEVER)}]
        given, wake_at = settled(replace(given, **dice.choice([*changes, {}, {}])))
        assert wake_at > given.now, "it does not spin"
        assert settled(given)[0].outage == given.outage, "a second step changes nothing"
        assert given.outage.waiting_for or not given.outage.state.active
        assert not (ran and given.outage.again)
        for each in list(pods.values()):
            is_evicted = task_pods.evict_at(each, given.drainage, list(pods.values())) <= given.now
            if is_evicted or dice.random() < 0.03:
                del pods[each.name]
            elif each.is_bound and not each.end and dice.random() < 0.6:
                end = dice.choice([RUNNING, ended(0), ended(0), ended(1), ended(255)])
                pods[each.name] = pod(each.name, end, each.drainage_uid, each.step)
                ran |= {each.name} if each.step == Step.RUN else set()
        for run in list(task_pods.to_start(given.drainage, pods)):
            pods[run.pod] = pod(run.pod, None, given.drainage.uid, run.step, bool(run.pod_uid))
            if run.step is Step.RUN and run.pod_uid:
                assert (given.outage.drained_at is not None, given.is_paused) == (True, False)
                assert given.now < given.window_closes
        assert len(ran) <= 1
