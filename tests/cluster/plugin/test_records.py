"""`history`, `prune`, `wait` and `status`, each as the role that is meant for it."""

import csv
import json

from tests.support.maintenances import Roll
from webhook.kube import drainages, paths
from webhook.model import names
from webhook.model.meta import parse_time


def test_history_says_who_did_what_and_how_it_really_ended(sandbox, scene, node, run):
    (pod,) = scene.deploy("web")
    name = scene.drain(node, reason="=1+1\n升级", ignoreDaemonSets=True)
    scene.reaches(name, "Succeeded")
    drainages.annotate(scene.client("drainage-admin"), name, names.CANCEL)
    scene.reaches(name, "Cancelled")
    scene.uncordon(name)

    def history(*flags):
        return run("history", "--node", node, *flags, user="auditor").stdout

    exported = json.loads(history("--since=1h", "--user=drainage-admin", "-ojson"))
    (row,) = exported["items"]
    assert exported["cluster"] == sandbox.plane.server
    assert row["created"] <= row["started"] <= row["ended"] <= row["cancelled"] <= row["uncordoned"]
    assert {
        "name": name, "node": node, "requester": "editor", "reason": "=1+1\n升级",
        "fields": {"ignoreDaemonSets": True}, "outcome": "Succeeded", "fullyDrained": True,
        "cancelledBy": "drainage-admin", "cancelledAfterEnd": True, "uncordonedBy": "editor",
    }.items() <= row.items()  # fmt: skip
    (cells,) = csv.DictReader(history("-ocsv").splitlines())
    assert (cells["reason"], cells["cluster"]) == ("'=1+1 升级", sandbox.plane.server)
    assert "cancelled after the end by drainage-admin; uncordoned by editor" in history()
    assert history("--since=2999-01-01") == history("--until=1h") == history("--user=viewer") == ""
    assert row["outSeconds"] == parse_time(row["outUntil"]) - parse_time(row["outFrom"])
    assert [(each["name"], each["owner"]) for each in row["evicted"]] == [
        (pod.name, "Deployment/web")
    ]


def test_prune_saves_what_it_deletes_and_keeps_what_is_in_use(scene, run, tmp_path):
    free, cordoned, busy = scene.node(), scene.node(), scene.node()
    scene.held(busy)
    old, holder, running = scene.drain(free), scene.drain(cordoned), scene.drain(busy)
    scene.reaches(holder, "Succeeded")
    scene.reaches(old, "Succeeded")
    scene.uncordon(old)
    scene.status_when(old, "the close", lambda status: "closedAt" in status["outage"])
    stored, file = scene.drainage(old), tmp_path / "records.json"

    def prune(before="0s", user="drainage-admin"):
        return run("prune", "--before", before, "--file", file, "--yes", user=user)

    assert "drainage-cluster-admin" in prune(user="editor").stderr
    assert "is in the future" in prune("2999-01-01").stderr
    assert (prune("1h").returncode, file.exists()) == (0, False)
    file.write_text("an earlier export")
    assert "nothing was deleted" in prune().stderr
    assert (file.read_text(), scene.drainage(old)) == ("an earlier export", stored)
    file.unlink()

    result = prune()
    assert (result.returncode, f"Kept {holder}: it holds the cordon" in result.stderr) == (0, True)
    saved = [each for each in json.loads(file.read_text())["items"] if each["node"] in scene.nodes]
    assert [each["object"] for each in saved] == [stored]
    left = {each["metadata"]["name"] for each in scene.admin.items(paths.DRAINAGES)}
    assert left & {old, holder, running} == {holder, running}


def test_a_record_can_be_pruned_only_once_its_maintenance_is_over(scene, node, run):
    scene.node()
    roll = Roll(scene)
    roll.release(node)
    name = roll.node_is(node, "Done")["drainage"]

    def listed():
        return run("prune", "--before=0s", "--dry-run", user="admin").stdout.splitlines()

    assert not {name, f"maintenance/{roll.name}"} & set(listed())
    roll.release(scene.nodes[1])
    roll.reaches("Succeeded")
    assert {name, f"maintenance/{roll.name}"} <= set(listed())
    assert scene.drainage(name)


def test_wait_passes_only_for_a_node_that_was_fully_drained(scene, node, run, begin):
    budget = scene.held(node)
    failed = scene.drain(node, timeout=1)
    assert "ended as Timeout" in run("wait", failed, user="viewer").stdout
    partial = scene.drain(node, podSelector="app=none")
    result = run("wait", partial, user="viewer")
    assert (result.returncode, "succeeded, but it took only" in result.stdout) == (1, True)
    whole = scene.drain(node)
    result = run("wait", whole, "--timeout=1", user="viewer")
    assert (result.returncode, "goes on" in result.stdout) == (1, True)
    process = begin("wait", node, until="is stuck", user="viewer")
    scene.delete(budget)
    assert process.wait(30) == 0
    scene.uncordon(whole)
    assert [run("wait", each, user="viewer").returncode for each in (whole, node)] == [0, 1]


def test_status_has_the_reason_and_whether_the_node_is_still_cordoned(scene, node, run):
    def row(user="viewer"):
        return " ".join(run("status", name, user=user).stdout.splitlines()[1].split())

    name = scene.drain(node, reason="failing disk")
    scene.reaches(name, "Succeeded")
    assert row().endswith(f"{name} yes failing disk")
    assert row("auditor").endswith(f"{name} unknown failing disk")
    assert name in run("status", user="auditor").stdout
    scene.uncordon(name)
    assert row().endswith(f"{name} no failing disk")
    assert name not in run("status", user="viewer").stdout
    missing = run("status", "nowhere", user="viewer")
    assert (missing.returncode, "there is no node or Drainage" in missing.stderr) == (2, True)
