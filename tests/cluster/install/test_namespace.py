"""An install in a namespace of the user's choice."""

import json
import shutil

import pytest
import yaml

from tests.support.flows import assert_flows_are_apart
from tests.support.scene import refusal, until
from tests.support.servers import ROOT
from webhook import shipped
from webhook.kube import paths
from webhook.model import names
from webhook.sandbox.cluster import Sandbox

NAMESPACE = "platform"


def example_overlay(folder, install="manifests"):
    """The example of an overlay, beside a clone."""
    overlay = (ROOT / "examples/overlay/kustomization.yaml").read_text()
    overlay = overlay.replace("/manifests\n", f"/{install}\n").replace("../../", "../drainage/")
    (folder / "drainage").symlink_to(ROOT)
    (folder / "overlay").mkdir()
    (folder / "overlay/kustomization.yaml").write_text(overlay)
    return folder / "overlay"


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    class ByKustomize(Sandbox):
        def install(self):
            self.kubectl("apply", "-k", example_overlay(tmp_path_factory.mktemp("install")))

    with ByKustomize(start_seconds=0, stop_seconds=0, namespace=NAMESPACE) as running:
        yield running


def test_it_drains_with_surge_and_records_events(sandbox, scene, node):
    assert sandbox.admin.find(f"/api/v1/namespaces/{names.DEFAULT_NAMESPACE}") is None
    scene.held(node)
    scene.node()
    drainage = scene.drain(node, strategy="Surge")
    assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 1
    until("the Event", lambda: "Succeeded" in scene.events(drainage))


def test_the_servers_are_told_their_namespace_and_no_user_is_fixed(sandbox):
    source = {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
    pods = sandbox.admin.items(paths.within(NAMESPACE, "pods"))
    assert len(pods) == 2
    for pod in pods:
        for each in pod["spec"]["containers"]:
            assert {"name": names.NAMESPACE_VARIABLE, "valueFrom": source} in each["env"]
        assert not any(key in json.dumps(pod["spec"]) for key in ("runAsUser", "runAsGroup"))


def test_both_policies_confine_the_moved_account(scene, node):
    token, patch = scene.client("product"), {"metadata": {"labels": {"a": "b"}}}
    pod = scene.path("pods", scene.pod("pod", node))
    assert "drainage-surge" in refusal(token.patch, pod, patch).message
    assert "drainage-fence" in refusal(token.patch, paths.named(paths.NODES, node), patch).message


def test_the_flow_schemas_match_the_moved_account(scene):
    assert_flows_are_apart(scene.sandbox, scene.client("product"))


def test_audit_finds_the_install(sandbox):
    report = json.loads(sandbox.kubectl("drainage", "audit", "-ojson").stdout)
    assert report["drift"] == []
    assert [(row["account"], row["inForce"]) for row in report["policies"]] == [
        (f"ServiceAccount {NAMESPACE}/drainage", True)
    ] * 2


@pytest.mark.parametrize(
    ("mode", "install"), [("self-managed", "manifests"), ("cert-manager", "certs/cert-manager")]
)
def test_the_manifests_command_prints_the_same_install(sandbox, tmp_path, mode, install):
    flags = [
        "--surge",
        f"--certificates={mode}",
        "--image=registry.example/drainage:1.0.0",
    ]
    printed = sandbox.kubectl("drainage", "manifests", "--namespace", NAMESPACE, *flags).stdout
    built = sandbox.kubectl("kustomize", example_overlay(tmp_path, install)).stdout
    assert names.DEFAULT_NAMESPACE not in printed
    objects, wanted = (list(yaml.load_all(text, yaml.CSafeLoader)) for text in (printed, built))
    for each in wanted:
        if each["kind"] == "Namespace":
            del each["metadata"]["labels"]
    assert len(objects) == len(wanted)
    assert [each for each in wanted if each not in objects] == []
    order = [(each["kind"], each["metadata"]["name"]) for each in objects]
    for policy, grant in (("drainage-fence", "drainage"), ("drainage-surge", "drainage-surge")):
        bound = order.index(("ValidatingAdmissionPolicyBinding", policy))
        assert bound < order.index(("ClusterRoleBinding", grant))


@pytest.mark.parametrize(
    "folder", ["manifests", "manifests/surge", "manifests/before-1.30", "certs/cert-manager"]
)
def test_a_namespace_set_in_a_shipped_kustomization_moves_all_of_it(sandbox, tmp_path, folder):
    for name in ("manifests", "rbac", "certs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    with (tmp_path / folder / "kustomization.yaml").open("a") as file:
        file.write(f"namespace: {NAMESPACE}\n")
    built = sandbox.kubectl("kustomize", tmp_path / folder).stdout
    assert names.DEFAULT_NAMESPACE not in built
    assert f"namespace: {NAMESPACE}\n" in built


@pytest.mark.parametrize("name", ["", "Ops", "a.b", "a\n", "-a", "a" * 64])
def test_a_bad_namespace_is_refused(name):
    with pytest.raises(shipped.RenderError, match="is not a namespace's name"):
        shipped.render(namespace=name)


@pytest.mark.parametrize("name", ["123", "1e3", "0x1f", "no", "null"])
def test_a_namespace_that_kustomize_would_garble_is_refused(name):
    with pytest.raises(shipped.RenderError, match="YAML could misread it"):
        shipped.render(namespace=name)
