import itertools
import json

from tests.support.scene import until
from tests.support.servers import ROOT
from webhook.kube.client import JSON_PATCH
from webhook.plugin.audit import RBAC
from webhook.sandbox import objects

RULES = {
    "one": ("", "nodes", "drain", "a"),
    "any-resource": ("", "*", "drain"),
    "any-verb": ("", "nodes", "*"),
    "other-group": ("apps", "nodes", "drain"),
    "any-group": ("*", "drainages", "delete"),
    "one-record": ("node.cce.io", "drainages", "*", "a"),
    "evicts": ("", "*/eviction", "create"),
    "only-pods": ("", "pods", "create"),
    "deletes": ("", "pods", "delete", "b"),
}
QUESTIONS = [
    ("drain", {"verb": "drain", "resource": "nodes"}),
    ("view", {"verb": "get", "group": "node.cce.io", "resource": "drainages"}),
    ("delete", {"verb": "delete", "group": "node.cce.io", "resource": "drainages"}),
    ("bypass", {"verb": "create", "resource": "pods", "subresource": "eviction"}),
    ("bypass", {"verb": "delete", "resource": "pods"}),
]


def rule(group, resource, verb, *names):
    return {"apiGroups": [group], "resources": [resource], "verbs": [verb], "resourceNames": names}


def role(scene, name, labels=None, **body):
    kind = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    objects.create(scene.admin, {**kind, "metadata": {"name": name, "labels": labels}, **body})


def test_its_answers_agree_with_subject_access_reviews(scene, run):
    users = {f"{scene.name}-{name}": {"rules": [rule(*each)]} for name, each in RULES.items()}
    gathers = f"{scene.name}-gathers"
    users[gathers] = {
        "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {scene.name: "y"}}]}
    }
    role(scene, f"{scene.name}-part", {scene.name: "y"}, rules=[rule("", "nodes", "drain", "b")])
    for name, body in users.items():
        role(scene, name, **body)
        objects.create(scene.admin, objects.binding(name, name, {"kind": "User", "name": name}))
    until("the aggregation", lambda: scene.admin.get(f"{RBAC}/clusterroles/{gathers}").get("rules"))

    report = json.loads(run("audit", "-o", "json", user="auditor").stdout)
    answers = []
    for user, (key, asked), name in itertools.product(
        [*users, "editor", "viewer", "drainage-admin"], QUESTIONS, "ab"
    ):
        spec = {"user": user, "resourceAttributes": {**asked, "name": name}}
        review = scene.admin.post(
            "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec}
        )
        answers.append(review["status"]["allowed"])
        assert answers[-1] == any(
            grant["subject"] == f"User {user}"
            and asked["verb"] in grant["verb"].split(",")
            and name in (grant["names"] or [name])
            for grant in report[key]
        ), spec
    assert sum(answers) == 25
    (grant,) = (each for each in report["drain"] if each["binding"] == gathers)
    assert (grant["role"], grant["rule"]) == (
        f"{gathers} (from {scene.name}-part)",
        "drain on nodes",
    )


def test_it_shows_drift_and_the_record_as_it_was_written(sandbox, scene, node, run):
    assert json.loads(run("audit", "-ojson", user="auditor").stdout)["drift"] == []
    scene.reaches(scene.drain(node, reason="[red]spec.force\x1b[2J"), "Succeeded")
    scene.defer(sandbox.kubectl, "apply", "-f", ROOT / "rbac/viewer.yaml")
    patch = [{"op": "replace", "path": "/rules/1/verbs", "value": ["get", "list", "drain"]}]
    scene.admin.patch(f"{RBAC}/clusterroles/drainage-viewer", patch, JSON_PATCH)
    lines = [" ".join(line.split()) for line in run("audit", user="auditor").stdout.splitlines()]
    assert lines[0].startswith("This sees RBAC only")
    assert "ClusterRole drainage-viewer adds: drain nodes" in lines
    assert "ClusterRole drainage-viewer lacks: watch nodes" in lines
    assert any(line.endswith(f"{node} editor Succeeded [red]spec.force\ufffd[2J") for line in lines)
