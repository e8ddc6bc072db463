"""What the released commit stored opens whole, and what was written against it keeps working.

One cluster is upgraded once, in the middle of its drains, and each test looks at one side of that.
"""

import json
from types import SimpleNamespace

import pytest

from tests.support.release import RELEASED, Version, series, shape
from tests.support.scene import Scene, until
from tests.support.servers import ROOT, leader, restart
from webhook.kube import paths
from webhook.model import names
from webhook.model.node import Node
from webhook.policy.marks import is_drained
from webhook.sandbox import product
from webhook.sandbox.cluster import SYSTEM_NODE, Sandbox
from webhook.tls.keeper import SECRET, SECRETS

NEW = Version(ROOT)
WEBHOOKS = [f"{paths.ADMISSION}/{k}webhookconfigurations" for k in ("mutating", "validating")]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return Version.unpack(RELEASED, tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="module")
def sandbox(old):
    class Released(Sandbox):
        def install(self):
            self.kubectl("apply", "-f", "-", stdin=old.plugin(self, "manifests", "--surge").stdout)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(product, "WEBHOOK", old.module("webhook.admission.main"))
        patch.setattr(product, "SIDECAR", old.module("webhook.sidecar.main"))
        with Released(start_seconds=0.1, stop_seconds=0.1, surge=True) as running:
            patch.undo()
            yield running


def use_plugin(version, sandbox):
    """A script that checks each exit code. Returns the shape of each step's JSON."""
    steps = {}

    def run(step, code, *args, user="editor"):
        result = version.plugin(sandbox, *args, user=user)
        assert result.returncode == code, (step, result.stdout, result.stderr)
        if "-ojson" in args:
            printed = json.loads(result.stdout)
            steps[step] = shape(printed)
            return printed
        return None

    with Scene(sandbox) as scene:
        node = scene.node()
        budget = scene.held(node)
        scene.node()
        run("an error", 2, "plan", "nowhere")
        run("a blocked plan", 1, "plan", node, "-ojson")
        (held,) = run("no wait", 0, "start", node, "--no-wait", "--reason=why", "-ojson")["items"]
        scene.blocker(held["metadata"]["name"], "DisruptionBudget")
        run("status", 0, "status", node, "-ojson", user="viewer")
        run("uncordon too soon", 1, "uncordon", node)
        run("cancel", 0, "cancel", node)
        assert scene.status(held["metadata"]["name"])["phase"] == "Cancelled"
        run("nothing to cancel", 1, "cancel", node)
        scene.delete(budget)
        until("a clear plan", lambda: scene.plan(node)["outcome"] == "Clear")
        run("a clear plan", 0, "plan", node, "-ojson")
        run("start", 0, "start", node, "--timeout=5m", "-ojson")
        assert (scene.pods(on=node), scene.is_cordoned(node)) == ([], True)
        run("uncordon", 0, "uncordon", node)
        assert not scene.is_cordoned(node)
        run("audit", 0, "audit", "-ojson", user="auditor")
        scene.clear_away()
    return steps


def upgrade(sandbox):
    """The manifests first, as in a cluster, so the old servers run under them for a while."""
    system = paths.named(paths.NODES, SYSTEM_NODE)
    taints = sandbox.admin.get(system)["spec"]["taints"]
    sandbox.admin.patch(system, {"spec": {"taints": None}})
    Sandbox.install(sandbox)
    sandbox.kubectl("rollout", "status", "deployment/drainage", "-n", sandbox.namespace)
    sandbox.admin.patch(system, {"spec": {"taints": taints}})
    sandbox.wait_for_admission()
    pods = sandbox.admin.items(paths.within(sandbox.namespace, "pods"))
    pod = next(each["metadata"] for each in pods if "deletionTimestamp" not in each["metadata"])
    (webhook,), (sidecar,) = sandbox.webhooks, sandbox.sidecars
    webhook.command, sidecar.command = product.WEBHOOK, product.SIDECAR
    webhook.pod_name = sidecar.pod_name = pod["name"]
    restart([webhook, sidecar])
    leader(sandbox)
    sandbox.wait_for_admission()


def trust(sandbox):
    hooks = [sandbox.admin.get(f"{path}/drainage")["webhooks"][0] for path in WEBHOOKS]
    secret = sandbox.admin.get(f"{SECRETS}/{SECRET}")
    return secret["data"], [hook["clientConfig"]["caBundle"] for hook in hooks]


@pytest.fixture(scope="module")
def before(sandbox, old):
    """What the released commit did and left. The cluster has been upgraded since."""
    steps = use_plugin(old, sandbox)
    with Scene(sandbox) as scene:
        empty = scene.node()
        ended = scene.drain(empty, reason="before the upgrade")
        scene.reaches(ended, "Succeeded")
        until("the marks", lambda: scene.marks(empty).get(names.DRAINED) == "True")
        busy = scene.node()
        (pod,) = scene.deploy("web")
        scene.budget("web", minAvailable=1)
        ready = scene.ready_counts("web")
        surge = scene.drain(busy, strategy="Surge")
        scene.blocker(surge, "ReplacementNotReady")  # no other node is open
        assert scene.get_pod(pod.name).release
        queued = scene.drain(busy)
        scene.reaches(queued, "Pending")
        found = SimpleNamespace(
            scene=scene,
            steps=steps,
            series=series(sandbox),
            trust=trust(sandbox),
            ended=SimpleNamespace(node=empty, name=ended, status=scene.status(ended)),
            marks=scene.marks(empty),
            held=SimpleNamespace(node=busy, pod=pod, surge=surge, queued=queued, ready=ready),
        )
        assert names.MARKED_BY not in scene.get_node(empty)["metadata"].get("annotations", {})
        upgrade(sandbox)
        yield found


def test_a_surge_drain_goes_on_and_leaves_no_orphan_and_the_queued_one_follows(before):
    scene, held = before.scene, before.held
    assert scene.get_pod(held.pod.name).release
    assert [scene.status(each)["phase"] for each in (held.surge, held.queued)] == [
        "Running",
        "Pending",
    ]
    spare = scene.node()
    status = scene.reaches(held.surge, "Succeeded")
    assert (status["pods"]["removed"], status["progress"]) == (1, "1/1")
    assert scene.reaches(held.queued, "Succeeded")["pods"]["removed"] == 0
    assert [(pod.node, pod.adopted) for pod in scene.pods()] == [(spare, True)]
    assert scene.evictions(201) == [held.pod.name]
    assert min(held.ready) == 1
    until("the marks", lambda: is_drained(Node.parse(scene.get_node(held.node))))
    assert scene.uncordon(held.queued)["status"] == "True"
    until("the marks to go", lambda: scene.marks(held.node) == {})


def test_the_certificate_is_kept(sandbox, before):
    assert trust(sandbox) == before.trust


def test_a_record_and_its_marks_are_kept_until_an_uncordon_through_it(before):
    scene, ended = before.scene, before.ended
    assert scene.status(ended.name) == ended.status
    assert scene.marks(ended.node) == before.marks
    assert is_drained(Node.parse(scene.get_node(ended.node)))
    assert scene.uncordon(ended.name)["status"] == "True"
    assert not scene.is_cordoned(ended.node)
    until("the marks to go", lambda: scene.marks(ended.node) == {})
    assert names.GROUP not in json.dumps(scene.get_node(ended.node)["metadata"].get("annotations"))


def missing(old_steps, new_steps):
    lost = {step: sorted(old_steps[step] - new_steps[step]) for step in old_steps}
    return {step: each for step, each in lost.items() if each}


def test_the_old_plugin_works_and_each_old_metric_is_still_served(sandbox, old, before):
    assert missing(before.steps, use_plugin(old, sandbox)) == {}
    assert sorted(before.series - series(sandbox)) == []


def test_the_new_plugin_has_the_old_exit_codes_and_json(sandbox, before):
    assert missing(before.steps, use_plugin(NEW, sandbox)) == {}


def test_the_new_plugin_has_each_old_command_and_flag(old):
    was, now = old.command_line(), NEW.command_line()
    assert ("start", "--strategy", "with a value") in was
    assert was < now, sorted(was - now)
