"""The ServiceAccount's rights, held against the audit log of a fresh sandbox."""

import itertools
from collections import Counter

import pytest

from tests.support.maintenances import Roll
from tests.support.placing import use_the_plans_rights
from tests.support.scene import PRODUCT, until
from tests.support.servers import ROOT, leader, restart_for
from webhook.kube import paths
from webhook.model import names
from webhook.model.roll_spec import RollKind
from webhook.sandbox.cluster import Sandbox

RBAC = "/apis/rbac.authorization.k8s.io/v1"


@pytest.fixture
def sandbox():
    """One for each test: they read the whole audit log, or take the product off it."""
    with Sandbox(start_seconds=0, stop_seconds=0, surge=True) as running:
        yield running


def granted(admin):
    ours = {"kind": "ServiceAccount", "name": names.SERVICE_ACCOUNT, "namespace": names.NAMESPACE}
    for binding in admin.items(f"{RBAC}/clusterrolebindings") + admin.items(f"{RBAC}/rolebindings"):
        if ours in binding.get("subjects", ()):
            ref, namespace = binding["roleRef"], binding["metadata"].get("namespace")
            where = f"namespaces/{namespace}/roles" if ref["kind"] == "Role" else "clusterroles"
            for rule in admin.get(f"{RBAC}/{where}/{ref['name']}")["rules"]:
                yield from itertools.product(rule["verbs"], rule["apiGroups"], rule["resources"])


def used(sandbox):
    for each in sandbox.plane.audit():
        code = each["responseStatus"]["code"]
        if each["user"].get("username") == PRODUCT and "objectRef" in each:
            assert code != 403, each
            ref = each["objectRef"]
            what = (
                ref.get("apiGroup", ""),
                "/".join(filter(None, (ref["resource"], ref.get("subresource")))),
            )
            yield each["verb"], *what
            if code == 201:  # a PUT or an apply that creates is also checked as a create
                yield "create", *what


def watchers_of(sandbox, resource):
    """The servers that have listed a resource and now watch it, as they do once started."""
    return {
        each["userAgent"]
        for each in sandbox.plane.audit()
        if each["user"].get("username") == PRODUCT and each["verb"] == "watch"
        if (each["objectRef"]["resource"], each["responseStatus"]["code"]) == (resource, 200)
    }


def test_an_idle_product_sends_only_its_lease_and_watches(sandbox, scene):
    leader(sandbox)
    until("both servers' caches", lambda: len(watchers_of(sandbox, "maintenances")) == 2)
    until("the sidecar's cache", lambda: watchers_of(sandbox, "maintenancepolicies"))
    scene.reaches(scene.drain(scene.node()), "Succeeded")
    until(
        "its last Event",
        lambda: (
            sum(r["verb"] == "create" and "/events" in r["requestURI"] for r in scene.requests())
            == 2
        ),
    )
    before = len(scene.requests())

    def since():
        return Counter(
            each["objectRef"]["resource"]
            for each in scene.requests()[before:]
            if each["verb"] != "watch"
        )

    until("two renewals", lambda: since()["leases"] >= 2)
    assert since().keys() == {"leases"}


def test_it_holds_no_right_that_it_does_not_use(sandbox, scene, node, proxy):
    scene.deploy("web", volumes=[scene.volume("ReadWriteMany")])
    drainage = scene.drain(node, strategy="Surge")
    scene.blocker(drainage, "ReplacementNotReady")
    scene.cancel(drainage)
    until("the pod to be given back", lambda: not any(pod.release for pod in scene.pods()))
    scene.reaches(scene.drain(node), "Succeeded")
    use_the_plans_rights(scene)
    rebooted = scene.node(labels={"pool": "rebooted"})
    scene.deploy("network", kind="DaemonSet", nodeSelector={"pool": "rebooted"})
    listed = scene.node()
    Roll(scene, nodeNames=[listed]).release(listed)
    signal = {"nodeSelector": "pool=rebooted", "when": [{"label": "pool"}], "forSeconds": 0}
    roll = Roll(scene, kind=RollKind.POLICY, then="AwaitReboot", **signal)
    roll.node_is(rebooted, "Drained")
    scene.delete(scene.path("daemonsets", "network", "apps/v1"))
    until("its pod to go", lambda: not scene.pods(app="network"))
    roll.reboot(rebooted)
    roll.node_is(rebooted, "Done")
    # It reads the Lease only after a write of it has failed.
    restart_for(scene, sandbox.sidecars, through=proxy)
    proxy.fault = lambda method, path: "500" if method == "PUT" else None
    until("that read", lambda: ("get", "coordination.k8s.io", "leases") in set(used(sandbox)))
    proxy.heal()
    assert set(granted(sandbox.admin)) - set(used(sandbox)) == set()
    lists = (
        each["requestURI"]
        for each in scene.requests()
        if each["requestURI"].startswith(f"{paths.PODS}?")
    )
    assert all("Selector=" in uri for uri in lists)


def test_the_documented_uninstall_leaves_nothing_but_the_plugins_advice(sandbox):
    sandbox.kubectl("delete", "-k", ROOT / "manifests/surge")
    sandbox.kubectl("delete", "-k", ROOT / "manifests")
    assert list(granted(sandbox.admin)) == []
    assert sandbox.admin.get(f"{RBAC}/clusterroles/cluster-admin")["rules"]
    assert "Drainage is not installed" in sandbox.kubectl("drainage", "status", check=False).stderr
