"""Nodes, pod rules and volumes for the tests of where pods go."""

from tests.support.scene import until
from webhook.kube import paths
from webhook.model.topology import HOSTNAME
from webhook.model.wire.pod import REQUIRED
from webhook.sandbox import objects

ZONE = "topology.kubernetes.io/zone"
GPU = "example.com/gpu"
DRIVER = "disk.example.com"


def sized(node, **room):
    """`gpu` stands for the extended resource."""
    room = {GPU if name == "gpu" else name: str(amount) for name, amount in room.items()}
    allocatable = {**node["status"]["allocatable"], **room}
    node["status"] |= {"capacity": allocatable, "allocatable": allocatable}
    return node


def add_node(scene, zone=None, labels=None, taints=(), **room):
    name = f"{scene.name}-{len(scene.nodes)}"
    labels = {"scene": scene.name, **({ZONE: zone} if zone else {}), **(labels or {})}
    objects.create(scene.admin, sized(objects.node(name, labels, taints=list(taints)), **room))
    scene.nodes.append(name)
    return name


def container(name="app", port=None, gpu=None, **requests):
    resources = {"requests": {key: str(amount) for key, amount in requests.items()}}
    if gpu:
        resources["requests"][GPU] = str(gpu)
        resources["limits"] = {GPU: str(gpu)}
    ports = [{"containerPort": port, "hostPort": port}] if port else []
    return {"name": name, "image": "app", "resources": resources, "ports": ports}


def needs(**requests):
    return {"containers": [container(**requests)]}


def term(app, key, **more):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key, **more}


def near(app, key, **more):
    return {"affinity": {"podAffinity": {REQUIRED: [term(app, key, **more)]}}}


def away_from(app, key, **more):
    return {"affinity": {"podAntiAffinity": {REQUIRED: [term(app, key, **more)]}}}


def spread(app, key, **more):
    hard = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **more}
    return {"topologySpreadConstraints": [term(app, key, **hard)]}


def volume_spec(key=None, *values):
    """Of a CSI volume that can be used where the label `key` has one of the values."""
    spec = {"csi": {"driver": DRIVER, "volumeHandle": "h"}}
    if key:
        expressions = [{"key": key, "operator": "In", "values": list(values)}]
        spec["nodeAffinity"] = {
            "required": {"nodeSelectorTerms": [{"matchExpressions": expressions}]}
        }
    return spec


def add_volume(scene, claim, key=None, *values, mode="ReadWriteOnce"):
    """Returns the part of a pod's spec that mounts it."""
    name, size, modes = f"{scene.name}-{claim}", {"storage": "1Gi"}, {"accessModes": [mode]}
    spec = {**volume_spec(key, *values), **modes, "capacity": size}
    spec["csi"]["volumeHandle"] = name
    kind = {"apiVersion": "v1", "kind": "PersistentVolume"}
    objects.create(scene.admin, {**kind, "metadata": {"name": name}, "spec": spec})
    # A claim that comes before its volume is available waits 15 s for the next pass.
    stored = paths.named("/api/v1/persistentvolumes", name)
    until("the volume", lambda: scene.admin.get(stored)["status"]["phase"] == "Available", 60)
    spec = {**modes, "resources": {"requests": size}, "volumeName": name}
    scene.create(
        {**kind, "kind": "PersistentVolumeClaim", "metadata": {"name": claim}, "spec": spec}
    )
    path = scene.path("persistentvolumeclaims", claim)
    until("the claim to bind", lambda: scene.admin.get(path)["status"]["phase"] == "Bound", 60)
    return mounts(claim)


def local_disks(scene, app, nodes):
    """Returns the part of a StatefulSet's spec that gives its pods, in order, a disk on each."""
    for ordinal, node in enumerate(nodes):
        add_volume(scene, f"data-{app}-{ordinal}", HOSTNAME, node)
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": spec}]}


def any_of(apps):
    return {"matchExpressions": [{"key": "app", "operator": "In", "values": list(apps)}]}


def mounts(claim):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]}


def limit_volumes(scene, node, most):
    driver = {"name": DRIVER, "nodeID": node, "allocatable": {"count": most}}
    kind = {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode"}
    objects.create(scene.admin, {**kind, "metadata": {"name": node}, "spec": {"drivers": [driver]}})


def add_job(scene, app, pod=None, **spec):
    template = scene.template(app, restartPolicy="Never", **(pod or {}))
    kind = {"apiVersion": "batch/v1", "kind": "Job"}
    scene.create({**kind, "metadata": {"name": app}, "spec": {"template": template, **spec}})
    scene.ready(app, 1)


def findings(scene, node, *reasons, **spec):
    """By reason, once the webhook's caches hold just these."""

    def look():
        found = {each["reason"]: each for each in scene.plan(node, **spec)["findings"]}
        return [found] if found.keys() == set(reasons) else None

    return until(f"the findings {reasons}", look, 10)[0]


def use_the_plans_rights(scene):
    """One plan that needs every right in rbac/plan.yaml. Its own node is left cordoned."""
    others = [name for name in scene.nodes if not scene.is_cordoned(name)]
    for name in others:
        scene.cordon(name)
    node = add_node(scene, gpu=1)
    rule = away_from("none", ZONE, namespaceSelector={"matchLabels": {"team": "none"}})
    scene.deploy("planned", on=node, **add_volume(scene, "planned"), **rule)
    add_job(scene, "planned-job", needs(gpu=1), backoffLimit=0)
    for name in others:
        scene.cordon(name, False)
    found = {each["reason"] for each in scene.plan(node)["findings"]}
    assert "JobFails" in found, found
    assert "Unchecked" not in found, found
    scene.cordon(node)
