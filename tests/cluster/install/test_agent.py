"""The agent's loop, role and admission policy. The host under it is simulated."""

import pytest

from tests.support.scene import refusal, until
from webhook.agent.agent import NAME
from webhook.kube import drainages, paths
from webhook.kube.client import STRATEGIC
from webhook.model import names
from webhook.model.meta import conditions_of
from webhook.sandbox import objects

PODS = paths.within(NAME, "pods")


def reads(scene, node, status):
    def look():
        found = conditions_of(scene.get_node(node)).get(names.REBOOT_REQUIRED, {})
        return found.get("status") == status

    until(f"{names.REBOOT_REQUIRED} to be {status}", look)


def boot_id(scene, node):
    return scene.get_node(node)["status"]["nodeInfo"]["bootID"]


@pytest.fixture
def node(scene):
    name = scene.node(labels=objects.WITH_AGENT)
    scene.defer(scene.delete, paths.named(paths.NODES, name))
    reads(scene, name, "False")
    return name


def test_it_reports_the_file_reboots_when_asked_and_takes_its_leave(scene, node):
    objects.require_reboot(scene.admin, node)
    reads(scene, node, "True")
    spec = {"nodeName": node, "then": "Reboot", "ignoreDaemonSets": True}
    assert refusal(drainages.create, scene.editor, spec).code == 403
    drainage = drainages.create(scene.client("rebooter"), spec)["metadata"]["name"]
    scene.status_when(drainage, "its end", lambda s: s.get("outage", {}).get("state") == "Done")
    assert (boot_id(scene, node) != objects.FIRST_BOOT, scene.is_cordoned(node)) == (True, False)
    reads(scene, node, "False")

    unlabel = {"metadata": {"labels": dict.fromkeys(objects.WITH_AGENT)}}
    scene.admin.patch(paths.named(paths.NODES, node), unlabel)
    reads(scene, node, "Unknown")


def test_the_annotation_alone_reboots_nothing(sandbox, scene, node):
    drainage = scene.drain(node, ignoreDaemonSets=True)
    scene.reaches(drainage, "Succeeded")
    # With no sidecar, or that would take the annotation away again.
    scene.defer(sandbox.sidecars[0].wait_ready)
    scene.defer(sandbox.sidecars[0].start)
    sandbox.sidecars[0].stop(gently=True)
    ring = {"metadata": {"annotations": {names.REBOOT: drainage}}}
    scene.admin.patch(paths.named(paths.NODES, node), ring)
    log = sandbox.processes.log("agents")
    until("its answer", lambda: f"no reboot for Drainage {drainage}" in log.read_text())
    assert boot_id(scene, node) == objects.FIRST_BOOT


def test_its_token_may_write_only_that_condition_of_its_own_node(sandbox, scene, node):
    def client(*pod):
        sandbox.plane.kubeconfig(scene.name, objects.token_of(scene.admin, NAME, NAME, *pod))
        return scene.client(scene.name)

    def condition(kind):
        return {"status": {"conditions": [{"type": kind, "status": "False"}]}}

    [pod] = scene.admin.items(PODS, {"fieldSelector": f"spec.nodeName={node}"})
    token, podless = client(pod["metadata"]["name"]), client()
    own, other = (f"{paths.named(paths.NODES, each)}/status" for each in (node, scene.node()))
    token.patch(own, condition(names.REBOOT_REQUIRED), STRATEGIC)
    for who, path, patch, words in (
        (token, other, condition(names.REBOOT_REQUIRED), "only the node"),
        (podless, own, condition(names.REBOOT_REQUIRED), "only the node"),
        (token, own, condition("Ready"), "only the condition"),
        (token, own, condition(names.DRAINED), "only the condition"),
        (token, own, {"status": {"nodeInfo": {"bootID": "new"}}}, "only the condition"),
        (token, own, {"metadata": {"labels": {"a": "b"}}}, "only the condition"),
        (token, own, {"metadata": {"annotations": {names.REBOOT: "a"}}}, "only the condition"),
        (token, paths.named(paths.NODES, node), {"spec": {"unschedulable": True}}, "cannot patch"),
    ):
        assert words in refusal(who.patch, path, patch, STRATEGIC).message, patch
    for path in (paths.PODS, paths.DRAINAGES):
        assert refusal(token.get, path).code == 403
