"""A body with a wrong type or a missing key gets a 400 that names the key, and changes nothing."""

import pytest

from tests.support.maintenances import Roll
from webhook.console import form, roll_form
from webhook.model.roll_spec import RollKind

UID, CHANGE = {"uid": "u"}, {"uid": "u", "base": {}}
BAD = [
    ("access", {}, "nodes"),
    ("access", {"nodes": "a"}, "nodes"),
    ("options", {"force": "yes"}, "force"),
    ("options", {"timeout": []}, "timeout"),
    ("plan", {}, "nodeName"),
    ("plan", {"nodeName": 1}, "nodeName"),
    ("plan", {"nodeName": "a", "froce": True}, "froce"),
    ("drainages/a/cancel", {}, "uid"),
    ("drainages/a/uncordon", {"uid": 1}, "uid"),
    ("drainages/a/rerun", UID, "pod"),
    ("drainages/a/rerun", {**UID, "pod": None}, "pod"),
    ("drainages/a/rerun", {**UID, "pod": ""}, "pod"),
    ("drainages/a/rerun", {"pod": "p"}, "uid"),
    ("maintenances/options", {"nodeNames": [{}]}, "nodeNames"),
    ("policies/options", {"window": {"days": 1}}, "window"),
    ("maintenances", {}, "nodeNames"),
    ("maintenances", {"nodeNames": ["a"], "name": 1}, "name"),
    ("maintenances/plan", {"nodeNames": ["a"], "drain": []}, "drain"),
    ("maintenances/plan", {"nodeNames": ["a"], "drain": {"force": 1}}, "drain.force"),
    ("policies/a/change", {**UID, "values": {}}, "base"),
    ("policies/a/change", {**CHANGE, "values": {"skip": [1]}}, "values.skip"),
    ("policies/a/plan", {**CHANGE, "values": {"skip": [{}]}}, "values.skip"),
    ("policies/a/plan", {**CHANGE, "values": {"drain": 1}}, "values.drain"),
    ("policies/a/pause", {}, "uid"),
    ("policies/a/skip", {**UID, "node": ["a"]}, "node"),
    ("maintenances/a/cancel", {**UID, "uncordon": "true"}, "uncordon"),
    ("maintenances/a/cancel", {**UID, "uncordn": True}, "uncordn"),
]
ODD = [None, True, -1, 1.5, "", "x", [], [1], [{}], [[]], {}, {"a": 1}, {"start": "1:00"}]


@pytest.mark.parametrize(("route", "body", "key"), BAD)
def test_the_refusal_names_the_key(console, route, body, key):
    reply = console.request("POST", f"/api/{route}", json=body)
    assert (reply.status, key in reply.json()["message"]) == (400, True), reply.data


def test_no_value_in_a_field_of_a_form_is_a_server_error(console):
    forms = {"options": form.OPTIONS, "policies/options": roll_form.fields_of(RollKind.POLICY)}
    for route, fields in forms.items():
        for name in {field.kind: name for name, field in fields.items()}.values():
            for value in ODD:
                reply = console.request("POST", f"/api/{route}", json={name: value})
                assert reply.status in (200, 400), (route, name, value)


def test_a_bad_request_leaves_a_real_policy_as_it_was(scene, console):
    scene.node()
    roll = Roll(scene, kind=RollKind.POLICY, when=[{"label": "never=set"}])
    route, uid = f"/api/policies/{roll.name}", {"uid": roll.seen.uid}
    reply = console.request("POST", f"{route}/skip", json=uid)
    assert (reply.status, "node is missing" in reply.json()["message"]) == (400, True)
    for skip in ([1], [{}], "a", {"a": 1}, 0):
        body = {**uid, "values": {"skip": skip}, "base": {}}
        assert console.request("POST", f"{route}/change", json=body).status == 400
    assert roll.read().generation == roll.seen.generation
