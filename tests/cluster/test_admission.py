"""The admission table, through the real API server."""

import json
import re
from unittest.mock import ANY

import pytest

from tests.support.scene import refusal
from webhook.kube import drainages, paths
from webhook.kube.client import STRATEGIC
from webhook.model import names

KIND = {"apiVersion": "node.cce.io/v1", "kind": "Drainage"}


def create(scene, spec, client=None, **metadata):
    return (client or scene.editor).post(
        paths.DRAINAGES, {**KIND, "metadata": metadata, "spec": spec}
    )


def annotate(scene, drainage, key, value):
    body = {"metadata": {"annotations": {key: value}}}
    return scene.editor.patch(paths.named(paths.DRAINAGES, drainage), body)["metadata"][
        "annotations"
    ]


@pytest.fixture
def ended(scene, node):
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    return drainage


def test_a_file_with_no_metadata_is_named_defaulted_and_signed(sandbox, scene, node):
    file = json.dumps({**KIND, "spec": {"nodeName": node}})
    obj = json.loads(sandbox.kubectl("create", "-f-", "-ojson", user="editor", stdin=file).stdout)
    assert re.fullmatch(rf"{node}-\d{{13}}", obj["metadata"]["name"])
    assert obj["metadata"]["annotations"] == {names.REQUESTED_BY: "editor", names.ADMITTED_AT: ANY}
    assert obj["spec"] == {"nodeName": node, "force": False, "timeout": 0}


def test_generate_name_is_left_to_the_api_server(scene, node):
    name = create(scene, {"nodeName": node}, generateName="mine-")["metadata"]["name"]
    assert re.fullmatch(r"mine-\w{5}", name)


def test_the_longest_node_name_still_gives_a_drain(scene):
    node = scene.node(f"{scene.name}.{'a' * 229}.{'b' * 14}")
    assert len(node) == 253
    drainage = scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    assert drainage.startswith(scene.name)


@pytest.mark.parametrize(
    "typo", [str.upper, "{} ".format, "node/{}".format, "{}x".format, lambda _: "10.9.8.7"]
)
def test_a_mistyped_node_gets_a_suggestion(scene, node, typo):
    path = f"{paths.named(paths.NODES, node)}/status"
    scene.admin.patch(
        path, {"status": {"addresses": [{"type": "InternalIP", "address": "10.9.8.7"}]}}, STRATEGIC
    )
    scene.defer(scene.delete, paths.named(paths.NODES, node))
    scene.plan(node)  # brings the webhook's copy of the node up to date
    assert f"did you mean '{node}'?" in refusal(scene.drain, typo(node)).message


@pytest.mark.parametrize(
    ("spec", "field", "remedy"),
    [
        (None, "spec: Required", "add one"),
        ({"nodeName": None}, "spec.nodeName: Required", "kubectl get nodes"),
        ({"nodeName": ""}, "spec.nodeName", "at least 1 chars"),
        ({"nodeName": "n" * 254}, "spec.nodeName", "253"),
        ({"nodeName": False}, "spec.nodeName", "in quotes"),
        ({"nodeName": "../pods"}, "spec.nodeName", "kubectl get nodes"),
        ({"force": "yes"}, "spec.force", "true or false"),
        ({"timeout": "5m"}, "spec.timeout", "whole seconds"),
        ({"timeout": -1}, "spec.timeout", "0 for no limit"),
        ({"timeout": 2**31}, "spec.timeout", "2147483647"),
        ({"timeout": -(2**40)}, "spec.timeout", "0 for no limit"),
        ({"gracePeriodSeconds": 0}, "spec.gracePeriodSeconds", "at least 1"),
        ({"podSelector": "app in web"}, "spec.podSelector", "app=web"),
        ({"podSelector": {"app": "web"}}, "spec.podSelector", "one string"),
        ({"reason": "x" * 1025}, "spec.reason", "1024"),
        ({"strategy": "rolling"}, "spec.strategy", "Rolling"),
    ],
)
def test_bad_input_names_the_field_and_the_remedy_and_changes_nothing(
    scene, node, spec, field, remedy
):
    body = {**KIND, "metadata": {"name": scene.name}}
    if spec is not None:
        body["spec"] = {"nodeName": node, **spec}
    reply = scene.editor.send("POST", paths.DRAINAGES, json.dumps(body).encode())
    message = reply.json()["message"]
    assert reply.status in (400, 422)
    assert field in message
    assert remedy in message + reply.headers.get("Warning", "")
    assert scene.admin.find(paths.named(paths.DRAINAGES, scene.name)) is None
    assert not scene.is_cordoned(node)


def test_an_oversized_name_is_refused(scene, node):
    error = refusal(scene.drain, node, name="n" * 254)
    assert (error.code, "metadata.name" in error.message, "253" in error.message) == (
        422,
        True,
        True,
    )


def test_a_refusal_gives_every_cause_at_once(scene):
    spec = {"nodeName": "nowhere", "timeout": -5, "podSelector": "==", "disposableVolumes": ["a,b"]}
    error = refusal(
        create, scene, spec, annotations={names.CANCEL: "yes", names.CANCELLED_BY: "boss"}
    )
    assert error.causes.keys() == {
        "NodeNotFound", "InvalidTimeout", "InvalidSelector", "InvalidAnnotation", "RecordedUser",
        "InvalidVolumeName",
    }  # fmt: skip
    assert error.message.count("\n- ") == 6


def test_the_spec_and_the_recorded_users_cannot_change(scene, ended):
    path = paths.named(paths.DRAINAGES, ended)
    assert (
        "spec.force cannot change"
        in refusal(scene.admin.patch, path, {"spec": {"force": True}}).message
    )
    for key in (names.REQUESTED_BY, names.CANCELLED_BY, names.UNCORDONED_BY):
        assert "set by the webhook alone" in refusal(annotate, scene, ended, key, "boss").message


def test_a_replace_that_drops_the_recorded_users_gets_them_back(scene, ended):
    drainages.annotate(scene.client("drainage-admin"), ended, names.CANCEL)
    scene.reaches(ended, "Cancelled")
    obj = scene.drainage(ended)
    obj["metadata"]["annotations"] = {names.CANCEL: "true"}
    stored = scene.editor.call("PUT", paths.named(paths.DRAINAGES, ended), obj)
    assert stored["metadata"]["annotations"] == {
        names.CANCEL: "true",
        names.REQUESTED_BY: "editor",
        names.CANCELLED_BY: "drainage-admin",
        names.ADMITTED_AT: ANY,
    }


@pytest.mark.parametrize("key", [names.CANCEL, names.UNCORDON])
def test_the_two_annotations_take_true_or_false_and_no_way_back(scene, ended, key):
    for value in ("yes", "1", "", "ture"):
        assert '"true" or "false"' in refusal(annotate, scene, ended, key, value).message
    annotate(scene, ended, key, "False")
    annotate(scene, ended, key, "TRUE")
    scene.status_when(ended, "an answer", lambda status: len(status["conditions"]) == 3)
    for value in ("false", None):
        assert "cannot be taken back" in refusal(annotate, scene, ended, key, value).message


def test_a_mistyped_annotation_key_gets_a_warning(sandbox, ended):
    result = sandbox.kubectl("annotate", "drainage", ended, f"{names.CANCEL}d=true", user="editor")
    assert f"has no effect; to cancel, set {names.CANCEL}=true" in result.stderr


def test_only_one_who_may_delete_the_record_may_give_it_an_owner(scene, node, ended):
    owner = {
        "apiVersion": "v1",
        "kind": "Node",
        "name": node,
        "uid": scene.get_node(node)["metadata"]["uid"],
    }
    path, patch = paths.named(paths.DRAINAGES, ended), {"metadata": {"ownerReferences": [owner]}}
    assert "garbage collector" in refusal(scene.editor.patch, path, patch).message
    assert (
        "garbage collector"
        in refusal(create, scene, {"nodeName": node}, ownerReferences=[owner]).message
    )
    scene.client("drainage-admin").patch(path, patch)
    scene.cancel(ended)


def test_a_drainage_whose_node_is_gone_can_be_labelled_cancelled_and_deleted(scene, node, ended):
    scene.delete(paths.named(paths.NODES, node))
    path = paths.named(paths.DRAINAGES, ended)
    scene.editor.patch(path, {"metadata": {"labels": {"ticket": "42"}}})
    scene.cancel(ended)
    scene.reaches(ended, "Cancelled")
    scene.client("drainage-admin").call("DELETE", path)
    assert scene.admin.find(path) is None
