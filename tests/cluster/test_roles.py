"""Each role, tried as a real user."""

import json

import pytest

from tests.support import manual
from tests.support.maintenances import Roll, submit
from tests.support.scene import refusal
from tests.support.servers import ROOT
from webhook.kube import drainages, paths
from webhook.kube.client import MERGE
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.roll_spec import RollKind
from webhook.sandbox.control_plane import USERS

WRITE_DRAINAGES = {
    "apiGroups": [names.GROUP],
    "resources": ["drainages"],
    "verbs": ["create", "patch"],
}
DRY = {"dryRun": "All"}
EDITORS = {"editor", "rebooter", "drainage-admin"}
EVERYONE = {*USERS, "product"}


def test_each_role_allows_what_it_says_and_no_more(scene, node):
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    scene.pod("pod", node)
    record, pod = paths.named(paths.DRAINAGES, drainage), scene.path("pods", "pod")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "pod"}}
    pool = {"nodeNames": [scene.node()]}
    standing = {"nodeSelector": f"scene={scene.name}", "when": [{"taint": "none"}]}
    rolls = [
        Roll(scene, nodeNames=[scene.node()]).path,
        Roll(scene, kind=RollKind.POLICY, **standing).path,
    ]
    leases = paths.within(names.NAMESPACE, "leases", "coordination.k8s.io/v1")

    def get(path):
        return lambda c: c.get(path)

    def patch(path, body):
        return lambda c: c.call("PATCH", path, body, MERGE, DRY)

    def annotate(path, key):
        return patch(path, {"metadata": {"annotations": {key: "true"}}})

    def delete(path):
        return lambda c: c.call("DELETE", path, params=DRY)

    def policy(**spec):
        return lambda c: submit(c, {**standing, **spec}, kind=RollKind.POLICY, dry_run=True)

    table = {
        "read records": (EVERYONE, *map(get, (record, *rolls))),
        "read the Lease": (EVERYONE, get(f"{leases}/{names.SIDECAR}")),
        "read nodes": (EVERYONE - {"auditor"}, get(paths.NODES)),
        "start": (
            EDITORS,
            lambda c: drainages.plan(c, {"nodeName": node}),
            lambda c: submit(c, pool, dry_run=True),
            policy(),
        ),
        "ask for a reboot": (
            {"rebooter"},
            lambda c: drainages.plan(c, {"nodeName": node, "then": "Reboot"}),
            lambda c: submit(c, {**pool, "then": "Reboot"}, dry_run=True),
            policy(then="Reboot"),
            patch(rolls[1], {"spec": {"then": "Reboot"}}),
        ),
        "steer": (
            EDITORS,
            *(annotate(record, key) for key in (names.CANCEL, names.UNCORDON)),
            *(annotate(path, names.PAUSED) for path in rolls),
            *(patch(path, {"spec": {"maxUnavailable": 2}}) for path in rolls),
        ),
        "delete records": ({"drainage-admin"}, *map(delete, (record, *rolls))),
        "carry a drain out": (
            {"product"},
            patch(f"{record}/status", {"status": {"message": "x"}}),
            patch(paths.named(paths.NODES, node), {"spec": {"unschedulable": None}}),
            get(paths.within(scene.name, "pods")),
            lambda c: c.post(f"{pod}/eviction", eviction, DRY),
        ),
        "read bindings": (
            {"auditor"},
            get("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"),
        ),
        "delete pods": (set(), delete(pod)),
        "read any Secret or Lease": (
            set(),
            get(paths.within(names.NAMESPACE, "secrets")),
            get(leases),
        ),
    }
    clients = {user: scene.client(user) for user in EVERYONE}

    def allowed(attempt, user):
        try:
            attempt(clients[user])
        except ApiError as error:
            if error.code != 403:
                raise
            return False
        return True

    for action, (users, *attempts) in table.items():
        for number, attempt in enumerate(attempts):
            assert {user for user in clients if allowed(attempt, user)} == users, (action, number)

    (rows,) = manual.tables(ROOT / "docs/guides/audit.md", "Who can do what")
    columns = {f"`{roles[0]}`": user for user, roles in USERS.items() if len(roles) == 1}
    columns["ServiceAccount"] = "product"
    assert {
        r["Action"].lower(): {u for c, u in columns.items() if r[c] == "yes"} for r in rows
    } == {action.lower(): users - {"rebooter"} for action, (users, *_) in table.items()}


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
