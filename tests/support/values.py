"""Model values for the tests of pure rules, parsed from objects as the API server sends them."""

import itertools

from webhook.model import names
from webhook.model.budget import Budget
from webhook.model.drainage import Drainage
from webhook.model.meta import format_time
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.workload import Workload
from webhook.sandbox import objects

T0 = 1_700_000_000
_serial = itertools.count(1)


def stored(obj, namespace=None, uid=None, created=T0, **metadata):
    number = next(_serial)
    obj["metadata"] = {
        **obj.get("metadata", {}),
        "uid": uid or f"uid-{number:012d}",
        "resourceVersion": str(number),
        "creationTimestamp": format_time(created),
        **({"namespace": namespace} if namespace else {}),
        **metadata,
    }
    return obj


def node(name="a", labels=None, ready=True, metadata=None, addresses=(), **spec):
    obj = stored(objects.node(name, labels, **spec), uid=f"node-{name}", **(metadata or {}))
    obj["status"]["conditions"][0]["status"] = str(ready)
    obj["status"]["addresses"] = [{"address": each} for each in addresses]
    return Node.parse(obj)


def pod(
    name="p", owner="ReplicaSet", app="web", phase="Running", ready=True, metadata=None, **spec
):
    metadata = {"namespace": "ns", **(metadata or {})}
    if owner:
        ref = {
            "apiVersion": "apps/v1",
            "kind": owner,
            "name": f"{app}-h",
            "uid": "o",
            "controller": True,
        }
        metadata["ownerReferences"] = [ref]
    metadata.setdefault("labels", {"app": app, "pod-template-hash": "h"})
    obj = stored(objects.pod(name, objects.template(app, **{"nodeName": "a", **spec})), **metadata)
    obj["status"] = {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}]}
    return Pod.parse(obj)


def budget(name="web", allowed=0, healthy=1, needed=1, expected=1, **spec):
    obj = stored(objects.budget(name, "web", **spec), "ns")
    obj["status"] = {
        "disruptionsAllowed": allowed,
        "currentHealthy": healthy,
        "desiredHealthy": needed,
        "expectedPods": expected,
    }
    return Budget.parse(obj)


def deployment(replicas, app="web", **spec):
    obj = stored(
        objects.workload("Deployment", objects.template(app), replicas=replicas, **spec), "ns"
    )
    return Workload.parse({**obj, "status": {"readyReplicas": replicas}})


def drainage_json(name="d", node="a", status=None, annotations=None, created=T0, **spec):
    obj = {"metadata": {"name": name}, "spec": {"nodeName": node, **spec}, "status": status or {}}
    return stored(
        obj,
        uid=name,
        created=created,
        annotations={names.REQUESTED_BY: "editor", **(annotations or {})},
    )


def drainage(*args, **kwargs):
    return Drainage.parse(drainage_json(*args, **kwargs))


def random_pod(dice, name):
    metadata = {}
    if dice.random() < 0.1:
        metadata["annotations"] = {"kubernetes.io/config.mirror": "x"}
    if dice.random() < 0.15:
        metadata["deletionTimestamp"] = format_time(T0 + 30)
    return pod(
        name,
        dice.choice(["ReplicaSet"] * 5 + ["StatefulSet", "DaemonSet", None]),
        dice.choice(["web", "db", "api"]),
        dice.choice(["Running"] * 6 + ["Pending", "Succeeded", "Failed"]),
        dice.random() < 0.8,
        metadata,
        volumes=[{"emptyDir": {}}] * (dice.random() < 0.15),
        priority=dice.choice([0] * 5 + [2_000_000_000]),
    )


def random_spec(dice):
    return {
        "force": dice.random() < 0.5,
        "ignoreDaemonSets": dice.random() < 0.5,
        "deleteEmptyDirData": dice.random() < 0.5,
        "podSelector": dice.choice(["", "", "app!=db"]),
        "strategy": dice.choice(["Parallel", "Rolling"]),
    }
