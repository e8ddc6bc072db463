"""The checks of a new Maintenance's spec. Each cause comes with its remedy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from webhook.model import window
from webhook.model.fields import INT32_MAX
from webhook.model.maintenance import MAX_NODES, Maintenance, OnFailure, Then, parse_limit
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.spec import FIELDS, Spec
from webhook.model.text import either, one_line, some
from webhook.policy.admission import checks, shape
from webhook.policy.admission.request import Cause, Facts

_NOT_FOR_A_POOL = ("nodeName", "podSelector")


@dataclass(frozen=True)
class Pool:
    """What the cluster said of the nodes that a spec names or selects."""

    names: Sequence[str] = ()  # one more than the limit at most
    nodes: Mapping[str, Node] = field(default_factory=dict)
    selector_error: str = ""
    suggestions: Mapping[str, str] = field(default_factory=dict)  # for names that do not exist


def check_spec(spec: Json, pool: Pool, others: Sequence[Maintenance], facts: Facts) -> list[Cause]:
    drain = spec.get("drain", {})
    return [*_nodes(spec, pool), *_overlaps(pool, others), *_settings(spec), *_drain(drain, facts)]


def can_be_planned(spec: Json, pool: Pool) -> bool:
    """Whether the spec is sound, as far as it and its nodes can tell."""
    return not check_spec(spec, pool, (), Facts(surge_installed=True))


def _nodes(spec: Json, pool: Pool) -> Iterator[Cause]:
    selector = spec.get("nodeSelector", "").strip()
    given = "spec.nodeSelector" if selector else "spec.nodeNames"

    def cause(reason: str, words: str, about: str = given) -> Cause:
        return Cause(reason, about, f"{about}: {words}")

    if pool.selector_error:
        yield cause(
            "InvalidSelector", f"{pool.selector_error}; write a label selector such as pool=web"
        )
    elif not pool.names and selector:
        words = f"no node matches {one_line(selector, 80)!r}; see `kubectl get nodes --show-labels`"
        yield cause("NoNodes", words)
    elif not pool.names:
        yield cause("NoNodes", "name the nodes, or give spec.nodeSelector")
    elif len(pool.names) > MAX_NODES:
        yield cause("TooManyNodes", f"that is more than {MAX_NODES:,} nodes; split the pool")
    elif selector and set(pool.names) != set(spec.get("nodeNames", ())):
        words = (
            "these are not the nodes that spec.nodeSelector matches now; give only one of the two"
        )
        yield cause("NodesChanged", words, "spec.nodeNames")
    elif missing := [name for name in pool.names if name not in pool.nodes]:
        meant = some(pool.suggestions.values())
        remedy = f"did you mean {meant}?" if meant else "use names from `kubectl get nodes`"
        yield cause(
            "NodeNotFound",
            f"there is no node {some(repr(one_line(n, 253)) for n in missing)}; {remedy}",
        )
    key = spec.get("topologyKey", "").strip()
    if key and (bare := [name for name, node in pool.nodes.items() if key not in node.labels]):
        words = (
            f"the label {one_line(key)!r} is not on {some(bare)}; label them, or use another key"
        )
        yield cause("TopologyKeyMissing", words, "spec.topologyKey")


def _overlaps(pool: Pool, others: Sequence[Maintenance]) -> Iterator[Cause]:
    for other in others:
        shared = set(pool.names).intersection(other.spec.node_names)
        if shared and not other.status.phase.ended:
            message = (
                f"Maintenance {other.name} has {some(shared)} and has not ended; wait for it, "
                "cancel it, or leave those nodes out"
            )
            yield Cause("Overlap", "spec.nodeNames", message)


def _settings(spec: Json) -> Iterator[Cause]:
    faults = (
        [(f"window.{key}", words) for key, words in window.faults(spec["window"])]
        if "window" in spec
        else []
    )
    try:
        parse_limit(spec.get("maxUnavailable", 1), 0)
    except ValueError as error:
        faults.append(
            (
                "maxUnavailable",
                f"{one_line(repr(spec['maxUnavailable']), 40)} would not do; {error}",
            )
        )
    for key, choices in (("then", list(Then)), ("onFailure", list(OnFailure))):
        if key in spec and spec[key] not in choices:
            faults.append((key, f"{one_line(spec[key], 40)!r} is unknown; write {either(choices)}"))
    for key in ("recoverSeconds", "soakSeconds"):
        if not 0 <= spec.get(key, 0) <= INT32_MAX:
            faults.append((key, f"write whole seconds from 0 to {INT32_MAX}"))
    for key, words in faults:
        yield Cause("InvalidValue", f"spec.{key}", f"spec.{key}: {words}")


def _drain(drain: Json, facts: Facts) -> Iterator[Cause]:
    sound = {}
    for key, value in drain.items():
        about = f"spec.drain.{one_line(key, 63)}"
        if key in _NOT_FOR_A_POOL:
            yield Cause(
                "InvalidValue", about, f"{about}: a Maintenance drains whole nodes; leave it out"
            )
        elif key not in FIELDS:
            yield Cause(
                "InvalidValue", about, f"{about} is unknown; see `kubectl explain drainage.spec`"
            )
        elif not shape.fits(FIELDS[key], value):
            yield Cause("InvalidValue", about, f"{about}: {shape.hint(FIELDS[key])}")
        else:
            sound[key] = value
    yield from checks.check_options(Spec.parse(sound), facts, "spec.drain")
