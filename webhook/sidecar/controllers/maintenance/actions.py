"""The writes that a Maintenance makes, other than its status."""

import contextlib

from webhook.kube import admitted, drainages, paths
from webhook.kube.errors import Overtaken
from webhook.model import maintenance_names, names
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import NodeStatus
from webhook.model.node import Node
from webhook.sidecar.controllers import Shared


def create(shared: Shared, maintenance: Maintenance, entry: NodeStatus) -> None:
    metadata = {
        "name": entry.drainage,
        "labels": {maintenance_names.MAINTENANCE_UID: maintenance.uid},
        "annotations": {maintenance_names.MAINTENANCE: maintenance.name},
    }
    body = {
        "apiVersion": names.API_VERSION,
        "kind": "Drainage",
        "metadata": metadata,
        "spec": {**maintenance.spec.drain, "nodeName": entry.name},
    }
    shared.client.post(paths.DRAINAGES, body, timeout=admitted.ADMISSION_TIMEOUT)


def annotate(shared: Shared, drainage: Drainage, annotation: str) -> None:
    with contextlib.suppress(Overtaken):  # the next pass sees what has become of it
        shared.drainages.put(drainages.annotate(shared.client, drainage.name, annotation, drainage))


def set_taint(shared: Shared, cached: Node, maintenance_uid: str | None) -> None:
    """Taints are replaced as a whole, so they are read whole first."""
    obj = shared.client.find(paths.named(paths.NODES, cached.name))
    if obj is None or (node := shared.cluster.nodes.put(obj)).uid != cached.uid:
        return
    ours = {"key": maintenance_names.RETIRING, "effect": "PreferNoSchedule"}
    taints = [each for each in obj["spec"].get("taints", ()) if not ours.items() <= each.items()]
    if maintenance_uid:
        taints.append({**ours, "value": maintenance_uid})
    if maintenance_uid or node.retiring_for == cached.retiring_for:
        shared.nodes.patch(node, {}, spec={"taints": taints or None})
