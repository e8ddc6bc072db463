"""`--exec` runs once for each node, only on one that is drained, and its result counts."""

import json

import pytest

from tests.support.maintenances import Roll
from tests.support.scene import until
from tests.support.servers import restart
from webhook.kube import paths
from webhook.sandbox import objects
from webhook.sandbox.kubelets import NEVER_STOPS


@pytest.fixture
def gate(scene, tmp_path):
    """A file, and a command that ends once that exists."""
    file = tmp_path / "gate"
    scene.defer(file.touch)
    return file, f"echo up; until [ -e {file} ]; do sleep 0.1; done"


def states(scene):
    status = scene.admin.get(paths.named(paths.MAINTENANCES, scene.name))["status"]
    return [each["state"] for each in status["nodes"]]


def test_a_failed_command_fails_its_node_until_it_is_run_again(scene, node, pool, run):
    later = scene.node()
    failed = run("roll", *pool, "--yes", "--reboots", "--exec=exit 3")
    assert (failed.returncode, f"--rerun={node}" in failed.stderr) == (1, True), failed
    objects.boot(scene.admin, node)
    resumed = run("resume", scene.name)
    assert (resumed.returncode, "Not resumed: " in resumed.stderr) == (1, True), resumed
    attach = (
        "roll",
        f"--attach={scene.name}",
        "--exec=echo ran $NODE; sandbox-reboot --seconds=0 $NODE",
    )
    unasked = run(*attach)
    assert (unasked.returncode, f"ran {node}" in unasked.stdout) == (1, False), unasked
    assert (states(scene)[0], scene.is_cordoned(node)) == ("Failed", True)
    asked = run(*attach, f"--rerun={node}", user="drainage-admin")
    ran = [line.split()[-1] for line in asked.stdout.splitlines() if "| ran" in line]
    assert (asked.returncode, ran) == (0, [node, later]), asked
    assert not any(map(scene.is_cordoned, scene.nodes))
    found = json.loads(run("history", node, "-ojson").stdout)["items"]
    assert [(each["execBy"], each["execOutcome"], each["execExitCode"]) for each in found] == [
        ("editor", "Failed", 3),
        ("drainage-admin", "Succeeded", 0),
    ]
    # The first drain succeeded, but its outage failed, and both commands must say so.
    shown = [run(*each, user="auditor").stdout.splitlines() for each in (["history"], ["audit"])]
    history, audit = ([line.split() for line in each if node in line] for each in shown)
    assert (audit, [row[6] for row in audit]) == (history, ["Failed", "Done"])


def test_a_failure_lets_no_command_run_on_a_node_that_is_drained_after_it(
    scene, node, pool, run, begin
):
    slow = scene.node()
    scene.pod("slow", slow, ("example.com/v1", "Task"), {NEVER_STOPS: "true"})
    flags = "--max-unavailable=2", "--on-harm=warn", "--yes", "--exec=echo ran; exit 3"
    process = begin("roll", *pool, *flags, until="exited with 3")
    scene.annotate_pod("slow", NEVER_STOPS, None)
    assert (process.wait(60), "| ran" in process.stdout.read()) == (1, False)
    run("cancel", scene.name)
    late = run("roll", f"--attach={scene.name}", f"--rerun={node}", "--exec=:")
    assert (late.returncode, "has ended" in late.stderr) == (2, True), late


def test_a_plugin_that_is_still_attached_goes_on_once_the_failed_node_is_skipped(
    scene, node, pool, run, begin, gate
):
    busy, last = scene.node(), scene.node()
    started = f"{gate[0]}.started"
    fails = f"until [ -e {started} ]; do sleep 0.1; done; exit 3"
    cases = f"{node}) {fails};; {busy}) touch {started}; {gate[1]};; {last}) touch {gate[0]};;"
    flags = "--yes", "--max-unavailable=2", "--settle=0", f"--exec=case $NODE in {cases} esac"
    process = begin("roll", *pool, *flags, until="exited with 3")
    run("skip", scene.name, node)
    assert (process.wait(60), states(scene)) == (0, ["Skipped", "Done", "Done"])


def test_a_dead_plugins_claim_is_named_and_needs_rerun(scene, node, pool, run, begin, gate):
    begin("roll", *pool, "--yes", "--exec", gate[1], until="| up").kill()
    scene.cordon(node, False)
    run("resume", scene.name)
    attach = "roll", f"--attach={scene.name}", "--settle=0", "--exec=echo ran"
    unasked = begin(*attach, until=f"{node}: claimed by editor on ")
    unasked.kill()
    assert "| ran" not in unasked.stdout.read()
    asked = run(*attach, f"--rerun={node}")
    assert (asked.returncode, asked.stdout.count("| ran")) == (0, 1), asked


def test_nothing_passes_on_a_drained_mark_that_no_sidecar_vouches_for(
    sandbox, scene, node, run, begin, tmp_path
):
    roll = Roll(scene)
    drainage = roll.node_is(node, "Drained")["drainage"]
    sandbox.sidecars[0].stop(gently=True)
    try:
        scene.pod("late", node)
        for result in (run("wait", each, user="viewer") for each in (node, drainage)):
            assert (result.returncode, "no sidecar is running" in result.stdout) == (1, True), (
                result
            )
        paused = run("pause", roll.name)
        assert (paused.returncode, "the request stands" in paused.stderr) == (2, True), paused
        roll.resume()
        attach = "roll", f"--attach={roll.name}", f"--exec=touch {tmp_path}/ran"
        begin(*attach, until="no sidecar is running")
        until(
            "the claim",
            lambda: "exec-claim" in str(scene.drainage(drainage)["metadata"]["annotations"]),
        )
    finally:
        restart(sandbox.sidecars)
    until("the pod to be seen", lambda: scene.marks(node).get("Drained") != "True")
    assert (run("wait", node).returncode, list(tmp_path.iterdir())) == (1, [])


def test_a_node_that_never_went_down_fails(scene, node, pool, run):
    result = run("roll", *pool, "--yes", "--reboots", "--return-seconds=3", "--exec=exit 255")
    assert (result.returncode, states(scene), scene.is_cordoned(node)) == (1, ["Failed"], True)


def test_a_cancel_lets_the_command_end_and_uncordons_nothing(scene, node, begin, gate):
    roll, command = Roll(scene), f"--exec={gate[1]}; echo ended"
    process = begin("roll", f"--attach={roll.name}", "--settle=0", command, until="| up")
    roll.cancel()
    roll.reaches("Cancelled")
    gate[0].touch()
    assert ("| ended" in process.stdout.read(), process.wait()) == (True, 1)
    assert scene.is_cordoned(node)


def test_two_plugins_retire_each_node_once(scene, pool, run, begin, tmp_path):
    nodes = [scene.node() for _ in range(4)]
    command = f"--exec=echo $NODE >> {tmp_path}/ran"
    flags = "--then=StayCordoned", "--max-unavailable=2", "--yes"
    first = begin("roll", *pool, *flags, command, until=" created")
    assert (run("roll", f"--attach={scene.name}", command).returncode, first.wait(60)) == (0, 0)
    assert sorted((tmp_path / "ran").read_text().split()) == nodes
    assert all(map(scene.is_cordoned, nodes))


def test_after_ctrl_c_the_claim_stays_open_and_the_node_cordoned(scene, node, terminal, run):
    stubborn = "trap 'exit 0' INT; echo ready; sleep 60"
    screen = terminal(f'kubectl drainage roll {node} -y --name {scene.name} --exec "{stubborn}"')
    screen.shows("| ready")
    screen.shows(f"Maintenance {scene.name}: Running, 0/1 done")
    screen.type("\x03")
    assert screen.exit_code() == 130
    screen.shows(f"To follow again: kubectl drainage roll --attach maintenance/{scene.name} ")
    assert not any("━" in each for each in screen.lines)
    assert " no result (editor on " in run("status", scene.name).stdout
    assert scene.is_cordoned(node)
