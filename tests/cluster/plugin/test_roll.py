"""`roll`, and the commands that steer and follow a Maintenance."""

import json
import subprocess

import pytest

from tests.support.maintenances import Roll
from tests.support.scene import until
from tests.support.servers import ROOT
from webhook.kube import paths
from webhook.plugin.rolls.claims import RESULT
from webhook.sandbox import objects


@pytest.fixture
def pool(scene):
    """The flags for a roll over the scene's nodes, which is named as the scene is."""
    path = paths.named(paths.MAINTENANCES, scene.name)
    scene.defer(lambda: scene.admin.find(path) and scene.delete(path))
    return f"--selector=scene={scene.name}", f"--name={scene.name}"


def stored(scene):
    return scene.admin.find(paths.named(paths.MAINTENANCES, scene.name))


def test_bad_input_gets_every_cause_with_its_flag_and_creates_nothing(scene, node, pool, run):
    window = "--window=Caturday 01:00-05:00 Europe/Berlim"
    result = run("roll", *pool, "--yes", "--max-unavailable=0", "--by=rack", window)
    assert (result.returncode, "spec." in result.stderr, stored(scene)) == (2, False, None)
    for words in ("--by: ", "--max-unavailable: ", "--window: 'Caturday'", "mean Europe/Berlin?"):
        assert words in result.stderr


def test_only_the_nodes_that_were_shown_are_rolled(scene, node, pool, terminal):
    screen = terminal(f"kubectl drainage roll {' '.join(pool)}")
    screen.shows("Start the roll?")
    assert screen.lines[:2] == ["1 node, 1 at a time; safe", f"  {node}"]
    scene.node()
    screen.type("y\n")
    assert (screen.exit_code(), stored(scene)) == (2, None)
    screen.shows("other nodes than it did for the plan")


def test_a_roll_is_created_paused_resumed_seen_and_cancelled(scene, node, pool, run):
    later, name = scene.node(), f"maintenance/{scene.name}"
    flags = "--max-unavailable=50%", "--window=Mon\u2013Sun 00:00\u201324:00", "--soak-seconds=1m"
    made = run("roll", *pool, *flags, "--reason=kernel", "--yes", "--no-wait", "-o=json")
    spec = json.loads(made.stdout)["items"][0]["spec"]
    assert (spec["nodeNames"], spec["drain"]) == ([node, later], {"reason": "kernel"})
    assert (spec["maxUnavailable"], spec["soakSeconds"]) == ("50%", 60)
    until("the first drain", lambda: scene.marks(node).get("Drained") == "True")
    assert ": Paused, 0/2 done" in run("pause", name).stdout
    assert [scene.name, "Paused", "0/2", "editor"] in [
        line.split()[:4] for line in run("status", user="viewer").stdout.splitlines()
    ]
    assert ": Running, 0/2 done" in run("resume", scene.name).stdout
    rows = [line.split()[:3] for line in run("status", name, user="viewer").stdout.splitlines()]
    assert rows[-2:] == [[node, "-", "Drained"], [later, "-", "Waiting"]]
    assert f"left cordoned: {node}" in run("cancel", name).stdout
    assert run("wait", name, user="viewer").returncode == 1


def test_wait_does_not_pass_if_a_node_was_skipped(scene, node, run):
    skipped = scene.node(unschedulable=True)
    roll = Roll(scene)
    roll.release(node)
    result = run("wait", roll.name, user="viewer")
    assert (result.returncode, roll.status()["phase"]) == (1, "Succeeded")
    assert result.stdout.endswith(f"fully drained: {skipped}\n")


def test_wait_and_history_tell_of_a_retirements_command_and_of_lost_records(scene, node, run):
    roll = Roll(scene, then="StayCordoned")
    roll.reaches("Succeeded")
    failed = run("roll", f"--attach={roll.name}", "--exec=exit 3", user="drainage-admin")
    assert failed.returncode == 1
    assert run("wait", roll.name).stdout.endswith(f"has failed, or has not ended, for: {node}\n")
    found = run("history", f"--node={node}", "--user=drainage-admin", "-ojson").stdout
    (row,) = json.loads(found)["items"]
    assert (row["requester"], row["execBy"]) == ("editor", "drainage-admin")
    scene.delete(paths.named(paths.DRAINAGES, row["name"]))
    result = run("wait", roll.name)
    assert (result.returncode, f"pruned or deleted: {node}" in result.stdout) == (1, True)


def test_a_node_that_never_went_down_is_not_called_late(scene, node, pool, run):
    result = run("roll", *pool, "--yes", "--reboots", "--ready-timeout=1", "--exec=exit 255")
    assert (result.returncode, "had not rebooted after 1 s" in result.stdout) == (1, True), result


def test_a_failed_command_pauses_and_runs_again_only_when_asked(scene, node, pool, run, begin):
    later = scene.node()
    failed = run("roll", *pool, "--yes", "--exec=exit 3")
    assert (failed.returncode, f"--rerun={node}" in failed.stderr) == (1, True), failed
    assert stored(scene)["metadata"]["annotations"]["node.cce.io/paused"] == "true"
    attach = "roll", f"--attach={scene.name}", "--settle=0", "--exec=echo ran $NODE"
    unasked = begin(*attach, until="whose command exited with 3")
    assert [scene.is_cordoned(each) for each in (node, later)] == [True, False]
    unasked.kill()
    asked = begin(*attach, f"--rerun={node}", until="not run while the Maintenance is paused")
    run("resume", scene.name)
    ran = [line.split()[-1] for line in asked.stdout if "| ran" in line]
    assert (asked.wait(), ran) == (0, [node, later])
    assert not any(map(scene.is_cordoned, scene.nodes))


def test_an_attach_finishes_what_a_dead_plugin_left(scene, node, run, begin):
    roll = Roll(scene)
    drainage = roll.node_is(node, "Drained")["drainage"]
    dead = begin("roll", f"--attach={roll.name}", "--exec=true", until="running the command")
    until("the result", lambda: RESULT in scene.drainage(drainage)["metadata"]["annotations"])
    dead.kill()
    objects.boot(scene.admin, node)
    result = run("roll", f"--attach={roll.name}", "--exec=false", user="drainage-admin")
    assert (result.returncode, scene.is_cordoned(node)) == (0, False), result


def test_a_cancel_lets_the_command_end_and_uncordons_nothing(scene, node, begin, tmp_path):
    roll, gate = Roll(scene), tmp_path / "gate"
    command = f"--exec=until [ -e {gate} ]; do sleep 0.1; done; echo ended"
    scene.defer(gate.touch)
    process = begin("roll", f"--attach={roll.name}", "--settle=0", command, until="running the")
    roll.cancel()
    roll.reaches("Cancelled")
    gate.touch()
    assert ("| ended" in process.stdout.read(), process.wait()) == (True, 1)
    assert scene.is_cordoned(node)


def test_two_plugins_retire_each_fully_drained_node_once(scene, run, begin, tmp_path):
    abandoned, *drained = (scene.node() for _ in range(4))
    scene.pod("bare", abandoned)
    roll = Roll(scene, then="StayCordoned", onFailure="Continue", maxUnavailable=2)
    attach = "roll", f"--attach={roll.name}", f"--exec=echo $NODE >> {tmp_path}/ran"
    other = begin(*attach, until=scene.name)
    assert (run(*attach).returncode, other.wait()) == (1, 1)
    assert sorted((tmp_path / "ran").read_text().split()) == drained
    assert all(map(scene.is_cordoned, drained))


def test_a_plan_says_whether_its_nodes_can_all_be_out_at_once(scene, run):
    nodes = [scene.node(), scene.node()]
    scene.deploy("web", on=nodes[0])
    result = run("plan", *nodes, "--strategy=surge", "--strict", "-o=json")
    plans = json.loads(result.stdout)
    assert [each["safe"] for each in plans["items"]] == [True, True]
    assert (result.returncode, plans["together"]["safe"]) == (1, False)
    unknown = run("plan", *nodes, "--pod-selector=app=web")
    assert (unknown.returncode, "\nAll out at once: unknown" in unknown.stdout) == (0, True)
    scene.node()
    safe = run("plan", *nodes, "--strategy=surge", "--strict")
    assert (safe.returncode, "\nAll out at once: safe\n" in safe.stdout) == (0, True)


def test_the_example_is_admitted(scene, sandbox):
    node = scene.node(labels={"topology.kubernetes.io/zone": "a"})
    example = (ROOT / "examples/Maintenance.yaml").read_text()
    mine = example.replace("pool=web", f"scene={scene.name}")
    made = sandbox.kubectl("create", "-f-", "--dry-run=server", "-ojson", user="editor", stdin=mine)
    assert json.loads(made.stdout)["spec"]["nodeNames"] == [node]


def test_after_ctrl_c_the_roll_goes_on_and_the_claim_stays_open(scene, node, pool, terminal, run):
    screen = terminal(f"kubectl drainage roll {' '.join(pool)} -y --exec 'echo up; sleep 60'")
    screen.shows("| up")
    screen.shows(f"Maintenance {scene.name}: Running, 0/1 done")
    screen.type("\x03")
    assert screen.exit_code() == 130
    screen.shows("To follow again: ")
    assert not any("━" in each for each in screen.lines)
    shown = run("status", scene.name).stdout
    assert (": Running, " in shown, " claimed (" in shown) == (True, True), shown
    assert scene.is_cordoned(node)


def test_the_manuals_loop_for_a_playbook_works(scene, node, pool, sandbox, run):
    section = (ROOT / "docs/maintenance.md").read_text().split("## A playbook's loop")[1]
    script = section.split("```")[1].removeprefix("sh")
    for theirs, ours in [
        ("-l pool=db --name patch", " ".join(pool)),
        ("ansible-playbook patch.yaml --limit", "echo worked on"),
        ("patch", scene.name),
        ("sleep 5", "sleep 1"),
    ]:
        script = script.replace(theirs, ours)
    result = subprocess.run(
        script, shell=True, env=sandbox.environment("editor"), capture_output=True, text=True
    )
    assert (result.returncode, result.stdout.count(f"worked on {node}")) == (0, 1), result
    change = json.loads(run("status", scene.name, "--watch", "-o=json").stdout)
    assert (change["type"], change["object"]["status"]["phase"]) == ("ADDED", "Succeeded")
