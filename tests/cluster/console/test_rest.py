"""CCE's two REST calls, through the console."""

import json
import subprocess

from tests.cluster.console.link import Link
from tests.cluster.console.running import Console
from webhook.kube import paths
from webhook.kube.client import MERGE
from webhook.model import names

# As on CCE's page, to the letter.
CCE_ADDRESS, CCE_TOKEN = "https://{clusterid}.cce.{regionid}.myhuaweicloud.com", "MIIWvw******"
CREATE = r"""curl --location --request POST 'https://{clusterid}.cce.{regionid}.myhuaweicloud.com/apis/node.cce.io/v1/drainages' \
--header 'Content-Type: application/json' \
--header 'X-Auth-Token: MIIWvw******' \
--data @Drainage.json"""  # noqa: E501
CANCEL = r"""curl --location --request PATCH 'https://{clusterid}.cce.{regionid}.myhuaweicloud.com/apis/node.cce.io/v1/drainages/{drainageName}' \
--header 'Content-Type: application/merge-patch+json' \
--header 'X-Auth-Token: MIIWvw******' \
--data @Drainage-cancel.json"""  # noqa: E501
CANCEL_BODY = {"metadata": {"annotations": {"node.cce.io/drainage-disable": "true"}}}


def drainage(node, name=None, **spec):
    return {
        "apiVersion": "node.cce.io/v1",
        "kind": "Drainage",
        "metadata": {"name": name} if name else {},
        "spec": {"nodeName": node, **spec},
    }


def test_cces_curl_commands_drain_and_cancel_with_only_the_address_and_token_changed(
    scene, console, tmp_path
):
    node = scene.node()
    name = f"{node}-1721616404940"
    scene.held(node)
    body = drainage(node, name, force=True, timeout=0)
    (tmp_path / "Drainage.json").write_text(json.dumps(body, indent=4))
    (tmp_path / "Drainage-cancel.json").write_text(json.dumps(CANCEL_BODY, indent=4))

    def curl(text):
        line = text.replace(CCE_ADDRESS, console.origin).replace(CCE_TOKEN, console.token)
        assert "myhuaweicloud" not in line
        environment = {**scene.sandbox.environment("editor"), "no_proxy": "*"}
        return json.loads(subprocess.check_output(line, shell=True, cwd=tmp_path, env=environment))

    assert curl(CREATE)["metadata"]["annotations"][names.REQUESTED_BY] == "editor"
    scene.reaches(name, "Running")
    cancelled = curl(CANCEL.replace("{drainageName}", name))
    assert cancelled["metadata"]["annotations"][names.CANCELLED_BY] == "editor"
    scene.reaches(name, "Cancelled")


def test_a_refusal_comes_back_as_the_api_server_gave_it(scene, console):
    body = drainage(scene.node(), "refused", timeout=-1)
    direct = scene.editor.send("POST", paths.DRAINAGES, json.dumps(body).encode())
    reply = console.request("POST", paths.DRAINAGES, json=body)
    assert (reply.status, reply.data) == (direct.status, direct.data)
    assert "spec.timeout is -1" in reply.json()["message"]


def test_a_dry_run_stays_one_and_brings_each_warning(scene, console):
    node = scene.node()
    scene.pod("bare", node)
    scene.held(node)
    reply = console.request("POST", f"{paths.DRAINAGES}?dryRun=All", json=drainage(node))
    assert reply.status == 201
    first, second, *_ = reply.headers.getlist("Warning")
    assert "pods with no controller" in first
    assert "PodDisruptionBudget" in second
    assert not scene.admin.find(paths.named(paths.DRAINAGES, reply.json()["metadata"]["name"]))


def test_a_mistyped_dry_run_is_refused_rather_than_run(scene, console):
    body = drainage(scene.node(), scene.name)
    assert console.request("POST", f"{paths.DRAINAGES}?dry-run=All", json=body).status == 400
    assert not scene.admin.find(paths.named(paths.DRAINAGES, scene.name))


def test_the_callers_headers_do_not_change_who_acts(scene, console):
    admin = scene.sandbox.plane.tokens["admin"]
    headers = {"Authorization": f"Bearer {admin}", "Impersonate-User": "someone"}
    reply = console.request("POST", paths.DRAINAGES, headers, json=drainage(scene.node()))
    assert reply.json()["metadata"]["annotations"][names.REQUESTED_BY] == "editor"


def test_the_token_gives_a_viewer_no_more_than_a_viewer_has(scene):
    node = scene.node()
    path = paths.named(paths.DRAINAGES, scene.drain(node))
    with Console(scene.sandbox, "viewer") as console:
        assert console.request("POST", paths.DRAINAGES, json=drainage(node)).status == 403
        cancel = console.request("PATCH", path, {"Content-Type": MERGE}, json=CANCEL_BODY)
        assert cancel.status == 403


def test_an_api_server_that_is_down_is_a_502_that_says_so(scene):
    link = Link(scene)
    with Console(scene.sandbox, link.user) as console:
        link.cut()
        reply = console.request("POST", paths.DRAINAGES, json=drainage("any"))
    assert reply.status == 502
    assert "the API server" in reply.json()["message"]
