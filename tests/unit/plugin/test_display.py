"""What is printed while following, when there is no terminal."""

import io

import pytest
from rich.console import Console

from tests.support.values import drainage
from webhook.plugin.show.display import Display
from webhook.plugin.show.rows import drainage_row


def log(*frames, verbose=False, runs_commands=False, **spec):
    """Returns the lines that are printed for these pairs of a time and a status."""
    file, now = io.StringIO(), 0
    display = Display(Console(file=file, width=500), verbose, lambda: now)
    for time, status in frames:
        now = time
        row = drainage_row(
            drainage(status=status, **{"then": "AwaitReboot", **spec}), runs_commands
        )
        display.show({"a": row})
    return file.getvalue().splitlines()


def held(*pods, message="web is not Ready", stuck=False):
    cause = {"reason": "ReplacementNotReady", "message": message, "stuck": stuck}
    return {
        "phase": "Running",
        "message": f"{len(pods)} left",
        "held": [{**cause, "pods": len(pods)}],
        "blockers": [{**cause, "namespace": "ns", "name": each} for each in pods],
    }


def outage(state, reason, stuck=False):
    wait = {"reason": reason, "object": {"kind": "Node", "name": "a"}, "message": "m"}
    return {
        "phase": "Succeeded",
        "outage": {"state": state, "waitingFor": [wait | {"stuck": stuck}]},
    }


def test_a_short_wait_is_not_printed():
    assert log((0, {}), (1, held("p")), (10, held("p")), (12, held("q"))) == ["a: Running"]


def test_a_long_wait_is_printed_once_however_its_words_and_pods_change():
    frames = (
        (0, held("p", "q")),
        (10, held("p", "q")),
        (11, held("q", message="other")),
        (99, held("q")),
    )
    assert log(*frames) == [
        "a: Running",
        "a: 2 pods (ns/p, ns/q) waiting (ReplacementNotReady): web is not Ready",
    ]


def test_a_stuck_wait_is_printed_at_once():
    frames = [(time, held("p", stuck=True)) for time in (0, 20)]
    assert (
        log(frames[0])
        == log(*frames)
        == ["a: Running", "a: ns/p is stuck (ReplacementNotReady): web is not Ready"]
    )


def test_a_long_wait_that_only_the_message_names_is_printed():
    status = {"phase": "Running", "message": "waiting for a volume to detach"}
    assert log((0, status), (9, status)) == ["a: Running"]
    assert log((0, status), (10, status), (30, status))[1:] == [f"a: {status['message']}"]


def test_verbose_prints_every_change_at_once():
    assert log((0, held("p")), (0, held("p")), (1, held("p", message="other")), verbose=True) == [
        "a: Running: 1 left",
        "a: ns/p waits (ReplacementNotReady): web is not Ready",
        "a: ns/p waits (ReplacementNotReady): other",
    ]


@pytest.mark.parametrize(
    ("runs_commands", "drained"), [(True, "a: Drained"), (False, "a: Drained. Waits (Reboot): m")]
)
def test_a_slow_but_healthy_reboot_prints_only_its_states(runs_commands, drained):
    steps = ("Drained", "Reboot"), ("Returning", "NodeNotReady"), ("Recovering", "Soak")
    frames = [(300 * n + t, outage(*step)) for n, step in enumerate(steps) for t in (0, 200)]
    assert log(*frames, runs_commands=runs_commands) == [drained, "a: Returning", "a: Recovering"]


def test_slow_but_healthy_tasks_and_the_agents_reboot_add_no_line():
    def task(step, phase):
        run = {"step": step, "name": step, "attempt": 1, "pod": step, "phase": phase}
        end = {"exitCode": 0, "message": f"{step} ok"} if phase == "Succeeded" else {}
        return {**run, **end, "askedAt": "2030-01-01T00:00:00Z"}

    def at(state, reason, *runs):
        status = outage(state, reason) if reason else {"phase": "Succeeded", "outage": {}}
        status["outage"] |= {"state": state, "tasks": list(runs)}
        return status

    before, run, after = (task(each, "Succeeded") for each in ("before", "run", "after"))
    steps = (
        at("Waiting", "TaskRunning", task("before", "Running")) | {"phase": "Pending"},
        at("Drained", "TaskRunning", before, task("run", "Running")),
        at("Drained", "Reboot", before, run),
        at("Returning", "NodeNotReady", before, run),
        at("Recovering", "TaskRunning", before, run, task("after", "Running")),
        at("Done", None, before, run, after),
    )
    frames = [(300 * n + t, step) for n, step in enumerate(steps) for t in (0, 200)]
    assert log(*frames, then="Reboot", tasks={e: e for e in ("before", "run", "after")}) == [
        "a: Pending, until the task before has passed",
        "a: Drained, and next it runs the task run and is rebooted by the agent",
        "a: Returning",
        "a: Recovering, and the task after must pass",
        "a: Done; the task before says: before ok; the task run says: run ok; "
        "the task after says: after ok",
    ]


def test_a_routine_wait_is_printed_when_it_turns_stuck():
    frames = [
        (n, outage("Returning", "NodeNotReady", stuck)) for n, stuck in enumerate([False, True])
    ]
    assert log(*frames) == ["a: Returning", "a: Stuck (NodeNotReady): m"]


def test_a_task_that_passed_does_not_speak_for_a_failed_node():
    run = {"step": "run", "name": "t", "attempt": 1, "pod": "p", "phase": "Succeeded"}
    run |= {"askedAt": "2030-01-01T00:00:00Z", "exitCode": 0, "message": "all is well"}
    status = outage("Failed", "Failed", stuck=True)
    status["outage"]["tasks"] = [run]
    assert log((0, status))[0] == "a: Failed; earlier, the task t passed: all is well"


def test_a_drain_of_some_pods_does_not_read_as_an_empty_node():
    status = {"phase": "Succeeded", "message": "node has been drained"}
    assert drainage_row(drainage(status=status, podSelector="app!=db")).message == (
        "node has been drained; pods that do not match app!=db were left in place"
    )


def test_a_node_that_is_done_says_why_even_before_its_roll_knows():
    done = {"phase": "Cancelled", "outage": {"state": "Done", "message": "nothing to do"}}
    assert log((0, done)) == ["a: Done: nothing to do"]
