"""`roll`, and the commands that steer and follow a Maintenance."""

import json
import shlex

from tests.support.scene import EMPTY_DIR, until
from tests.support.servers import ROOT
from webhook.kube import admitted, paths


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
    assert (refused.returncode, refused.stdout.count("3 findings on ")) == (1, 2), refused
    assert len(refused.stdout.splitlines()) < 8
    again = offered(refused, "To lift all of this")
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
    }  # fmt: skip
    until("the first drain", lambda: scene.marks(node).get("Drained") == "True")
    assert ": Paused, 0/3 done" in run("pause", name).stdout
    assert [scene.name, "Paused", "0/3", "editor"] in [
        line.split()[:4] for line in run("status", user="viewer").stdout.splitlines()
    ]
    assert "has no node 'system'" in run("skip", name, "system").stderr
    assert run("skip", name, skipped).stdout.startswith(f"{skipped}: Skipped")
    run("set", name, "--window=00:00-24:00", "--accept=downtime", user="drainage-admin")
    changed = stored(scene)["spec"]
    assert changed["window"] == {"start": "00:00", "end": "24:00"}
    assert changed["drain"] == {**spec["drain"], "accept": ["Downtime"]}
    assert ": Running, " in run("resume", scene.name).stdout
    shown = run("status", name, user="viewer").stdout
    assert [node, "-", "Drained"] in [line.split()[:3] for line in shown.splitlines()]
    assert (f"{node}: Waits (Release): " in shown, "Waits (Limit): " in shown) == (True, True), (
        shown
    )
    assert node in run("cancel", name, "--uncordon").stdout
    assert (scene.is_cordoned(node), run("wait", name, user="viewer").returncode) == (True, 1)
    record = json.loads(run("history", name, "-ojson", user="auditor").stdout)
    assert [(each["action"], each["user"]) for each in record["steered"]] == [
        ("Paused", "editor"), ("Skipped", "editor"), ("Changed", "drainage-admin"),
        ("Resumed", "editor"),
    ]  # fmt: skip
    assert [each["node"] for each in record["items"]] == [node]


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
    assert f"write {name}" in run("pause", scene.name).stderr
    assert ": Paused" in run("pause", name).stdout
    for each in scene.nodes:
        scene.admin.patch(paths.named(paths.NODES, each), {"metadata": {"labels": {"patch": "y"}}})
    assert run("skip", name, skipped).returncode == run("resume", name).returncode == 0
    until("the drain", lambda: scene.marks(node).get("Drained") == "True")
    assert "label patch" in run("status", name, user="viewer").stdout
    (row,) = json.loads(run("history", name, "-ojson", user="auditor").stdout)["items"]
    assert (row["node"], row["policy"], row["signal"]) == (node, scene.name, "label patch")
    assert "cannot be cancelled" in run("cancel", name).stderr
    standing = json.loads(run("audit", "-ojson", user="auditor").stdout)["maintenancePolicies"]
    assert [(each["name"], each["requester"]) for each in standing] == [(scene.name, "editor")]
