"""The rules by which a pod may be placed on a node."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from webhook.model.meta import Json
from webhook.model.node import CORDON_TAINT, Node, Taint
from webhook.model.selector import Selector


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


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a pod may run, capacity aside."""

    node_selector: Selector
    # Required node affinity: alternatives, each a selector of labels and one of fields.
    terms: tuple[tuple[Selector, Selector], ...] | None
    tolerations: tuple[Toleration, ...]

    @classmethod
    def parse(cls, pod: Json) -> Self:
        spec = pod["spec"]
        affinity = spec.get("affinity", {}).get("nodeAffinity", {})
        required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution")
        terms = tuple(
            (
                Selector.of({}, term.get("matchExpressions")),
                Selector.of({}, term.get("matchFields")),
            )
            for term in (required or {}).get("nodeSelectorTerms") or ()
            if any(term.values())  # an empty term matches no node
        )
        tolerations = tuple(
            Toleration(*(each.get(field, "") for field in Toleration._fields))
            for each in spec.get("tolerations") or ()
        )
        return cls(Selector.of(spec.get("nodeSelector")), terms if required else None, tolerations)

    def tolerates(self, taint: Taint) -> bool:
        return any(each.covers(taint) for each in self.tolerations)

    def fits(self, node: Node) -> bool:
        """Whether the node's labels and taints suit. A cordon is judged apart from this."""
        return (
            self.node_selector.matches(node.labels)
            and all(taint == CORDON_TAINT or self.tolerates(taint) for taint in node.taints)
            and (
                self.terms is None
                or any(
                    labels.matches(node.labels) and fields.matches({"metadata.name": node.name})
                    for labels, fields in self.terms
                )
            )
        )
