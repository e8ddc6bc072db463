"""Everything is checked before anything is done, and nothing lands where it was not aimed."""

import json
import shlex

import pytest

from tests.support.scene import until
from tests.support.servers import restart
from webhook.kube import drainages, paths
from webhook.kube.errors import Overtaken
from webhook.model import names
from webhook.model.drainage import Drainage


def drains_of(scene):
    found = scene.admin.items(paths.DRAINAGES)
    return [each for each in found if each["spec"]["nodeName"] in scene.nodes]


def test_a_wrong_name_starts_nothing(scene, node, run):
    scene.pod("bare", node)
    result = run("start", node, "--force", "false", "--yes")
    assert (result.returncode, "there is no node 'false'" in result.stderr) == (2, True)
    result = run("start", node, "nowhere", "neither", "--force", "--yes")
    assert "no node 'nowhere'" in result.stderr
    assert "no node 'neither'" in result.stderr
    assert (result.returncode, drains_of(scene)) == (2, [])


def test_one_plan_that_is_abandoned_starts_none_of_several(scene, node, run):
    other = scene.node()
    scene.pod("bare", other)
    result = run("start", node, other, "--yes")
    assert "use --force to" in result.stderr
    assert f"would be abandoned: {other}" in result.stderr
    assert (result.returncode, drains_of(scene)) == (1, [])


def test_exec_lifts_no_cordon_that_it_found(scene, node, pool, run, tmp_path):
    healthy = scene.node()
    scene.reaches(scene.drain(node, reason="failing disk"), "Succeeded")
    flags = "--yes", "--max-unavailable=2", "--settle=0", "--exec", f"touch {tmp_path}/$NODE"
    result = run("roll", *pool, *flags)
    assert f"Skipped, because they are already cordoned or not Ready: {node}" in result.stderr
    assert (result.returncode, [each.name for each in tmp_path.iterdir()]) == (1, [healthy])
    assert [scene.is_cordoned(each) for each in (node, healthy)] == [True, False]


def test_start_refuses_exec_and_prints_a_roll_that_works(scene, node, run, tmp_path):
    command = f"echo  'two  spaces' > {tmp_path}/$NODE"
    flags = "--parallel", "2", "--pod-selector=a=b", "--settle=0", "--exec", command, "-y"
    refused = run("--context=sandbox", "start", node, *flags)
    assert (refused.returncode, list(tmp_path.iterdir()), drains_of(scene)) == (2, [], [])
    offered = shlex.split(refused.stderr.partition("Use this instead: kubectl drainage ")[2])
    assert offered == [
        "roll", node, "--settle=0", "--exec", command, "-y", "--max-unavailable", "2",
        "--context=sandbox",
    ]  # fmt: skip
    assert (run(*offered).returncode, (tmp_path / node).read_text()) == (0, "two  spaces\n")


def test_cancel_says_why_uncordon_leaves_a_node_cordoned(scene, run):
    drained, foreign = scene.node(), scene.node()
    scene.held(foreign)
    scene.cordon(foreign)
    scene.blocker(scene.drain(foreign), "DisruptionBudget")
    scene.reaches(scene.drain(drained, then="AwaitReboot"), "Succeeded")
    for node, why in ((drained, "someone may be working on it"), (foreign, "by someone else")):
        result = run("cancel", node, "--uncordon")
        assert (result.returncode, scene.is_cordoned(node)) == (1, True), result
        assert f"{node} stays cordoned, as " in result.stdout
        assert why in result.stdout


def test_cancel_tells_a_wrong_name_from_one_with_nothing_to_do(scene, node, run):
    scene.held(node)
    running, queued = scene.drain(node), scene.drain(node)
    scene.reaches(running, "Running")
    wrong = run("cancel", node, node.upper())
    assert (wrong.returncode, f"did you mean '{node}'?" in wrong.stderr) == (2, True)
    assert run("cancel", queued).returncode == 0
    assert [scene.status(each)["phase"] for each in (running, queued)] == ["Running", "Cancelled"]
    padded = run("cancel", f"{node} ", "--context=sandbox")
    assert (padded.returncode, scene.status(running)["phase"]) == (0, "Cancelled")
    assert f"kubectl drainage uncordon {node} --context=sandbox" in padded.stdout
    again = run("cancel", node)
    assert (again.returncode, "is under way" in again.stdout) == (1, True)
    assert run("uncordon", f"drainage.node.cce.io/{running}").returncode == 0
    assert not scene.is_cordoned(node)


def test_a_name_that_is_both_a_node_and_another_nodes_drainage_is_refused(scene, node, run):
    other = scene.node()
    scene.drain(other, name=node)
    assert f"write node/{node} or drainage/{node}" in run("uncordon", node).stderr
    assert run("plan", f"drainage/{node}").stdout.startswith(f"Node {other}:")


def test_several_nodes_are_cancelled_and_uncordoned_at_once(scene, run):
    nodes = [scene.node() for _ in range(3)]
    for number, node in enumerate(nodes[:2]):
        scene.held(node, f"held-{number}")
    drains = [scene.drain(node) for node in nodes[:2]]
    for each in drains:
        scene.blocker(each, "DisruptionBudget")
    assert run("cancel", "-l", f"scene={scene.name}", "--uncordon").returncode == 0
    assert [scene.status(each)["phase"] for each in drains] == ["Cancelled"] * 2
    assert not any(map(scene.is_cordoned, nodes))


def test_a_pinned_cancel_reaches_only_the_unfinished_drainage_that_was_seen(scene, node):
    def cancel(seen):
        drainages.annotate(scene.editor, seen.name, names.CANCEL, seen)

    def start():
        return Drainage.parse(drainages.create(scene.editor, {"nodeName": node}, node))

    ended = start()
    scene.reaches(node, "Succeeded")
    with pytest.raises(Overtaken, match="had already ended: Succeeded"):
        cancel(ended)
    assert names.CANCEL not in scene.drainage(node)["metadata"]["annotations"]

    scene.uncordon(node)
    scene.delete(paths.named(paths.DRAINAGES, node))
    scene.held(node)
    outdated = start()
    scene.blocker(node, "DisruptionBudget")
    with pytest.raises(Overtaken, match="has been deleted"):
        cancel(ended)
    cancel(outdated)
    scene.reaches(node, "Cancelled")


def test_with_the_webhook_down_cancel_prints_ways_to_stop_that_work(sandbox, scene, node, run):
    def offered(result, start):
        (line,) = (each for each in result.stderr.splitlines() if each.startswith(start))
        return shlex.split(line.partition(": kubectl ")[2])

    other = scene.node()
    scene.held(node, "one")
    scene.held(other, "two")
    drains = {each: [scene.drain(each), scene.drain(each)] for each in (node, other)}
    for running, queued in drains.values():
        scene.blocker(running, "DisruptionBudget")
        scene.reaches(queued, "Pending")
    scene.defer(sandbox.wait_for_admission)
    scene.defer(restart, sandbox.webhooks)
    sandbox.webhooks[0].stop()

    delete = offered(run("cancel", other, user="drainage-admin"), "- Run this, to delete")
    assert delete == ["delete", "drainage", *reversed(drains[other])]
    sandbox.kubectl(*delete, user="drainage-admin")
    until("the drain to stop", lambda: scene.marks(other)["DrainInProgress"] == "False")

    result = run("cancel", node)
    assert (result.returncode, "webhook does not answer" in result.stderr) == (2, True)
    assert offered(result, "- Ask a drainage-cluster-admin")[0] == "delete"
    sandbox.kubectl(*offered(result, "- Ask someone who may patch nodes"))
    for each in drains[node]:
        scene.fails(each, "NodeUncordoned")
    assert not scene.is_cordoned(node)


def test_a_second_run_with_the_same_name_follows_the_same_drain(scene, node, run, begin):
    budget = scene.held(node)
    assert run("start", node, "--name", scene.name, "--no-wait").returncode == 0
    other = run("start", node, "--name", scene.name, "--force")
    assert (other.returncode, "exists with another --force" in other.stderr) == (2, True)
    process = begin("start", node, "--name", scene.name, until="is stuck")
    scene.delete(budget)
    assert process.wait(30) == 0
    assert [each["metadata"]["name"] for each in drains_of(scene)] == [scene.name]
    scene.uncordon(scene.name)
    stale = run("start", node, "--name", scene.name)
    assert (stale.returncode, "has been uncordoned since" in stale.stderr) == (2, True)


def test_every_field_reaches_the_drainage(scene, node, run):
    flags = ["--wait-for=jobs, protected", "--wait-seconds=0", "--volume-detach-seconds=0"]
    flags += ["--disposable-volumes=a,b", "--disposable-volumes=c*", "--load-balancer-seconds=0"]
    result = run("start", node, *flags, "--on-harm=refuse", "--no-wait", "-ojson")
    assert json.loads(result.stdout)["items"][0]["spec"] == {
        "nodeName": node, "force": False, "timeout": 0, "onHarm": "Refuse",
        "waitFor": ["Jobs", "Protected"], "waitSeconds": 0, "volumeDetachSeconds": 0,
        "disposableVolumes": ["a", "b", "c*"], "loadBalancerSeconds": 0,
    }  # fmt: skip


def test_a_refusal_names_the_flag(scene, node, run):
    assert "error: --pod-selector: " in run("plan", node, "--pod-selector=a b").stderr
