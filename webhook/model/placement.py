"""The rules by which a pod may be placed on a node."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from webhook.model.meta import Json
from webhook.model.node import CORDON_TAINT, Node, Taint
from webhook.model.requests import Requests, is_sidecar
from webhook.model.selector import Selector
from webhook.model.topology import REQUIRED, PodTerm, Spread, required_terms

DEFAULT_SCHEDULER = "default-scheduler"
ANY_ADDRESS = "0.0.0.0"


class Toleration(NamedTuple):
    key: str
    operator: str
    value: str
    effect: str

    def covers(self, taint: Taint) -> bool:
        return (
            self.effect in ("", taint.effect)
            and self.key in ("", taint.key)
            and (self.operator == "Exists" or self.value == taint.value)
        )


class NodeAffinity(NamedTuple):
    """Alternatives, each a selector of labels and one of fields."""

    terms: tuple[tuple[Selector, Selector], ...]

    @classmethod
    def parse(cls, required: Json | None) -> Self | None:
        if not required:
            return None
        return cls(
            tuple(
                (
                    Selector.of({}, term.get("matchExpressions")),
                    Selector.of({}, term.get("matchFields")),
                )
                for term in required.get("nodeSelectorTerms") or ()
                if any(term.values())  # an empty term matches no node
            )
        )

    def matches(self, node: Node) -> bool:
        return any(
            labels.matches(node.labels) and fields.matches({"metadata.name": node.name})
            for labels, fields in self.terms
        )


class HostPort(NamedTuple):
    number: int
    protocol: str
    address: str

    def clashes_with(self, other: "HostPort") -> bool:
        addresses = {self.address, other.address}
        same_port = (self.number, self.protocol) == (other.number, other.protocol)
        return same_port and (len(addresses) == 1 or ANY_ADDRESS in addresses)


@dataclass(frozen=True, slots=True)
class Placement:
    """All that the scheduler reads in a pod, but for its labels and claims."""

    node_selector: Selector
    node_affinity: NodeAffinity | None
    tolerations: tuple[Toleration, ...]
    requests: Requests
    host_ports: tuple[HostPort, ...]
    affinity: tuple[PodTerm, ...]
    anti_affinity: tuple[PodTerm, ...]
    spread: tuple[Spread, ...]
    scheduler: str
    claims_devices: bool

    @classmethod
    def parse(cls, pod: Json) -> Self:
        meta, spec = pod["metadata"], pod["spec"]
        return cls(
            Selector.of(spec.get("nodeSelector")),
            NodeAffinity.parse(spec.get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED)),
            tuple(
                Toleration(*(each.get(field, "") for field in Toleration._fields))
                for each in spec.get("tolerations") or ()
            ),
            Requests.parse(pod),
            tuple(_host_ports(spec)),
            required_terms(spec, "podAffinity", meta["namespace"]),
            required_terms(spec, "podAntiAffinity", meta["namespace"]),
            tuple(
                Spread.parse(each, meta)
                for each in spec.get("topologySpreadConstraints", ())
                if each["whenUnsatisfiable"] == "DoNotSchedule"
            ),
            spec.get("schedulerName", DEFAULT_SCHEDULER),
            bool(spec.get("resourceClaims")),
        )

    def tolerates(self, taint: Taint) -> bool:
        return any(each.covers(taint) for each in self.tolerations)

    def selects(self, node: Node) -> bool:
        return self.node_selector.matches(node.labels) and (
            self.node_affinity is None or self.node_affinity.matches(node)
        )

    def tolerates_node(self, node: Node) -> bool:
        """A cordon is judged apart from this."""
        return all(taint == CORDON_TAINT or self.tolerates(taint) for taint in node.taints)

    def fits(self, node: Node) -> bool:
        """Whether the node's labels and taints suit."""
        return self.selects(node) and self.tolerates_node(node)


def _host_ports(spec: Json) -> Iterator[HostPort]:
    for container in (
        *spec.get("containers", ()),
        *filter(is_sidecar, spec.get("initContainers", ())),
    ):
        for port in container.get("ports", ()):
            if port.get("hostPort"):
                address = port.get("hostIP") or ANY_ADDRESS
                yield HostPort(port["hostPort"], port.get("protocol", "TCP"), address)
