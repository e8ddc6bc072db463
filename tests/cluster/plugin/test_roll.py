"""`roll`, and the commands that steer and follow a Maintenance."""

import json
import shlex

from tests.support.maintenances import PLAIN, Roll
from tests.support.scene import EMPTY_DIR, until
from tests.support.servers import ROOT
from webhook.kube import admitted, paths
from webhook.model import names
from webhook.model.window import Window
from webhook.plugin.cluster.steering import has_answered_skip
from webhook.sandbox.kubelets import NEVER_STOPS


def stored(scene):
    return scene.admin.find(paths.named(paths.MAINTENANCES, scene.name))


def wait_reasons(scene):
    return [each["reason"] for each in stored(scene)["status"].get("waitingFor", ())]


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


def offered(result, purpose):
    """The arguments of the command that it suggests."""
    (line,) = (each for each in result.stderr.splitlines() if each.startswith(purpose))
    return shlex.split(line.partition(": kubectl drainage ")[2])


def test_a_refusal_groups_its_findings_and_gives_one_command_that_lifts_them(scene, pool, run):
    nodes = [scene.node() for _ in range(3)]
    for node in nodes:
        scene.deploy(f"cache-{node[-1]}", on=node, volumes=EMPTY_DIR)
    scene.deploy("agent", 3, kind="DaemonSet")
    command = "--exec", "echo  'two  spaces'"
    refused = run("--context=sandbox", "roll", *pool, "--strategy=rolling", *command, "--dry-run")
    assert (refused.returncode, refused.stdout.count("3 findings. Nodes: ")) == (1, 2), refused
    assert len(refused.stdout.splitlines()) < 10
    assert max(map(len, refused.stdout.splitlines())) <= 160
    again = offered(refused, "To override all of this")
    assert {*pool, *command, "--context=sandbox", "--disposable-volumes", "Surge"} <= set(again)
    assert ("--strategy=rolling" in again, run(*again).returncode) == (False, 0)
    assert (run("roll", *pool, "--yes").returncode, stored(scene)) == (1, None)


def test_a_roll_is_created_steered_and_cancelled_and_its_record_says_by_whom(
    scene, node, pool, run
):
    skipped, last, name = scene.node(), scene.node(), f"maintenance/{scene.name}"
    flags = (
        "--window=Mon\u2013Sun 00:00\u201324:00 Asia/Tokyo",
        "--soak-seconds=1m",
        "--wait-for=none",
    )
    made = run("roll", *pool, *flags, "--ignore-daemonsets=false", "-y", "--no-wait", "-o=json")
    spec = json.loads(made.stdout)["items"][0]["spec"]
    assert (spec["nodeNames"], spec["soakSeconds"]) == ([node, skipped, last], 60)
    assert spec["drain"] == {
        "ignoreDaemonSets": False, "waitFor": [], "strategy": "Surge", "onHarm": "Refuse",
        "deleteScratchData": True, "minReadySeconds": 30,
    }  # fmt: skip
    until("the first drain", lambda: scene.marks(node).get("Drained") == "True")
    assert ": Paused, 0/3 done" in run("pause", name).stdout
    assert [scene.name, "Paused", "0/3", "editor"] in [
        line.split()[:4] for line in run("status", user="viewer").stdout.splitlines()
    ]
    assert "has no node 'system'" in run("skip", name, "system").stderr
    assert run("skip", name, skipped).stdout.splitlines()[:2] == [
        f"{skipped}: Skipped; it is not cordoned",
        f"Maintenance {scene.name} stays paused until you resume it.",
    ]
    run("set", name, "--window=00:00-24:00", "--accept=downtime", user="drainage-admin")
    changed = stored(scene)["spec"]
    assert changed["window"] == {"start": "00:00", "end": "24:00"}
    assert changed["drain"] == {**spec["drain"], "accept": ["Downtime"]}
    assert ": Running, " in run("resume", scene.name).stdout
    until("the gate's answer", lambda: "Limit" in wait_reasons(scene))
    shown = run("status", name, user="viewer").stdout
    assert [node, "-", "Drained"] in [line.split()[:3] for line in shown.splitlines()]
    assert (f"{node}: Waits (Release): " in shown, "Waits (Limit): " in shown) == (True, True), (
        shown
    )
    cancelled = run("cancel", name, "--uncordon")
    assert cancelled.returncode == 1
    assert cancelled.stdout.startswith(f"Maintenance {scene.name}: cancelled, with 0 of 3 nodes")
    assert f"{node} stays cordoned, as it was drained and someone may be" in cancelled.stdout
    assert (scene.is_cordoned(node), run("wait", name, user="viewer").returncode) == (True, 1)
    record = json.loads(run("history", name, "-ojson", user="auditor").stdout)
    assert [(each["action"], each["user"]) for each in record["steered"]] == [
        ("Paused", "editor"), ("Skipped", "editor"), ("Changed", "drainage-admin"),
        ("Resumed", "editor"), ("Cancelled", "editor"),
    ]  # fmt: skip
    assert [each["node"] for each in record["items"]] == [node]
    told = run("history", name, user="auditor").stdout
    assert ("Resume requested by editor, " in told, "Resumed by" in told) == (True, False)
    assert ("drain.accept=Downtime" in told, "Cancelled by editor, " in told) == (True, True), told


def test_roll_and_wait_agree_that_a_node_that_was_missed_is_no_success(scene, node, pool, run):
    scene.node(unschedulable=True)
    result = run("roll", *pool, "--yes", "--settle=0", "--exec=true")
    assert (result.returncode, "Succeeded, 1/2 done" in result.stdout) == (1, True), result
    assert run("wait", scene.name, user="viewer").returncode == 1


def test_a_stall_ends_a_pipeline_and_an_editor_can_get_out_of_it(scene, node, pool, run, begin):
    later, name = scene.node(), f"maintenance/{scene.name}"
    process = begin("roll", *pool, "--yes", "--on-harm=warn", until=f"{node}: Drained")
    scene.pod("scratch", later, owner=("example.com/v1", "Tool"), volumes=EMPTY_DIR)
    run("uncordon", node)
    said = process.communicate(timeout=60)[0]
    assert (process.returncode, f"kubectl drainage set {name} " in said) == (1, True), said
    assert "--delete-emptydir-data" in run("status", name).stdout
    assert run("set", name, "--delete-emptydir-data").returncode == 0
    assert run("resume", name).returncode == 0
    result = run("roll", "--attach", name, "--settle=0", "--exec=true")
    assert (result.returncode, scene.get_pod("scratch")) == (0, None), result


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


def test_a_watch_of_a_maintenance_that_has_ended_ends(scene, node, pool, run):
    rolled = run("roll", *pool, f"--name={scene.name}", "--yes", "--then=StayCordoned")
    assert rolled.returncode == 0, rolled
    change = json.loads(run("status", scene.name, "--watch", "-o=json").stdout)
    assert (change["type"], change["object"]["status"]["phase"]) == ("ADDED", "Succeeded")


def test_a_policy_is_shown_steered_and_audited_by_its_name(scene, node, run):
    name, skipped = f"policy/{scene.name}", scene.node()
    spec = {"nodeSelector": f"scene={scene.name}", "when": [{"label": "patch"}], "forSeconds": 0}
    spec |= {"maxMatching": "100%", "then": "AwaitRelease"}
    admitted.submit("MaintenancePolicy", paths.POLICIES, scene.editor, spec, scene.name)
    scene.defer(scene.delete, paths.named(paths.POLICIES, scene.name))
    for command in ("pause", "status"):
        assert f"write {name}" in run(command, scene.name).stderr
    assert ": Paused" in run("pause", name).stdout
    for each in scene.nodes:
        scene.admin.patch(paths.named(paths.NODES, each), {"metadata": {"labels": {"patch": "y"}}})
    assert run("skip", name, skipped).returncode == run("resume", name).returncode == 0
    until("the drain", lambda: scene.marks(node).get("Drained") == "True")
    shown = run("status", name, user="viewer")
    assert "label patch" in shown.stdout
    assert f"Skipped on request, but still signalling: {skipped}\n" in shown.stdout
    for signal, found in (("PATCH", True), ("KernelDeadlock", False)):
        assert (node in run("history", f"--signal={signal}", user="auditor").stdout) == found
    (row,) = json.loads(run("history", name, "-ojson", user="auditor").stdout)["items"]
    assert (row["node"], row["policy"], row["signal"]) == (node, scene.name, "label patch")
    assert "cannot be cancelled" in run("cancel", name).stderr
    standing = json.loads(run("audit", "-ojson", user="auditor").stdout)["maintenancePolicies"]
    assert [(each["name"], each["requester"]) for each in standing] == [(scene.name, "editor")]
    undo = offered(shown, "To let the policy work on them")
    assert "its state is Waiting" in run(*undo).stdout
    again = run(*undo)
    assert (again.returncode, "was not asked to skip" in again.stderr) == (1, True), again


def test_a_healthy_roll_prints_at_most_five_lines_for_a_node(scene, node, pool, run):
    scene.deploy("web", 2, on=node)
    scene.node()
    reboot = "--exec=sandbox-reboot --seconds=1 $NODE > /dev/null"
    result = run("roll", *pool, "--yes", "--reboots", reboot)
    assert result.returncode == 0, result
    for each in scene.nodes:
        lines = [line for line in result.stdout.splitlines() if line.startswith(f"{each}: ")]
        assert (len(lines) <= 5, lines[-1]) == (True, f"{each}: Done"), lines


def test_skip_says_which_node_stays_cordoned_and_that_the_roll_goes_on(scene, node, pool, run):
    draining, _ = scene.node(), scene.node()
    scene.pod("slow", draining, ("example.com/v1", "Task"), {NEVER_STOPS: "true"})
    run("roll", *pool, "-y", "--no-wait", "--max-unavailable=2", "--on-harm=warn")
    until("the drain", lambda: scene.marks(node).get("Drained") == "True")
    until("the cordon", lambda: scene.is_cordoned(draining))
    first, second, third = run("skip", scene.name, node, draining).stdout.splitlines()[:3]
    assert first.startswith(f"{node}: Skipped; it stays cordoned, as it was drained")
    assert second == f"{draining}: Skipped; it is not cordoned"
    assert third == f"Maintenance {scene.name} goes on."
    assert [scene.is_cordoned(each) for each in (node, draining)] == [True, False]


def test_skip_awaits_no_uncordon_of_a_retired_node_that_was_found_cordoned(scene, node):
    scene.pod("slow", node, ("example.com/v1", "Task"), {NEVER_STOPS: "true"})
    scene.reaches(scene.drain(node, podSelector="app=other"), "Succeeded")
    roll = Roll(scene, then="StayCordoned", drain=PLAIN)
    until("the eviction", lambda: scene.evictions())
    assert not has_answered_skip(scene.editor, roll.read(), node)
    roll.skip(node)
    until("the answer", lambda: has_answered_skip(scene.editor, roll.read(), node))
    assert (roll.states()[node], scene.is_cordoned(node)) == ("Skipped", True)
    assert (
        scene.get_node(node)["metadata"]["labels"][names.CORDONED_BY]
        == roll.drainages()[0]["metadata"]["uid"]
    )


def test_an_undo_after_the_end_gives_the_roll_that_does_the_same(scene, node, run):
    window = {"days": ["Sat"], "start": "01:00", "end": "02:00", "timeZone": "Asia/Tokyo"}
    window["except"] = ["2098-05-01"]
    drain = {"accept": ["Downtime"], "waitFor": [], "strategy": "Rolling"}
    roll = Roll(scene, then="AwaitReboot", soakSeconds=5, window=window, drain=drain)
    roll.skip(node)
    roll.reaches("Succeeded")
    refused = run("skip", "--undo", roll.name, node)
    made = run(*offered(refused, "To start a new roll"), "--yes", "--no-wait", "-o=json")
    spec, old = json.loads(made.stdout)["items"][0]["spec"], roll.created["spec"]
    assert (refused.returncode, {**spec, "nodeSelector": old["nodeSelector"]}) == (1, old)


def test_the_window_and_its_excepted_dates_are_set_apart(scene, node, pool, run):
    def window_after(*args):
        result = run(*args)
        assert result.returncode == 0, result
        return stored(scene)["spec"].get("window")

    dates = ["2097-12-20..2098-01-03", "2098-05-01"]
    flags = "--window=mo 10pm-07:00:00 Asia/Tokyo", f"--except={', '.join(dates)}"
    made = window_after("roll", *pool, "-y", "--no-wait", *flags)
    assert Window.parse(made)[:3] == ({0}, 22 * 60, 7 * 60)
    assert (made["timeZone"], made["except"]) == ("Asia/Tokyo", dates)
    hours = {"start": "01:00", "end": "02:00", "timeZone": "Europe/Berlin"}
    change = "set", scene.name
    assert window_after(*change, "--window=01:00-02:00 Europe/Berlin") == hours | {"except": dates}
    assert window_after(*change, "--except", dates[1]) == hours | {"except": dates[1:]}
    always = window_after(*change, "--window=always")
    assert always == {"timeZone": "Europe/Berlin", "except": dates[1:]}
    wrong = run(*change, "--except=2098-02-30")
    assert (wrong.returncode, "--except: " in wrong.stderr) == (2, True), wrong
    assert f"no longer frozen: {dates[1]}" in " ".join(run(*change, "--except=none").stderr.split())
    assert window_after(*change, "--except=none") is None


def test_cancel_says_why_a_deleted_policys_drained_node_stays_cordoned(scene, node, run):
    spec = {"nodeSelector": f"scene={scene.name}", "when": [{"label": "patch"}], "forSeconds": 0}
    spec |= {"maxMatching": "100%", "then": "AwaitReboot"}
    admitted.submit("MaintenancePolicy", paths.POLICIES, scene.editor, spec, scene.name)
    try:
        scene.admin.patch(paths.named(paths.NODES, node), {"metadata": {"labels": {"patch": "y"}}})
        until("the drain", lambda: scene.marks(node).get("Drained") == "True")
    finally:
        scene.delete(paths.named(paths.POLICIES, scene.name))
    result = run("cancel", node, "--uncordon")
    assert (result.returncode, scene.is_cordoned(node)) == (1, True), result
    assert f"{node} stays cordoned, as it was drained and someone may be" in result.stdout
    assert (run("uncordon", node).returncode, scene.is_cordoned(node)) == (0, False)
