"""The files and commands of CCE's page on draining give the results that it shows."""

import json
import ssl
import urllib.request

import pytest
import yaml

from tests.support.servers import ROOT

NODE = "192.168.1.67"
STARTED = ("Started", "Started", "start to drain node", "True")
FINISHED = ("Finished", "Succeeded", "node has been drained", "True")
CANCELLED = ("Cancelled", "Cancelled", "node drainage has been cancelled", "True")


@pytest.fixture
def node(scene):
    scene.node(NODE)
    scene.defer(scene.delete, f"/api/v1/nodes/{NODE}")
    scene.deploy("web", 2)
    scene.node()
    return NODE


def conditions(obj):
    found = obj["status"]["conditions"]
    assert all(len(each) == 5 and each["lastTransitionTime"].endswith("Z") for each in found)
    return [(c["type"], c["reason"], c["message"], c["status"]) for c in found]


def test_kubectl_creates_gets_and_cancels(sandbox, scene, node):
    def kubectl(*args):
        return sandbox.kubectl(*args, user="editor").stdout

    name = "192.168.1.67-1721616409999"
    created = kubectl("create", "-f", ROOT / "examples/Drainage-test.yaml")
    assert created == f"drainage.node.cce.io/{name} created\n"
    scene.reaches(name, "Succeeded")
    shown = yaml.safe_load(kubectl("get", "drainages", name, "-o", "yaml"))
    assert shown["spec"] == {"force": True, "nodeName": NODE, "timeout": 0}
    assert conditions(shown) == [STARTED, FINISHED]
    assert scene.pods(on=node) == []

    header, row = kubectl("get", "drainages", name, "-o", "wide").splitlines()
    assert " ".join(header.split()) == "NAME NODE PHASE PROGRESS REQUESTER AGE OUTAGE WAITS MESSAGE"
    assert row.split()[:5] == [name, NODE, "Succeeded", "2/2", "editor"]

    kubectl("annotate", "drainages", name, "node.cce.io/drainage-disable=true")
    scene.reaches(name, "Cancelled")
    shown = yaml.safe_load(kubectl("get", "drainages", name, "-o", "yaml"))
    assert conditions(shown) == [STARTED, FINISHED, CANCELLED]
    assert shown["metadata"]["generation"] == 1
    assert scene.is_cordoned(node)


def test_rest_creates_and_cancels_with_a_bearer_token(sandbox, scene, node):
    def call(method, path, content_type, file):
        request = urllib.request.Request(
            f"{sandbox.plane.server}/apis/node.cce.io/v1/drainages{path}",
            (ROOT / "examples" / file).read_bytes(),
            {
                "Content-Type": content_type,
                "Authorization": f"Bearer {sandbox.plane.tokens['editor']}",
            },
            method=method,
        )
        trust = ssl.create_default_context(cafile=sandbox.plane.ca_file)
        with urllib.request.urlopen(request, context=trust, timeout=30) as response:
            return response.status, json.load(response)["metadata"]["name"]

    name = "192.168.1.67-1721616404940"
    assert call("POST", "", "application/json", "Drainage.json") == (201, name)
    scene.reaches(name, "Succeeded")
    patched = call("PATCH", f"/{name}", "application/merge-patch+json", "Drainage-cancel.json")
    assert patched == (200, name)
    scene.reaches(name, "Cancelled")
    assert conditions(scene.drainage(name)) == [STARTED, FINISHED, CANCELLED]
