"""Each command through kubectl, as the role that is meant for it."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess

import pytest
import yaml

from tests.support.scene import TOLERATES_CORDON, until
from webhook.kube import paths
from webhook.sandbox import objects


def test_a_plan_names_the_flag_that_lifts_a_refusal(scene, run):
    node = scene.node()
    scene.pod("bare", node)
    refused = run("plan", f"node/{node}", "--force=false")
    assert (refused.returncode, "use --force to" in refused.stdout) == (1, True), refused
    forced = run("plan", node, "--force=true", "--strategy=ROLLING", "-o=json")
    assert json.loads(forced.stdout)["items"][0]["outcome"] == "Clear"


def test_a_truncated_plan_does_not_give_its_count_as_the_total(scene, run):
    node = scene.node()
    scene.crowd(node)
    assert run("plan", node).stdout.startswith(f"Node {node}: Clear, at least ")


def test_a_drain_is_seen_cancelled_and_uncordoned(scene, run, begin):
    node = scene.node()
    scene.held(node)
    process = begin("start", node, until="is stuck (DisruptionBudget): PodDisruptionBudget")
    assert "is stuck" in run("status", node, user="viewer").stdout
    assert run("cancel", node).returncode == 0
    assert f"to undo that: kubectl drainage uncordon {node}" in process.communicate(timeout=30)[0]
    assert process.returncode == 1
    assert run("uncordon", node).returncode == 0
    assert not scene.is_cordoned(node)


def test_then_takes_one_node_through_a_reboot_with_no_maintenance(scene, node, begin):
    process = begin("start", node, "--then=AwaitReboot", until="Waits (Reboot): ")
    objects.boot(scene.admin, node)
    assert (process.wait(30), scene.is_cordoned(node)) == (0, False)


def test_exec_uncordons_a_rebooted_node_and_a_failure_starts_no_more(scene, sandbox, run):
    first, second, third = scene.node(), scene.node(), scene.node()
    boot = json.dumps({"status": {"nodeInfo": {"bootID": "new"}}})
    reboot = (
        f"test $NODE = {first} && kubectl --kubeconfig {sandbox.plane.kubeconfig('admin')} "
        f"patch node $NODE --subresource status -p '{boot}'"
    )
    result = run("roll", "-l", f"scene={scene.name}", "--yes", "--reboots", "--exec", reboot)
    assert (result.returncode, f"--rerun={second}" in result.stderr) == (1, True), result
    assert [scene.is_cordoned(node) for node in (first, second, third)] == [False, True, False]


def test_exec_outlasts_a_webhook_that_went_down_with_the_node(scene, sandbox, node, begin):
    webhook = sandbox.webhooks[0]
    scene.defer(sandbox.wait_for_admission)
    pid = sandbox.processes.pid(webhook.name)
    try:
        process = begin(
            "roll", node, "-y", "--settle=0", "--exec", f"kill -s KILL -- -{pid}", until="try again"
        )
    finally:
        webhook.start()
    assert (process.wait(60), scene.is_cordoned(node)) == (0, False)


def test_following_survives_a_restart_and_ends_when_the_drainage_is_deleted(scene, sandbox, begin):
    node = scene.node()
    scene.held(node)
    process = begin("start", node, until="is stuck (DisruptionBudget): PodDisruptionBudget")
    sandbox.plane.start_api_server()
    sandbox.wait_for_admission()
    for each in scene.admin.items(paths.DRAINAGES):
        if each["spec"]["nodeName"] == node:
            scene.delete(paths.named(paths.DRAINAGES, each["metadata"]["name"]))
    assert "was deleted" in process.communicate(timeout=30)[0]
    assert process.returncode == 1


def test_manifests_need_no_cluster(run):
    result = run("manifests", "--kubeconfig=/missing", "--image=example.test/d:2", "--surge")
    assert "image: example.test/d:2" in result.stdout
    assert "ValidatingAdmissionPolicy" in result.stdout


def test_manifests_for_cert_manager_drop_the_right_to_patch(run):
    install = list(yaml.safe_load_all(run("manifests", "--certificates=cert-manager").stdout))
    roles = [each for each in install if each["kind"] == "ClusterRole"]
    assert "Certificate" in {each["kind"] for each in install}
    assert "webhookconfigurations" not in json.dumps(roles)


def test_start_passes_its_flags_on_and_shows_the_warnings(scene, node, run):
    scene.deploy("web")
    scene.node()  # Surge is a remedy only where a replacement has somewhere to go
    flags = ["--timeout=1h30m", "--grace-period", "5", "--ignore-daemonsets", "--reason=升级"]
    result = run("--as=editor", "start", node, *flags, "-oyaml", user="admin")
    (drainage,) = yaml.safe_load(result.stdout)["items"]
    assert (result.returncode, drainage["status"]["phase"]) == (0, "Succeeded")
    assert drainage["metadata"]["annotations"]["node.cce.io/requested-by"] == "editor"
    assert drainage["spec"] == {
        "nodeName": node, "force": False, "timeout": 5400, "gracePeriodSeconds": 5,
        "ignoreDaemonSets": True, "reason": "升级",
    }  # fmt: skip
    assert "no Ready replica during the drain; use --strategy Surge" in result.stderr


def test_no_wait_returns_while_the_drain_goes_on(scene, node, run):
    scene.held(node)
    result = run("start", node, "--no-wait", "-o", "json")
    scene.blocker(json.loads(result.stdout)["items"][0]["metadata"]["name"], "DisruptionBudget")
    assert result.returncode == 0


def test_ctrl_c_stops_following_and_says_how_to_cancel(scene, node, run, begin):
    scene.held(node)
    process = begin("start", node, until="is stuck")
    process.send_signal(signal.SIGINT)
    assert f"To cancel: kubectl drainage cancel drainage/{node}" in process.stdout.read()
    assert process.wait() == 130
    shown = json.loads(run("status", node, "-ojson", user="viewer").stdout)
    assert shown["items"][0]["status"]["phase"] == "Running"


def test_status_watch_follows_a_drain_to_its_end(scene, node, begin):
    budget = scene.held(node)
    scene.drain(node)
    process = begin("status", "--watch", until=f"{node}: {scene.name}/held", user="viewer")
    scene.delete(budget)
    assert any(f"{node}: Succeeded" in line for line in process.stdout)


@pytest.mark.parametrize("answer", ["y", "n"])
def test_on_a_terminal_it_asks_first_and_draws_bars(sandbox, scene, answer):
    nodes = [scene.node(), scene.node()]
    ours, theirs = pty.openpty()
    command = [sandbox.binaries / "kubectl", "drainage", "start", *nodes]
    env = {**sandbox.environment("editor"), "TERM": "xterm", "NO_COLOR": "1"}
    with subprocess.Popen(command, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, f"{answer}\n".encode())
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal says that it has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert f"2 nodes, 1 at a time: {', '.join(nodes)}" in shown.decode()
    assert not re.search(rb"\x1b\[(\d+;)*3\dm", shown)
    assert process.returncode == (answer == "n")
    assert ("━" in shown.decode(), *map(scene.is_cordoned, nodes)) == (answer == "y",) * 3


def test_with_no_terminal_several_nodes_need_yes(scene, run):
    nodes = [scene.node(), scene.node()]
    result = run("start", *nodes)
    assert (result.returncode, "add --yes" in result.stderr) == (2, True)
    assert not any(map(scene.is_cordoned, nodes))


def test_a_node_holds_its_slot_until_it_is_ready_again(scene, begin, tmp_path):
    nodes = [scene.node() for _ in range(3)]
    gate = tmp_path / "go"
    wait = f"touch {tmp_path}/$NODE; until [ -e {gate} ]; do sleep 0.05; done"
    flags = ["--yes", "-v", "--max-unavailable=2", "--settle=0", "--exec", wait]
    process = begin("roll", *nodes, *flags, until="running the command")
    until("both commands", lambda: all((tmp_path / each).exists() for each in nodes[:2]))
    assert not scene.is_cordoned(nodes[2])
    objects.set_ready(scene.admin, nodes[0], False)
    gate.touch()
    assert any(f"{nodes[2]}: Done" in line for line in process.stdout)
    assert [scene.is_cordoned(each) for each in nodes] == [True, False, False]
    objects.set_ready(scene.admin, nodes[0], True)
    assert (process.wait(30), scene.is_cordoned(nodes[0])) == (0, False)


def test_pods_left_behind_are_shown_and_keep_exec_from_running(scene, node, run, tmp_path):
    scene.deploy("sticky", tolerations=TOLERATES_CORDON)
    result = run("roll", node, "-y", "--on-harm=warn", "--exec", f"touch {tmp_path}/ran")
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    plain = run("start", node)
    assert (plain.returncode, "it left 1 pod behind" in plain.stdout) == (1, True), plain
    assert "was left behind (Returns)" in plain.stdout


def test_kubectl_completes_commands_flags_and_nodes(sandbox, scene, node):
    def complete(*words):
        lines = sandbox.kubectl("__complete", "drainage", *words, user="viewer").stdout.splitlines()
        return [line.partition("\t")[0] for line in lines[:-1]]

    assert complete("st") == ["start", "status"]
    assert complete("start", "--ign") == ["--ignore-daemonsets"]
    assert complete("plan", scene.name) == [node]
