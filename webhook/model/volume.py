"""A PersistentVolume, reduced to where it can be used."""

from typing import NamedTuple, Self

from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.placement import NodeAffinity

# Older volumes give their place in labels. Each is listed with the label that replaced it.
_ZONE_LABELS = {
    "topology.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region": "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
}


class Volume(NamedTuple):
    """It has no name, so that volumes in the same place are equal."""

    node_affinity: NodeAffinity | None
    zones: tuple[tuple[str, tuple[str, ...]], ...]  # the values allowed, by label
    driver: str  # empty unless it is a CSI volume

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec, labels = obj["spec"], obj["metadata"].get("labels") or {}
        return cls(
            NodeAffinity.parse(spec.get("nodeAffinity", {}).get("required")),
            tuple((key, tuple(labels[key].split("__"))) for key in _ZONE_LABELS if key in labels),
            spec.get("csi", {}).get("driver", ""),
        )

    def is_usable_on(self, node: Node) -> bool:
        if self.node_affinity and not self.node_affinity.matches(node):
            return False
        if not self.zones or _ZONE_LABELS.keys().isdisjoint(node.labels):
            return True  # the scheduler takes a node with no such label to be in every zone
        return all(
            node.labels.get(key, node.labels.get(_ZONE_LABELS[key])) in allowed
            for key, allowed in self.zones
        )


def volume_limits(csi_node: Json) -> dict[str, int]:
    """How many volumes each driver can attach to the node, for those that have a limit."""
    return {
        driver["name"]: driver["allocatable"]["count"]
        for driver in csi_node["spec"].get("drivers") or ()
        if "count" in driver.get("allocatable", {})
    }
