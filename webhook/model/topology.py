"""A pod's hard rules on where it may be in relation to other pods."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from webhook.model import names
from webhook.model.meta import Json
from webhook.model.selector import Requirement, Selector

HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class PodTerm(NamedTuple):
    """Some pods, and the node label whose values are the domains that they are counted in."""

    topology_key: str
    selector: Selector | None  # None matches no pod
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None = None  # adds to `namespaces`

    @classmethod
    def parse(cls, term: Json, namespace: str) -> Self:
        """The API server has merged an affinity's `matchLabelKeys` into its selector."""
        selector, more = _selector(term, "labelSelector"), _selector(term, "namespaceSelector")
        named = tuple(term.get("namespaces", ()))
        return cls(term["topologyKey"], selector, named if named or more else (namespace,), more)

    def matches(self, labels: Mapping[str, str]) -> bool:
        """Whether the labels suit. The namespace is judged apart from this."""
        return self.selector is not None and self.selector.matches(labels)

    def selects_on(self, label: str) -> bool:
        return self.selector is not None and any(r.key == label for r in self.selector.requirements)

    @property
    def anchor(self) -> Requirement | None:
        """A requirement that lists its label's values, by which the pods can be looked up."""
        requirements = self.selector.requirements if self.selector else ()
        listed = [each for each in requirements if each.operator == "In"]
        return listed[0] if listed else None


class Spread(NamedTuple):
    """A topology spread constraint with `DoNotSchedule`."""

    term: PodTerm
    max_skew: int
    min_domains: int
    honors_affinity: bool
    honors_taints: bool
    by_revision: bool  # it counts only the pods of one ReplicaSet

    @classmethod
    def parse(cls, constraint: Json, meta: Json) -> Self:
        selector, labels = _selector(constraint, "labelSelector"), meta.get("labels") or {}
        if selector is not None:
            own = {k: labels[k] for k in constraint.get("matchLabelKeys", ()) if k in labels}
            requirements = (*selector.requirements, *Selector.of(own).requirements)
            # Unlike an affinity's, an empty selector here counts no pod.
            selector = Selector(requirements) if requirements else None
        return cls(
            PodTerm(constraint["topologyKey"], selector, (meta["namespace"],)),
            constraint["maxSkew"],
            constraint.get("minDomains", 1),
            constraint.get("nodeAffinityPolicy") != "Ignore",
            constraint.get("nodeTaintsPolicy") == "Honor",
            names.TEMPLATE_HASH in constraint.get("matchLabelKeys", ()),
        )


def required_terms(spec: Json, kind: str, namespace: str) -> tuple[PodTerm, ...]:
    """Of `podAffinity` or `podAntiAffinity` in a pod's spec."""
    terms = spec.get("affinity", {}).get(kind, {}).get(REQUIRED, ())
    return tuple(PodTerm.parse(each, namespace) for each in terms)


def _selector(holder: Json, field: str) -> Selector | None:
    return Selector.from_json(holder[field]) if field in holder else None
