"""Where API Priority and Fairness puts the product's requests, by the API server's own word."""

from tests.support.scene import until
from webhook.kube import paths

FLOW_CONTROL = "/apis/flowcontrol.apiserver.k8s.io/v1"
ADMISSION = ("drainage-admission", "workload-high")
DRAINS = ("drainage-drains", "workload-low")


def assert_flows_are_apart(sandbox, client, lease_schema="drainage-lease"):
    """A request is classified before it is authorized or read, so these need no real body."""
    lease = f"/apis/coordination.k8s.io/v1/namespaces/{sandbox.namespace}/leases/drainage-sidecar"
    election = (lease_schema, "leader-election")
    wanted = {
        ("GET", lease): election,
        ("PUT", lease): election,
        ("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews"): ADMISSION,
        ("GET", "/version"): ADMISSION,
        ("GET", paths.NODES): ADMISSION,
        ("GET", f"{paths.NODES}/none"): ADMISSION,
        ("GET", paths.MAINTENANCES): ADMISSION,
        ("GET", f"{paths.MAINTENANCES}/none"): ADMISSION,
        ("GET", f"{paths.ADMISSION}/validatingadmissionpolicybindings/drainage-surge"): ADMISSION,
        ("POST", "/api/v1/namespaces/default/pods/none/eviction"): DRAINS,
        ("POST", "/api/v1/namespaces/default/events"): DRAINS,
        ("GET", paths.PODS): DRAINS,
        ("PATCH", f"{paths.NODES}/none"): DRAINS,
        ("PATCH", f"{paths.DRAINAGES}/none/status"): DRAINS,
    }
    names = {
        each["metadata"]["uid"]: each["metadata"]["name"]
        for plural in ("flowschemas", "prioritylevelconfigurations")
        for each in sandbox.admin.items(f"{FLOW_CONTROL}/{plural}")
    }

    def place(method, path):
        headers = client.send(method, path, None if method == "GET" else b"{}").headers
        kinds = ("FlowSchema", "PriorityLevel")
        return tuple(names.get(headers[f"X-Kubernetes-PF-{kind}-UID"]) for kind in kinds)

    def in_force():
        return {place(*request) for request in wanted} >= {ADMISSION, DRAINS}

    until("the schemas to be in force", in_force)
    assert {request: place(*request) for request in wanted} == wanted
