"""Each role, tried as a real user, against the table on the page for auditors."""

import json

import pytest

from tests.support.maintenances import Roll
from tests.support.scene import refusal
from tests.support.servers import ROOT
from webhook.kube import drainages, paths, roll_plan
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.names import PAUSED
from webhook.sandbox.control_plane import USERS

WRITE_DRAINAGES = {
    "apiGroups": [names.GROUP],
    "resources": ["drainages"],
    "verbs": ["create", "patch"],
}
DRY = {"dryRun": "All"}


def documented():
    """The table as {action: {role: allowed}}."""
    text = (ROOT / "docs/guides/audit.md").read_text().partition("## Who can do what")[2]
    table = text[text.index("\n|") :].strip().partition("\n\n")[0]
    header, _, *rows = (
        [c.strip(" `") for c in row.strip("|").split("|")] for row in table.splitlines()
    )
    return {
        row[0]: dict(zip(header[1:], (c == "yes" for c in row[1:]), strict=True)) for row in rows
    }


def attempts(scene, node, drainage, roll):
    record, pod = paths.named(paths.DRAINAGES, drainage), scene.path("pods", "pod")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "pod"}}

    def patch(path, body):
        return lambda c: c.call("PATCH", path, body, "application/merge-patch+json", DRY)

    return {
        "Read Drainages": lambda c: c.get(record),
        "Read nodes": lambda c: c.get(paths.NODES),
        "Plan and start a drain": lambda c: drainages.plan(c, {"nodeName": node}),
        "Cancel a drain": patch(record, {"metadata": {"annotations": {names.CANCEL: "true"}}}),
        "Uncordon through a Drainage": patch(
            record, {"metadata": {"annotations": {names.UNCORDON: "true"}}}
        ),
        "Read Maintenances": lambda c: c.get(roll.path),
        "Plan and start a Maintenance": lambda c: roll_plan.plan(c, {"nodeNames": [node]}),
        "Pause, resume or cancel one": patch(
            roll.path, {"metadata": {"annotations": {PAUSED: "true"}}}
        ),
        "Delete a Maintenance": lambda c: c.call("DELETE", roll.path, params=DRY),
        "Delete a Drainage": lambda c: c.call("DELETE", record, params=DRY),
        "Write a Drainage's status": patch(f"{record}/status", {"status": {"message": "x"}}),
        "Change a Node": patch(paths.named(paths.NODES, node), {"spec": {"unschedulable": None}}),
        "Read pods": lambda c: c.get(paths.within(scene.name, "pods")),
        "Evict pods": lambda c: c.post(f"{pod}/eviction", eviction, DRY),
        "Delete pods": lambda c: c.call("DELETE", pod, params=DRY),
        "Read roles and bindings": lambda c: c.get(
            "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
        ),
        "Read any Secret": lambda c: c.get(paths.within(names.NAMESPACE, "secrets")),
    }


def test_the_documented_table_is_what_the_roles_allow(scene, node):
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    scene.pod("pod", node)
    roll = Roll(scene, nodeNames=[scene.node()])
    users = {
        **{roles[0]: user for user, roles in USERS.items() if len(roles) == 1},
        "ServiceAccount": "product",
    }

    def allowed(attempt, user):
        try:
            attempt(scene.client(user))
        except ApiError as error:
            if error.code != 403:
                raise
            return False
        return True

    assert documented() == {
        action: {role: allowed(attempt, user) for role, user in users.items()}
        for action, attempt in attempts(scene, node, drainage, roll).items()
    }


@pytest.mark.parametrize("exists", [True, False])
def test_one_who_may_create_but_not_drain_learns_nothing_else(scene, node, exists):
    scene.pod("secret-pod", node)
    client = scene.client(scene.user("creator", [WRITE_DRAINAGES]))
    name = node if exists else node.upper()
    spec = {"nodeName": name, "timeout": -1}
    body = json.dumps({"apiVersion": names.API_VERSION, "kind": "Drainage", "spec": spec})
    reply = client.send("POST", paths.DRAINAGES, body.encode())
    assert (reply.status, reply.headers.get("Warning")) == (403, None)
    assert reply.json()["message"].partition("denied the request: ")[2] == (
        f"user 'system:serviceaccount:{scene.name}:creator' may not drain node '{name}'; ask an "
        "admin for the drainage-editor ClusterRole, or for the verb drain on this node"
    )


def test_a_team_can_be_confined_to_its_own_node(scene, node):
    other = scene.node()
    drain = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["drain"], "resourceNames": [node]}
    client = scene.client(scene.user("team", [WRITE_DRAINAGES, drain]))
    own = drainages.create(client, {"nodeName": node})["metadata"]["name"]
    scene.reaches(own, "Succeeded")
    drainages.annotate(client, own, names.UNCORDON)

    assert refusal(drainages.create, client, {"nodeName": other}).code == 403
    theirs = scene.drain(other)
    scene.reaches(theirs, "Succeeded")
    for annotation in (names.CANCEL, names.UNCORDON):
        assert refusal(drainages.annotate, client, theirs, annotation).code == 403


def test_a_right_held_through_a_group_counts(scene, node):
    assert drainages.plan(scene.admin, {"nodeName": node})["outcome"] == "Clear"


def test_the_service_account_cannot_create_another_secret(scene):
    client, secrets = scene.client("product"), paths.within(names.NAMESPACE, "secrets")
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "other"}}
    assert refusal(client.post, secrets, secret).code == 403
    assert (
        refusal(client.patch, f"{secrets}/other", secret, "application/apply-patch+yaml").code
        == 403
    )
