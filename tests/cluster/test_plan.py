"""The plan, as a user with only drainage-editor gets it."""

import json
import random

import pytest

from tests.support.placing import findings
from tests.support.scene import EMPTY_DIR, ENDED, TOLERATES_CORDON, refusal, until
from tests.support.servers import restart_for
from webhook.kube import drainages
from webhook.model import names


def test_a_dry_run_returns_the_plan_and_touches_nothing(scene, node):
    scene.deploy("db", kind="StatefulSet")
    scene.budget("db", minAvailable=1)
    spare = scene.node()
    findings(scene, node, "DisruptionBudget")
    plan = scene.plan(node)
    assert plan.pop("warnings") == [f"the drain will wait: {plan['findings'][0]['message']}"]
    assert plan == {
        "node": node,
        "outcome": "Blocked",
        "safe": False,
        "truncated": False,
        "pods": [
            {
                "namespace": scene.name,
                "name": "db-0",
                "owner": "StatefulSet/db",
                "action": "Evict",
                "to": spare,
            }
        ],
        "findings": [
            {
                "reason": "DisruptionBudget",
                "stuck": True,
                "harm": False,
                "remedies": [],
                "pods": [f"{scene.name}/db-0"],
                "message": f"PodDisruptionBudget {scene.name}/db needs 1 healthy pod of 1, so it "
                "can never allow an eviction; add replicas or relax the budget",
            }
        ],
    }
    assert (scene.is_cordoned(node), scene.evictions()) == (False, [])


def test_plain_kubectl_shows_the_findings_and_stores_no_plan(sandbox, scene, node):
    scene.pod("bare", node)
    dry = drainages.create(scene.editor, {"nodeName": node}, dry_run=True)
    del dry["metadata"]["annotations"][names.REQUESTED_BY]  # or it would be a restored record
    result = sandbox.kubectl("create", "-f-", "-ojson", user="editor", stdin=json.dumps(dry))
    assert result.stderr == (
        f"Warning: the drain will be abandoned: pods with no controller: {scene.name}/bare "
        "(set force to delete them for good)\n"
    )
    assert names.PLAN not in json.loads(result.stdout)["metadata"]["annotations"]


def test_downtime_suggests_the_strategy_that_avoids_it(scene, node):
    scene.deploy("web", 2)
    scene.node()
    message = findings(scene, node, "Downtime")["Downtime"]["message"]
    assert message.endswith("; use strategy Rolling or Surge, or use accept Downtime")
    assert findings(scene, node, strategy="Rolling") == {}


def test_a_budget_that_only_surge_can_open_says_so(scene, node):
    scene.held(node)
    scene.node()
    assert (
        "use strategy Surge"
        in findings(scene, node, "DisruptionBudget")["DisruptionBudget"]["message"]
    )
    assert findings(scene, node, strategy="Surge") == {}


def test_lost_data_returns_and_unplaceable_pods_are_found(scene, node):
    scene.deploy("cache", volumes=EMPTY_DIR)
    scene.deploy("sticky", tolerations=TOLERATES_CORDON)
    scene.node(taints=[{"key": "gpu", "effect": "NoSchedule"}])
    found = findings(scene, node, "DataLoss", "Downtime", "Returns", "NoPlaceToGo", force=True)
    assert f"Deployment {scene.name}/cache" in found["NoPlaceToGo"]["message"]
    assert f"Deployment {scene.name}/sticky" in found["Returns"]["message"]
    assert "emptyDir" in found["DataLoss"]["message"]


def test_a_plan_that_takes_too_long_stops_only_a_create_that_must_be_safe(
    sandbox, scene, node, proxy
):
    restart_for(scene, sandbox.webhooks, through=proxy)
    proxy.fault = lambda method, path: "hang" if "spec.nodeName" in path else None
    file = json.dumps(
        {"apiVersion": names.API_VERSION, "kind": "Drainage", "spec": {"nodeName": node}}
    )
    result = sandbox.kubectl("create", "-f-", user="editor", stdin=file)
    assert "no plan could be made" in result.stderr
    assert result.stdout.endswith(" created\n")
    error = refusal(scene.drain, node, onHarm="Refuse")
    assert (error.code, list(error.causes)) == (503, ["Unavailable"])


@pytest.mark.parametrize("seed", range(10))
def test_the_drain_does_what_the_plan_said(scene, node, seed):
    dice = random.Random(seed)
    makers = {
        "plain": lambda app: scene.deploy(app, 2),
        "scratch": lambda app: scene.deploy(app, volumes=EMPTY_DIR),
        "daemon": lambda app: scene.deploy(app, kind="DaemonSet"),
        "bare": lambda app: scene.pod(app, node),
        "done": lambda app: scene.set_phase(scene.pod(app, node), "Succeeded"),
        "static": lambda app: scene.pod(
            app, node, annotations={"kubernetes.io/config.mirror": "x"}
        ),
        "paced": lambda app: (scene.deploy(app, 2), scene.budget(app, maxUnavailable=1)),
        "held": lambda app: scene.held(node, app),
        "twice": lambda app: (scene.held(node, app), scene.budget(app, "again", minAvailable=0)),
    }
    for app in dice.sample(sorted(makers), 4):
        makers[app](app)
    if dice.random() < 0.8:
        scene.node()
    spec = {
        "force": dice.random() < 0.5,
        "ignoreDaemonSets": dice.random() < 0.6,
        "deleteEmptyDirData": dice.random() < 0.6,
        "podSelector": dice.choice(["", "", "app notin (held,bare)"]),
        "strategy": dice.choice(["Parallel", "Rolling", "Surge"]),
    }
    scene.reaches(scene.drain(node, podSelector="app=none"), "Succeeded")  # the caches catch up
    before, plan = scene.pods(on=node), scene.plan(node, **spec)
    actions = {pod["name"]: pod["action"] for pod in plan["pods"]}
    assert actions.keys() == {pod.name for pod in before}
    ignored = {name for name, action in actions.items() if action == "Ignore"}
    stuck = {key.partition("/")[2] for f in plan["findings"] if f["stuck"] for key in f["pods"]}

    drainage = scene.drain(node, **spec)
    if plan["outcome"] == "Blocked":
        until("the rest to go", lambda: {p.name for p in scene.pods(on=node)} <= ignored | stuck)
        scene.cancel(drainage)
        scene.reaches(drainage, "Cancelled")
        drainage = scene.drain(node, **spec, timeout=3)
    status = scene.status_when(drainage, "the end", lambda s: s.get("phase") in ENDED)

    expected = {"Clear": "Succeeded", "Blocked": "Timeout", "Abandoned": "Abandoned"}
    assert status["conditions"][-1]["reason"] == expected[plan["outcome"]], plan
    stayed = {pod.name for pod in scene.pods(on=node)}
    if plan["outcome"] == "Abandoned":
        assert stayed == actions.keys()
    else:
        assert ignored <= stayed <= ignored | stuck
