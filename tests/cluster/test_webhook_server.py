"""The webhook's own port, and what it says when it cannot decide."""

import base64
import json
import re
import time

import pytest
import urllib3

from tests.support.maintenances import Roll
from tests.support.scene import refusal, until
from tests.support.servers import ROOT, log_lines, metric, restart_for
from webhook.kube import drainages
from webhook.model import names
from webhook.tls.keeper import HOST, SECRET, SECRETS

REQUEST = {"uid": "1", "operation": "CREATE", "userInfo": {"username": "nobody"}, "object": {}}


def review(**request):
    return json.dumps(
        {"apiVersion": "admission.k8s.io/v1", "request": {**REQUEST, **request}}
    ).encode()


@pytest.fixture
def post(sandbox):
    ca = base64.b64decode(sandbox.admin.get(f"{SECRETS}/{SECRET}")["data"]["ca.crt"])
    with urllib3.HTTPSConnectionPool(
        *sandbox.service, ca_cert_data=ca.decode(), server_hostname=HOST, retries=False, timeout=5
    ) as pool:
        yield lambda path, body: pool.request("POST", path, body=body)


@pytest.mark.parametrize("path", ["/mutate", "/validate"])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff{",
        b"[]",
        b"[" * 100_000,
        b'{"apiVersion": "admission.k8s.io/v1"}',
        review(uid=7),
        review(operation="DELETE"),
        review(operation="UPDATE"),
        review(userInfo=None),
        review(object=[]),
        review(object={"metadata": "x"}),
        review(object={"metadata": {"annotations": {"a": 1}}}),
    ],
    ids=lambda body: str(len(body)),
)
def test_a_malformed_review_gets_a_json_refusal(post, path, body):
    reply = post(path, body)
    assert reply.status == 400
    assert reply.json()["message"].startswith("malformed AdmissionReview: ")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_review_over_8_mib_gets_a_json_refusal(post, chunked):
    body = review() + b" " * 9 * 2**20
    reply = post("/mutate", iter([body]) if chunked else body)
    assert (reply.status, reply.json()["message"]) == (
        413,
        "the AdmissionReview is larger than 8 MiB",
    )


def test_the_validating_webhook_checks_permission_by_itself(post):
    response = post("/validate", review(object={"spec": {"nodeName": "system"}})).json()["response"]
    assert (response["allowed"], response["status"]["code"]) == (False, 403)


@pytest.mark.parametrize(
    ("fault", "where"), [("drop", ""), ("503", "/nodes/"), ("hang", "/nodes/")]
)
def test_without_the_api_server_it_refuses_in_time_and_says_so(
    sandbox, scene, node, proxy, fault, where
):
    restart_for(scene, sandbox.webhooks, through=proxy)
    proxy.fault = lambda method, path: fault if where in path else None
    error = refusal(scene.drain, node)
    assert error.code == 503
    assert "could not ask the API server" in error.message
    assert "no node" not in error.message


def test_decisions_and_phases_are_logged_and_counted(sandbox, scene, node):
    (webhook,), (sidecar,) = sandbox.webhooks, sandbox.sidecars

    def counts():
        return [
            metric(webhook, "drainage_admissions_total", result="refused", reason="NodeNotFound"),
            metric(webhook, "drainage_admission_duration_seconds_count", webhook="validate"),
            metric(sidecar, "drainage_drains_total", outcome="Cancelled"),
            metric(sidecar, "drainage_drain_duration_seconds_count"),
            metric(sidecar, "drainage_evictions_total", reply="budget"),
        ]

    before = counts()
    refusal(scene.drain, "nowhere\n")
    scene.held(node)
    drainage = scene.drain(node)
    scene.blocker(drainage, "DisruptionBudget")
    assert metric(sidecar, "drainage_blocked_pods", reason="DisruptionBudget") == 1
    drainages.annotate(scene.client("drainage-admin"), drainage, names.CANCEL)
    until("the log", lambda: log_lines(sidecar, drainage=drainage, phase="Cancelled"))

    assert [after - was for after, was in zip(counts(), before, strict=True)] == [1, 3, 1, 1, 1]
    assert metric(webhook, "drainage_certificate_expiry_timestamp_seconds") > time.time()
    phases = [(line["phase"], line["user"]) for line in log_lines(sidecar, drainage=drainage)]
    assert phases == [("Running", "editor"), ("Cancelled", "drainage-admin")]
    decisions = log_lines(webhook, drainage=drainage, webhook="validate")
    assert [(line["user"], line["cancel"]) for line in decisions] == [
        ("editor", False),
        ("drainage-admin", True),
    ]


def test_the_example_alerts_use_metrics_that_exist(sandbox, scene, node):
    scene.held(node)
    scene.blocker(scene.drain(node), "DisruptionBudget")
    Roll(scene, nodeNames=[scene.node()]).reaches("Running")
    served = "".join(each.probe("/metrics")[1] for each in (*sandbox.webhooks, *sandbox.sidecars))
    used = set(re.findall(r"drainage_\w+", (ROOT / "examples/alerts.yaml").read_text()))
    assert len(used) == 8
    assert {name for name in used if f"\n{name}" not in served} == set()
