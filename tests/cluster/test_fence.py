"""What the fence lets the ServiceAccount's real token change, and what it refuses."""

import base64

import pytest

from tests.support.maintenances import Roll
from tests.support.scene import refusal, until
from webhook.kube import paths
from webhook.kube.client import JSON_PATCH, MERGE, STRATEGIC
from webhook.model import names
from webhook.model.roll_spec import RollKind

EXCLUDE = "node.kubernetes.io/exclude-from-external-load-balancers"
GPU = {"key": "gpu", "effect": "NoSchedule"}
RETIRING = {"key": "node.cce.io/retiring", "effect": "PreferNoSchedule"}
KEEP_OFF = dict.fromkeys(names.KEEP_OFF, "true")
OWNER = {"apiVersion": "v1", "kind": "Namespace", "name": "gone", "uid": "gone"}


def metadata(**fields):
    return {"metadata": fields}


def labels(values):
    return metadata(labels=values)


def annotations(values):
    return metadata(annotations=values)


def taints(*values):
    return {"spec": {"taints": values}}


def conditions(*values):
    return {"status": {"conditions": values}}


@pytest.fixture
def token(scene):
    return scene.client("product")


def assert_fenced(token, path, patch, words, kind=MERGE):
    error = refusal(token.patch, path, patch, kind)
    assert (error.code, "'drainage-fence'" in error.message) == (403, True), (patch, error)
    assert words in error.message, patch


def test_on_a_node_it_may_set_and_remove_its_own_marks(scene, token):
    path = paths.named(paths.NODES, scene.node(taints=[GPU]))
    for patch in (
        labels({names.CORDONED_BY: "x"}),
        labels({names.CORDONED_BY: None}),
        labels({EXCLUDE: "node.cce.io"}),
        labels({EXCLUDE: None}),
        annotations({names.MARKED_BY: "x", names.RELEASED_PODS: "x"}),
        annotations({names.MARKED_BY: None, names.RELEASED_PODS: None}),
        annotations({names.REBOOT: "x", names.KEPT: " ".join(KEEP_OFF), **KEEP_OFF}),
        annotations(dict.fromkeys((names.REBOOT, names.KEPT, *KEEP_OFF))),
        taints(GPU, RETIRING),
        taints(GPU),
        {"spec": {"unschedulable": True}},
    ):
        token.patch(path, patch)
    for kind in (names.DRAIN_IN_PROGRESS, names.DRAINED):
        token.patch(f"{path}/status", conditions({"type": kind, "status": "False"}), STRATEGIC)
        token.patch(f"{path}/status", conditions({"type": kind, "$patch": "delete"}), STRATEGIC)
    assert "unschedulable" not in token.patch(path, {"spec": {"unschedulable": None}})["spec"]


def test_a_stale_write_is_still_a_conflict_which_the_sidecar_retries(scene, node, token):
    version = scene.get_node(node)["metadata"]["resourceVersion"]
    path = paths.named(paths.NODES, node)
    scene.admin.patch(path, labels({"pool": "gpu"}))
    patch = {**metadata(resourceVersion=version), "spec": {"unschedulable": True}}
    assert refusal(token.patch, path, patch).code == 409


def test_on_a_node_it_may_change_nothing_else(scene, token):
    path = paths.named(paths.NODES, scene.node(taints=[GPU]))
    in_metadata = [
        (labels({"pool": "gpu"}), "no label"),
        (labels({"scene": "other"}), "no label"),
        (labels({"scene": None}), "no label"),
        (labels({EXCLUDE: "true"}), "marked as its own"),
        (annotations(KEEP_OFF), "marked as its own"),
        (annotations({"a": "b", names.KEPT: "a"}), "no annotation"),
        (annotations({names.CANCEL: "true"}), "no annotation"),
        (metadata(finalizers=["example.com/hold"]), "finalizers"),
        (metadata(ownerReferences=[OWNER]), "owners"),
    ]
    in_spec = [
        (taints(), "only the taint"),
        (taints(GPU, {"key": "a", "effect": "NoExecute"}), "only the taint"),
        (taints(GPU, {**RETIRING, "effect": "NoExecute"}), "only the taint"),
        ({"spec": {"providerID": "other://1"}}, "no spec"),
    ]
    in_status = [
        (conditions({"type": "Ready", "status": "False"}), "only the conditions"),
        (conditions({"type": "Ready", "$patch": "delete"}), "only the conditions"),
        (conditions({"type": "DiskPressure", "status": "True"}), "only the conditions"),
        ({"status": {"allocatable": {"cpu": "1"}}}, "only the conditions"),
        ({"status": {"nodeInfo": {"bootID": "new"}}}, "only the conditions"),
    ]
    for patch, words in in_metadata + in_spec:
        assert_fenced(token, path, patch, words)
    for patch, words in in_metadata + in_status:
        assert_fenced(token, f"{path}/status", patch, words, STRATEGIC)
    scene.admin.patch(path, {**labels({"pool": "gpu"}), **taints()})


def test_it_may_neither_lift_nor_claim_anothers_exclusion_from_load_balancers(scene, token):
    path = paths.named(paths.NODES, scene.node(labels={EXCLUDE: "true"}))
    for change in ({EXCLUDE: None}, {EXCLUDE: ""}, {EXCLUDE: "node.cce.io"}):
        assert_fenced(token, path, labels(change), "marked as its own")
    token.patch(path, {"spec": {"unschedulable": True}})


def test_it_may_neither_lift_nor_claim_anothers_annotation_against_autoscalers(scene, node, token):
    path, (theirs, free) = paths.named(paths.NODES, node), KEEP_OFF
    scene.admin.patch(path, annotations({theirs: "true"}))
    for change in ({theirs: None}, {theirs: "false"}, {names.KEPT: theirs}):
        assert_fenced(token, path, annotations(change), "marked as its own")
    token.patch(path, annotations({free: "true", names.KEPT: free}))


@pytest.mark.parametrize("kind", ["mutating", "validating"])
def test_of_a_webhook_it_may_change_only_the_ca_bundle(scene, token, kind):
    path = f"{paths.ADMISSION}/{kind}webhookconfigurations/drainage"
    hooks = scene.admin.get(path)["webhooks"]
    scene.defer(scene.sandbox.wait_for_admission)
    scene.defer(scene.admin.patch, path, {"webhooks": hooks})

    def put(field, value):
        return [{"op": "add", "path": f"/webhooks/{field}", "value": value}]

    for patch in (
        put("0/clientConfig/service/name", "other"),
        put("0/clientConfig", {"url": "https://127.0.0.1:1/"}),
        put("0/failurePolicy", "Ignore"),
        put("0/rules/0/resources", ["*"]),
        put("0/matchConditions", [{"name": "never", "expression": "false"}]),
        put("0/name", "other.node.cce.io"),
        put("-", {**hooks[0], "name": "more.node.cce.io"}),
        [{"op": "remove", "path": "/webhooks"}],
    ):
        assert_fenced(token, path, patch, "only the caBundle", JSON_PATCH)
    assert_fenced(token, path, annotations({"cert-manager.io/inject-ca-from": "a/b"}), "annotation")
    assert_fenced(token, path, metadata(ownerReferences=[OWNER]), "owners")
    bundle = base64.b64decode(hooks[0]["clientConfig"]["caBundle"])
    longer = base64.b64encode(bundle * 2).decode()
    changed = token.patch(path, put("0/clientConfig/caBundle", longer), JSON_PATCH)
    assert changed["webhooks"][0]["clientConfig"]["caBundle"] == longer


def test_of_a_drainage_or_a_roll_it_may_change_only_the_status(scene, node, token):
    policy = Roll(scene, kind=RollKind.POLICY, when=[{"taint": "none"}])
    roll = Roll(scene)
    drainage = paths.named(paths.DRAINAGES, roll.node_is(node, "Drained")["drainage"])
    for path in (drainage, roll.path, policy.path):
        assert refusal(token.patch, path, annotations({names.CANCEL: "true"})).code == 403
        body = {**annotations({names.CANCEL: "true"}), "spec": {"then": "Reboot"}}
        stored = token.patch(f"{path}/status", {**body, "status": {"message": "x"}})
        assert names.CANCEL not in stored["metadata"]["annotations"]
        assert stored["spec"].get("then") != "Reboot"


def test_another_account_of_the_same_name_is_not_confined(scene, node):
    rule = {"apiGroups": [""], "resources": ["nodes", "pods"], "verbs": ["patch"]}
    namesake = scene.client(scene.user(names.SERVICE_ACCOUNT, [rule]))
    for path in (paths.named(paths.NODES, node), scene.path("pods", scene.pod("pod", node))):
        assert namesake.patch(path, labels({"a": "b"}))["metadata"]["labels"]["a"] == "b"


def test_the_api_server_finds_no_fault_in_its_types(scene):
    path = f"{paths.ADMISSION}/validatingadmissionpolicies/drainage-fence"
    status = until("the type check", lambda: scene.admin.get(path).get("status"))
    assert status["typeChecking"] == {}
