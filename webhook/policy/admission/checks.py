"""The admission checks. Each gives all its causes, each cause with its remedy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from webhook.model import names
from webhook.model.drainage import Drainage, is_set
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.selector import SelectorError, parse_selector
from webhook.model.spec import Spec, Strategy
from webhook.model.text import count, one_line
from webhook.model.version import Version
from webhook.policy.admission import gates
from webhook.policy.cordons import Ruling, Uncordon, may_uncordon

MAX_DANGERS = 10
WOULD_BE_REFUSED = "spec.onHarm is Refuse and the plan is not safe, so a create would be refused"


class Cause(NamedTuple):
    reason: str
    field: str
    message: str
    refuses: bool = True  # otherwise it is a warning


@dataclass(frozen=True)
class Change:
    """A create or an update of a Drainage."""

    user: str
    new: Json
    old: Json | None = None

    @property
    def annotations(self) -> Mapping[str, str]:
        return _metadata(self.new).get("annotations") or {}

    @property
    def old_annotations(self) -> Mapping[str, str]:
        return _metadata(self.old).get("annotations") or {}

    @property
    def node_name(self) -> str | None:
        """None if it is missing or malformed, which the schema will explain."""
        spec = (self.old or self.new).get("spec")
        name = spec.get("nodeName") if isinstance(spec, dict) else None
        return name if isinstance(name, str) and 0 < len(name) <= 253 else None

    def asks(self, annotation: str) -> bool:
        return is_set(self.annotations, annotation) and not is_set(self.old_annotations, annotation)

    @property
    def needs_permission(self) -> bool:
        return self.old is None or self.asks(names.CANCEL) or self.asks(names.UNCORDON)

    @property
    def adds_owners(self) -> bool:
        before = _metadata(self.old).get("ownerReferences") or ()
        return any(ref not in before for ref in _metadata(self.new).get("ownerReferences") or ())

    def recorded_users(self) -> dict[str, str | None]:
        """What the annotations that name a user must say after this change."""
        old = self.old_annotations
        acts = {
            names.REQUESTED_BY: self.old is None,
            names.CANCELLED_BY: self.asks(names.CANCEL),
            names.UNCORDONED_BY: self.asks(names.UNCORDON),
        }
        return {key: self.user if now else old.get(key) for key, now in acts.items()}


@dataclass(frozen=True)
class Facts:
    """What the cluster said. Only what the change calls for is looked up."""

    node: Node | None = None
    suggestion: str | None = None
    version: str = ""
    may_delete: bool = False
    surge_installed: bool = False


def forbidden(change: Change) -> Cause:
    return Cause(
        "Forbidden",
        "spec.nodeName",
        f"user {change.user!r} may not drain node {change.node_name!r}; ask an admin for the "
        "drainage-editor ClusterRole, or for the verb drain on this node",
    )


def not_safe(dangers: Sequence[str]) -> Cause:
    """`dangers` are the messages of the findings that make the plan not safe."""
    lines = [one_line(each) for each in dangers[:MAX_DANGERS]]
    if more := len(dangers) - len(lines):
        lines.append(f"{count(more, 'more finding')}; `kubectl drainage plan` shows them all")
    message = "spec.onHarm is Refuse and the plan is not safe; see to these, or use Warn:"
    return Cause("NotSafe", "spec.onHarm", "\n  * ".join((message, *lines)))


def not_checked(why: str) -> Cause:
    message = f"spec.onHarm is Refuse and no plan could be made: {why}; try again, or use Warn"
    return Cause("NotSafe", "spec.onHarm", message)


def stamped_annotations(change: Change) -> dict[str, str]:
    """Adds the recorded users where they are missing. A wrong one is left for `check` to refuse."""
    users = {key: user for key, user in change.recorded_users().items() if user is not None}
    return {
        key: value for key, value in {**users, **change.annotations}.items() if key != names.PLAN
    }


def check(change: Change, facts: Facts, enforce_gates: bool) -> list[Cause]:
    causes = [*_annotations(change), *_users(change)]
    if change.old is None:
        causes += _new_spec(Spec.parse(change.new["spec"]), facts)
    elif changed := _changed_fields(change.old["spec"], change.new["spec"]):
        message = f"{changed} cannot change; cancel this Drainage and create another"
        causes.append(Cause("Immutable", "spec", message))
    causes += _versions(change, facts.version, enforce_gates)
    if change.asks(names.UNCORDON):
        causes += _uncordon(change, facts.node)
    if change.adds_owners and not facts.may_delete:
        message = (
            "metadata.ownerReferences would let the garbage collector delete this record; leave "
            "it out, or ask for the drainage-cluster-admin ClusterRole"
        )
        causes.append(Cause("OwnerReferences", "metadata.ownerReferences", message))
    return causes


def _new_spec(spec: Spec, facts: Facts) -> Iterator[Cause]:
    if facts.node is None:
        remedy = (
            f"did you mean {facts.suggestion!r}?"
            if facts.suggestion
            else "use a name from `kubectl get nodes`"
        )
        message = f"spec.nodeName: there is no node {spec.node_name!r}; {remedy}"
        yield Cause("NodeNotFound", "spec.nodeName", message)
    if spec.timeout < 0:
        message = f"spec.timeout is {spec.timeout}; give a number of seconds, or 0 for no limit"
        yield Cause("InvalidTimeout", "spec.timeout", message)
    try:
        parse_selector(spec.pod_selector)
    except SelectorError as error:
        message = (
            f"spec.podSelector: {one_line(str(error), 200)}; write a label selector such as "
            "app=web,tier!=db"
        )
        yield Cause("InvalidSelector", "spec.podSelector", message)
    if spec.strategy is Strategy.SURGE:
        version = Version.parse(facts.version)
        if version and (needed := gates.SURGE.needed(version)):
            remedy = f"Kubernetes {needed} or later and this cluster is {version}; upgrade it"
        elif not facts.surge_installed:
            remedy = (
                "the Surge overlay; ask an admin to run `kubectl apply -k manifests/surge` or to "
                "apply `kubectl drainage manifests --surge`"
            )
        else:
            return
        message = f"spec.strategy: Surge needs {remedy}, or use Rolling"
        yield Cause("SurgeUnavailable", "spec.strategy", message)


def _versions(change: Change, reported: str, enforce: bool) -> Iterator[Cause]:
    creates, cancels = change.old is None, change.asks(names.CANCEL)
    if not (creates or cancels):
        return
    version = Version.parse(reported)
    way_out = "upgrade it, or run drainage-webhook with --version-gate=warn"
    if version is None:
        message = f"the cluster's version {reported!r} cannot be read; {way_out}"
        yield Cause("VersionGate", "", message, enforce)
        return
    if creates and (needed := gates.DRAIN.needed(version)):
        message = f"draining needs Kubernetes {needed} and this cluster is {version}"
        yield Cause("VersionGate", "", f"{message}; {way_out}" if enforce else message, enforce)
    if needed := gates.CANCEL.needed(version):
        message = (
            f"cancelling needs Kubernetes {needed} and this cluster is {version}; "
            "`kubectl uncordon` on the node still stops the drain"
        )
        yield Cause("VersionGate", "", message, enforce and cancels)


def _annotations(change: Change) -> Iterator[Cause]:
    new, old = change.annotations, change.old_annotations
    for key in (names.CANCEL, names.UNCORDON):
        value, field = new.get(key), f"metadata.annotations[{key}]"
        if value not in (None, old.get(key)) and new[key].lower() not in ("true", "false"):
            message = (
                f'annotation {key} is {one_line(repr(value), 40)}; set it to "true" or "false"'
            )
            yield Cause("InvalidAnnotation", field, message)
        elif is_set(old, key) and not is_set(new, key):
            message = f"annotation {key} cannot be taken back; create a new Drainage to drain again"
            yield Cause("Immutable", field, message)
    for key in sorted(new.keys() - old.keys() - {names.CANCEL, names.UNCORDON}):
        if key.rpartition("/")[2].lower().startswith("drainage-"):
            message = f"annotation {key} has no effect; to cancel, set {names.CANCEL}=true"
            yield Cause("UnknownAnnotation", f"metadata.annotations[{key}]", message, refuses=False)


def _users(change: Change) -> Iterator[Cause]:
    for key, user in change.recorded_users().items():
        if change.annotations.get(key) == user:
            continue
        if change.old is None:
            message = (
                f"annotation {key} does not name you, so this is a forgery or a restored backup, "
                "which would drain the node again; remove the annotation to drain it now"
            )
        else:
            message = f"annotation {key} is set by the webhook alone; leave it as it is"
        yield Cause("RecordedUser", f"metadata.annotations[{key}]", message)


def _uncordon(change: Change, node: Node | None) -> Iterator[Cause]:
    field = f"metadata.annotations[{names.UNCORDON}]"
    if change.old is None:
        if is_set(change.annotations, names.CANCEL):
            return
        ruling = Ruling(Uncordon.NOT_ENDED, "this Drainage has not ended")
    else:
        drainage = Drainage.parse(change.old)
        drainage = replace(drainage, cancel=is_set(change.annotations, names.CANCEL))
        ruling = may_uncordon(drainage.spec.node_name, node, drainage)
    if ruling.result is Uncordon.NOT_ENDED:
        message = f"{ruling.message}; wait, or cancel it with {names.CANCEL}=true"
        yield Cause(ruling.result, field, message)
    elif ruling.result is Uncordon.CORDONED_BY_OTHER:
        yield Cause(ruling.result, field, ruling.message)


def _changed_fields(old: Json, new: Json) -> str:
    return ", ".join(f"spec.{key}" for key in sorted(old | new) if old.get(key) != new.get(key))


def _metadata(obj: Json | None) -> Json:
    return (obj or {}).get("metadata") or {}
