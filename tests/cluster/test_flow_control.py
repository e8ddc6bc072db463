"""The Lease and admission do not wait in the API server behind the product's own drains."""

import json

import yaml

from tests.support.flows import assert_flows_are_apart
from webhook import shipped
from webhook.model import names


def test_the_lease_admission_and_drains_each_have_a_priority_level(sandbox, scene):
    assert_flows_are_apart(sandbox, scene.client("product"))


def test_they_stay_apart_in_kube_system_which_has_schemas_of_its_own(sandbox, scene):
    def apply_schemas(namespace):
        kubectl = str(sandbox.binaries / "kubectl")
        install = shipped.render(namespace=namespace, kubectl=kubectl)
        objects = yaml.load_all(install, yaml.CSafeLoader)
        schemas = [each for each in objects if each["kind"] == "FlowSchema"]
        listed = {"apiVersion": "v1", "kind": "List", "items": schemas}
        sandbox.kubectl("apply", "-f", "-", stdin=json.dumps(listed))

    accounts = "/api/v1/namespaces/kube-system/serviceaccounts"
    scene.admin.post(accounts, {"metadata": {"name": names.SERVICE_ACCOUNT}})
    scene.defer(scene.delete, f"{accounts}/{names.SERVICE_ACCOUNT}")
    sandbox.plane.kubeconfig(scene.name, sandbox.token_of("kube-system", names.SERVICE_ACCOUNT))
    scene.defer(apply_schemas, sandbox.namespace)
    apply_schemas("kube-system")
    assert_flows_are_apart(sandbox, scene.client(scene.name), "system-leader-election")
