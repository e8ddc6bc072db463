"""The order of a Maintenance's nodes, and which of them it leaves out from the start."""

import re
from collections.abc import Mapping

from webhook.model.maintenance import MaintenanceSpec, Then
from webhook.model.maintenance_status import NodeStatus, State
from webhook.model.node import Node


def naturally(name: str) -> list[tuple[int, str]]:
    """Sorts node-2 before node-10."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part) if part.isdigit() else 0, part) for part in parts]


def is_out(node: Node) -> bool:
    return node.unschedulable or not node.ready


def lined_up(spec: MaintenanceSpec, nodes: Mapping[str, Node]) -> tuple[NodeStatus, ...]:
    """Zone by zone, and within a zone as they were named."""
    entries = []
    for name in spec.node_names:
        node = nodes.get(name)
        zone = node.labels.get(spec.topology_key, "") if node else ""
        if node and is_out(node) and spec.then is not Then.STAY_CORDONED:
            why = f"it was {'cordoned' if node.unschedulable else 'not Ready'} at the start"
            entries.append(NodeStatus(name, State.SKIPPED, zone, message=why))
        else:
            entries.append(NodeStatus(name, zone=zone))
    return tuple(sorted(entries, key=lambda each: naturally(each.zone)))
