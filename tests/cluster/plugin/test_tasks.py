"""Tasks from the command line."""

import csv
import io
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import tasks
from tests.support.maintenances import Roll
from tests.support.tasks import attempt, define
from webhook.kube import paths
from webhook.model.drainage import Drainage
from webhook.model.roll_spec import RollKind
from webhook.plugin.cluster.task_logs import TaskLogs
from webhook.sandbox.kubelets import EXIT_CODE, MESSAGE, TASK_KUBELET


def test_a_failed_task_shows_its_message_is_rerun_and_is_in_the_history(scene, node):
    def plugin(*words):
        return scene.sandbox.kubectl("drainage", *words, user="editor", check=False)

    played = {MESSAGE: "=no\x1b[2J disk", TASK_KUBELET: "v1.34.3"}
    task, name = define(scene, "patch", 3, annotations=played), scene.name
    scene.defer(scene.delete, paths.named(paths.MAINTENANCES, name))
    failed = plugin("roll", node, "--task", f"podtemplate/{task}", "--name", name, "--yes")
    said = failed.stdout + failed.stderr
    assert (failed.returncode, "\x1b" in said) == (1, False), said
    assert f"{node} has failed: the task {task} exited with 3: =no [2J disk; " in said
    assert len([e for e in said.splitlines() if e.startswith(f"{node}: ") and "disk" in e]) == 1
    (pod,) = tasks.pods_of(scene, task)
    assert f"kubectl logs -n drainage-tasks {pod['metadata']['name']}\n" in said
    assert f"kubectl drainage resume maintenance/{name} --rerun={node}" in said
    assert "exit 3" in plugin("status", f"maintenance/{name}").stdout
    tasks.play(scene, task, {EXIT_CODE: "0"})
    assert plugin("resume", name, "--rerun", node).returncode == 0
    assert plugin("roll", "--attach", name).returncode == 0
    rows = csv.DictReader(io.StringIO(plugin("history", node, "-o", "csv").stdout))
    assert [(e["taskExitCode"], e["kubeletBefore"], e["kubeletAfter"]) for e in rows] == [
        ("3", "v1.33.0", ""),
        ("0", "v1.33.0", "v1.34.3"),
    ]
    assert "kubelet v1.33.0 -> v1.34.3" in plugin("history", node).stdout


@pytest.fixture
def log(scene, node):
    """The lines that the node's kubelet serves as the log of any pod. With None, it fails."""
    log = ["2030-01-01T00:00:00.1Z one\n", "2030-01-01T00:00:01.1Z two\n"]

    class Kubelet(BaseHTTPRequestHandler):
        def do_GET(self):
            if None in log:
                return self.send_error(500)
            asked = {key: value for key, (value,) in parse_qs(urlsplit(self.path).query).items()}
            body = "".join(each for each in log if each[:19] >= asked.get("sinceTime", "")[:19])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body.encode()[: int(asked.get("limitBytes", 2**40))])

    server, tls = (
        ThreadingHTTPServer(("127.0.0.1", 0), Kubelet),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    tls.load_cert_chain(*(scene.sandbox.processes.folder / f"tls.{e}" for e in ("crt", "key")))
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    scene.defer(server.server_close)
    scene.defer(server.shutdown)
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_port}},
    }
    scene.admin.patch(f"{paths.named(paths.NODES, node)}/status", {"status": status})
    return log


def long_ending(log):
    """Adds 3 MB, all in one second, from the middle of which no read can start."""
    lines = [f"{number} {'x' * 1000}" for number in range(3000)]
    log.extend(f"2030-01-01T00:00:01.2Z {each}\n" for each in lines)
    return [f"| {each}" for each in lines]


def unfinished_line(log):
    log.append("2030-01-01T00:00:01.2Z \x1bthree")
    return ["| three"]


def rotation(log):
    log[:] = ["2030-01-01T00:00:05.1Z new\n"]
    return ["| new"]


def lost_kubelet(log):
    log.append(None)
    return [
        "the end of the log of the task {name} could not be read; "
        "see the pod {pod} in drainage-tasks"
    ]


@pytest.mark.parametrize("ending", [unfinished_line, long_ending, rotation, lost_kubelet])
def test_each_line_of_a_log_is_shown_once_to_whoever_may_read_it(scene, node, log, ending):
    task = define(scene, "a", seconds="inf")
    reader, other = TaskLogs(scene.admin), TaskLogs(scene.editor)
    drainage = scene.drain(node, then="AwaitRelease", tasks={"run": task})

    def shown(logs):
        return list(logs.lines([Drainage.parse(scene.drainage(drainage))]))

    run = attempt(scene, drainage, "run", "Running")
    assert (shown(reader), shown(other)) == ([f"{node}: | one", f"{node}: | two"], [])
    rest = [f"{node}: {each.format(**run)}" for each in ending(log)]
    tasks.end(scene, run)
    attempt(scene, drainage, "run", "Succeeded")
    assert (shown(reader), shown(reader), shown(other)) == (rest, [], [])


def test_a_healthy_roll_with_every_task_prints_at_most_five_lines_for_a_node(scene, node, run):
    steps = {"--before-task": "before", "--task": "run", "--after-task": "after"}
    named = {e: define(scene, e, annotations={MESSAGE: f"{e} is fine"}) for e in steps.values()}
    flags = [f"{flag}={named[step]}" for flag, step in steps.items()]
    result = run("roll", node, "--yes", *flags)
    assert result.returncode == 0, result
    lines = [line for line in result.stdout.splitlines() if line.startswith(f"{node}: ")]
    said = (f"the task {name} says: {step} is fine" for step, name in named.items())
    assert (len(lines) <= 5, lines[-1]) == (True, "; ".join([f"{node}: Done", *said])), lines


def test_start_runs_a_task_and_uncordons_the_node(scene, node, run):
    task = define(scene, "patch", annotations={MESSAGE: "patched"})
    result = run("start", node, "--then=AwaitRelease", "--task", task)
    assert (result.returncode, scene.is_cordoned(node)) == (0, False), result
    assert result.stdout.splitlines()[-1] == f"{node}: Done; the task {task} says: patched"


def test_a_task_that_ended_well_is_run_again_on_request_once_its_node_has_failed(scene, node, run):
    named = {"run": define(scene, "upgrade"), "after": define(scene, "check", 1)}
    scene.admin.patch(paths.named(paths.NODES, node), {"metadata": {"labels": {"patch": "y"}}})
    spec = {"when": [{"label": "patch"}], "forSeconds": 0, "maxMatching": "100%"}
    roll = Roll(scene, kind=RollKind.POLICY, tasks=named, recoverSeconds=2, **spec)
    assert f"--rerun {node}" in roll.waits("Failed", node, stuck=True)["message"]
    tasks.play(scene, named["after"], {EXIT_CODE: "0"})
    assert run("set", f"policy/{roll.name}", "--recover-seconds=60").stdout.startswith("Changed: ")
    resumed = run("resume", f"policy/{roll.name}", "--rerun", node)
    assert resumed.returncode == 0, resumed
    roll.node_is(node, "Done")
    assert len(tasks.starts(scene)) == 2


def test_a_cancel_and_an_uncordon_say_that_the_task_goes_on(scene, node, run):
    roll = Roll(scene, tasks={"run": define(scene, "slow", seconds="inf")})
    running = attempt(scene, tasks.drainage_of(roll, node), "run", "Running")
    scene.defer(tasks.end, scene, running)
    assert "may still run" in run("cancel", f"maintenance/{roll.name}").stderr
    assert "may still run" in run("uncordon", node).stdout
