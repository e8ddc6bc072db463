"""A Maintenance for tests of the policies around it, which need no more than its shape."""

from tests.support.scene import until
from webhook.kube import paths
from webhook.model import names
from webhook.sandbox import objects

MAINTENANCES = f"/apis/{names.API_VERSION}/maintenances"
CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/maintenances.node.cce.io"


def serve_maintenances(admin):
    """Where the install has no such CRD, adds one that takes any content."""
    if admin.find(CRD):
        return
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    spec = {
        "group": names.GROUP,
        "scope": "Cluster",
        "names": {"kind": "Maintenance", "plural": "maintenances"},
        "versions": [{**version, "schema": schema}],
    }
    kind = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    objects.create(admin, {**kind, "metadata": {"name": CRD.rpartition("/")[2]}, "spec": spec})
    until("the CRD", lambda: admin.find(MAINTENANCES))


def create_maintenance(scene, node, **spec):
    """Returns its path."""
    serve_maintenances(scene.admin)
    kind = {"apiVersion": names.API_VERSION, "kind": "Maintenance", "metadata": {"name": node}}
    scene.admin.post(MAINTENANCES, {**kind, "spec": {"nodeNames": [node], **spec}})
    path = paths.named(MAINTENANCES, node)
    scene.defer(scene.delete, path)
    return path
