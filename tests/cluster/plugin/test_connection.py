"""The plugin reaches the cluster that kubectl reaches, as the same user."""

import itertools
import json
import os
import signal
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest
import yaml

from tests.cluster.plugin.fronts import Authenticator, Issuer, Tunnel, jwt, self_signed
from tests.support.scene import refusal, until
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.sandbox.processes import free_port

EXEC_VERSION = "client.authentication.k8s.io/v1"


@pytest.fixture
def config(sandbox, tmp_path):
    """Writes the editor's kubeconfig, with changes."""

    def config(name="config", user=None, **cluster):
        body = json.loads(sandbox.plane.kubeconfig("editor").read_text())
        body["current-context"] = name
        for kind in ("clusters", "users", "contexts"):
            body[kind][0]["name"] = name
        body["contexts"][0]["context"] = {"cluster": name, "user": name}
        body["clusters"][0]["cluster"] |= {k.replace("_", "-"): v for k, v in cluster.items()}
        body["users"][0]["user"] = user or body["users"][0]["user"]
        (tmp_path / name).write_text(json.dumps(body))
        return str(tmp_path / name)

    return config


@pytest.fixture
def plugin(sandbox):
    def plugin(*args, **environment):
        program = Path(sysconfig.get_path("scripts"), "kubectl-drainage")
        env = {**sandbox.environment("editor"), **environment}
        return subprocess.run(
            [program, *args], env=env, input="", capture_output=True, text=True, timeout=120
        )

    return plugin


def credential(**status):
    return json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status})


def exec_user(script, mode="Never"):
    command = {"command": "/bin/sh", "args": ["-c", script]}
    return {"exec": {"apiVersion": EXEC_VERSION, "interactiveMode": mode, **command}}


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(each) for file in files for each in file.read_text().split()]
    return children + [each for child in children for each in descendants(child)]


def have_ended(pids):
    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    return not any(map(is_alive, pids))


def test_the_first_files_context_counts(scene, node, config, plugin, proxy):
    reached = []
    proxy.fault = lambda method, path: reached.append(path)
    both = os.pathsep.join([config("staging"), config("prod", server=proxy.url)])
    assert plugin("start", node, KUBECONFIG=both).returncode == 0
    assert (scene.is_cordoned(node), reached) == (True, [])


def test_a_context_that_acts_as_a_viewer_cannot_drain(sandbox, scene, node, config, plugin):
    path = config(user={"token": sandbox.plane.tokens["admin"], "as": "viewer"})
    result = plugin("start", node, KUBECONFIG=path)
    assert (result.returncode, 'User "viewer" cannot create' in result.stderr) == (2, True)
    assert not scene.is_cordoned(node)


@pytest.mark.parametrize("kind", ["token", "certificate"])
def test_credentials_that_lapse_during_a_drain_are_renewed(
    scene, node, config, plugin, tmp_path, kind
):
    pairs = {name: self_signed(name) for name in ("old", "new")}
    for name, (certificate, key) in pairs.items():
        given = {"clientCertificateData": certificate, "clientKeyData": key}
        (tmp_path / name).write_text(credential(**({"token": name} if kind == "token" else given)))
    front = Authenticator(scene, "old", pairs["old"][0] + pairs["new"][0])

    def lapse_after_the_plan(method, path):
        if "dryRun" in path:
            front.accepted = "new"
            (tmp_path / "new").replace(tmp_path / "old")

    front.fault = lapse_after_the_plan
    path = config(user=exec_user(f"cat {tmp_path}/old"), server=front.url)
    result = plugin("start", node, KUBECONFIG=path)
    assert (result.returncode, front.accepted, scene.is_cordoned(node)) == (0, "new", True), result


@pytest.fixture
def prompting(config):
    answer = credential(token="%s")
    script = f"printf 'Password: ' >&2; read token; printf '{answer}' $token"
    return config(user=exec_user(script, "IfAvailable"))


def test_a_prompt_is_shown_though_the_output_is_piped(sandbox, terminal, prompting, tmp_path):
    screen = terminal(f"kubectl drainage status -ojson --kubeconfig {prompting} > {tmp_path}/out")
    screen.shows("Password:")
    screen.type(f"{sandbox.plane.tokens['viewer']}\n")
    assert screen.exit_code() == 0
    assert "items" in json.loads((tmp_path / "out").read_text())


def test_ctrl_c_at_a_prompt_leaves_nothing_to_read_the_terminal(terminal, prompting):
    screen = terminal(f"kubectl drainage status --kubeconfig {prompting}")
    screen.shows("Password:")
    started = descendants(screen.process.pid)
    screen.type("\x03")
    assert (screen.exit_code(), len(started)) == (130, 3)
    until("their end", lambda: have_ended(started))


def test_a_rotated_refresh_token_is_saved(scene, config, plugin):
    issuer = Issuer(scene)
    settings = {"client-id": "kubectl", "idp-issuer-url": f"http://{issuer.address}"}
    settings |= {"id-token": jwt(time.time() - 60), "refresh-token": issuer.refresh_token}
    user = {"auth-provider": {"name": "oidc", "config": settings}}
    path = config(user=user, server=Authenticator(scene, issuer.id_token).url)
    assert plugin("status", KUBECONFIG=path).returncode == 0
    saved = yaml.safe_load(Path(path).read_text())["users"][0]["user"]["auth-provider"]["config"]
    assert saved["refresh-token"] == issuer.refresh_token == "first-rotated"


@pytest.mark.parametrize("scheme", ["http://me:secret@", "socks5://"])
def test_a_proxy_url_is_used(scene, config, plugin, scheme):
    tunnel = Tunnel(scene)
    result = plugin("status", KUBECONFIG=config(proxy_url=scheme + tunnel.address))
    assert (result.returncode, tunnel.used) == (0, True), result


def test_https_proxy_does_not_apply_to_a_loopback_server(plugin):
    closed = f"http://127.0.0.1:{free_port()}"
    assert plugin("status", HTTPS_PROXY=closed, NO_PROXY="", no_proxy="").returncode == 0


def test_a_servers_path_is_kept(config, plugin, proxy):
    reached = []
    proxy.fault = lambda method, path: reached.append(path) or "403"
    plugin("status", KUBECONFIG=config(server=f"{proxy.url}/clusters/one"))
    assert reached[0].startswith("/clusters/one/apis/node.cce.io/v1")


def test_throttling_is_waited_out_by_the_plugin_and_not_by_a_server(config, plugin, proxy):
    faults = itertools.chain(["429", "429"], itertools.repeat(None))
    proxy.fault = lambda method, path: next(faults)
    path = config(server=proxy.url)
    error = refusal(Client.from_kubeconfig("server", path).get, paths.DRAINAGES)
    assert (error.code, error.retry_after) == (429, 1)
    assert plugin("status", KUBECONFIG=path).returncode == 0


@pytest.mark.parametrize("killed", [1, 2], ids=["the plugin", "its guard too"])
def test_kubectl_does_not_outlive_a_plugin_that_is_killed(scene, node, begin, killed):
    scene.drain(node)
    process = begin("status", node, "--watch", until="Succeeded")
    guard, kubectl = descendants(process.pid)
    socket = Path(Path(f"/proc/{kubectl}/cmdline").read_text().rpartition("=")[2].rstrip("\0"))
    assert socket.parent.stat().st_mode & 0o077 == 0
    for pid in reversed([process.pid, guard][:killed]):
        os.kill(pid, signal.SIGKILL)
    until("their end", lambda: have_ended([guard, kubectl]))
    if killed == 2:
        socket.unlink()
        socket.parent.rmdir()
    assert not socket.parent.exists()


def test_kubectl_leaves_ctrl_c_to_the_plugin(scene, node, begin):
    budget = scene.held(node)
    process = begin("start", node, until="Running")
    started = descendants(process.pid)
    for pid in started:
        os.kill(pid, signal.SIGINT)
    scene.delete(budget)
    assert (process.wait(30), have_ended(started)) == (0, True)


def test_with_no_kubectl_it_says_so(plugin, tmp_path):
    result = plugin("status", PATH=str(tmp_path))
    assert (result.returncode, result.stderr.endswith("put kubectl on PATH\n")) == (2, True)
