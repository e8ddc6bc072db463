"""The console acts for whoever holds its token, and for nobody else."""

import subprocess
from pathlib import Path

import pytest

from tests.cluster.console.running import Console, command
from tests.support.scene import until
from webhook.kube import paths
from webhook.kube.client import JSON_PATCH, MERGE

ONE = f"{paths.DRAINAGES}/one"
DATA_ROUTES = [
    ("GET", "/api/changes"),
    ("POST", "/api/access"),
    ("GET", "/api/fields"),
    ("POST", "/api/options"),
    ("POST", "/api/plan"),
    ("POST", "/api/drainages/one/cancel"),
    ("POST", "/api/maintenances"),
    ("POST", "/api/maintenances/one/cancel"),
    ("POST", paths.DRAINAGES),
    ("PATCH", ONE),
]


@pytest.mark.parametrize(("method", "path"), DATA_ROUTES)
@pytest.mark.parametrize("token", [None, "", "wrong", "é"])
def test_a_data_route_answers_401_without_the_token(console, method, path, token):
    reply = console.request(method, f"{path}?token={console.token}", {"X-Auth-Token": token})
    assert (reply.status, reply.json()["kind"]) == (401, "Status")


@pytest.mark.parametrize("path", ["/", "/api/changes"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
    ],
)
def test_only_its_own_host_and_origin_are_served(console, path, headers, status):
    reply = console.request("GET", path, headers)
    assert reply.status == status
    assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize(
    ("method", "path", "content_type", "status"),
    [
        ("GET", paths.NODES, MERGE, 404),
        ("GET", paths.DRAINAGES, MERGE, 405),
        ("DELETE", ONE, MERGE, 405),
        ("PUT", ONE, MERGE, 405),
        ("PATCH", f"{ONE}/status", MERGE, 404),
        ("PATCH", f"{ONE}%2Fstatus", MERGE, 404),
        ("PATCH", f"{paths.DRAINAGES}/%2E%2E", MERGE, 404),
        ("PATCH", ONE, JSON_PATCH, 415),
        ("POST", paths.DRAINAGES, "text/plain", 415),
        ("GET", "/static/..%2Fserver.py", MERGE, 404),
    ],
)
def test_it_is_no_general_proxy(console, method, path, content_type, status):
    reply = console.request(method, path, {"Content-Type": content_type})
    assert reply.status == status
    assert "reason" not in reply.json(), "the API server answered, not the console"


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        (paths.DRAINAGES, b" " * (64 * 1024 + 1), 413),
        (paths.DRAINAGES, [b"{}"], 411),
        ("/api/plan", b"{", 400),
        ("/api/plan", b"[]", 400),
        ("/api/access", b'{"nodes": [1]}', 400),
    ],
    ids=["too long", "of unknown length", "not JSON", "not an object", "not names"],
)
def test_a_bad_body_is_refused(console, path, body, status):
    reply = console.request("POST", path, {"Content-Type": "application/json"}, body=body)
    assert reply.status == status


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/changes", "/missing"])
def test_a_reply_has_a_strict_policy_and_no_secret(sandbox, console, path):
    reply = console.request("GET", path)
    policy = dict(
        each.split(" ", 1) for each in reply.headers["Content-Security-Policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    whole = f"{reply.headers} {reply.data}"
    assert sandbox.plane.tokens["editor"] not in whole
    assert console.token not in whole


def test_each_run_opens_a_new_token_logs_it_nowhere_and_ends_on_ctrl_c(sandbox, console, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}\n')
    browser.chmod(0o700)
    with Console(sandbox, "editor", browser=browser) as other:
        argument = until("the browser", lambda: opened.exists() and opened.read_text())
        page = Path(argument.removeprefix("file://"))
        assert other.token not in argument
        assert other.address in page.read_text()
        assert page.parent.stat().st_mode & 0o077 == 0
        assert other.request("GET", "/api/changes", {"X-Auth-Token": console.token}).status == 401
        other.request("GET", f"/?token={other.token}")
        assert other.interrupt() == 0
    assert other.output.count(other.token) == 1
    assert not page.exists()


def test_a_port_in_use_is_an_error_that_names_it(sandbox, console):
    second = command(sandbox, "--no-browser", "--port", console.port)
    result = subprocess.run(
        second, env=sandbox.environment("editor"), capture_output=True, text=True, timeout=30
    )
    assert result.returncode != 0
    assert console.port in result.stderr
    assert "Traceback" not in result.stderr
