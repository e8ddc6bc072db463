"""A Drainage's spec, and the one description of each of its fields.

The parser, the webhook's hints, the plugin's flags and the console's form follow from `FIELDS`,
and a test holds the CRD against it.
"""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from webhook.model.meta import Json

INT32_MAX = 2**31 - 1


class Strategy(StrEnum):
    PARALLEL = "Parallel"
    ROLLING = "Rolling"
    SURGE = "Surge"


class OnHarm(StrEnum):
    WARN = "Warn"
    REFUSE = "Refuse"


class WaitFor(StrEnum):
    PROTECTED = "Protected"
    JOBS = "Jobs"


class Kind(StrEnum):
    BOOLEAN = "boolean"
    SECONDS = "seconds"
    TEXT = "text"
    CHOICE = "choice"
    CHOICES = "choices"  # a list of them
    NAMES = "names"  # a list of free names


@dataclass(frozen=True)
class Field:
    name: str  # in the API
    kind: Kind
    flag: str  # the plugin's; empty if it has none
    label: str
    help: str
    hint: str = ""  # what to write in place of a value that the schema refuses
    effect: str = ""  # completes "set it to ...", where a remedy needs saying
    least: int | None = None  # bounds a number, or the length of a text or a name
    most: int | None = None
    choices: type[StrEnum] | None = None

    @property
    def values(self) -> list[str]:
        """What a choice may be."""
        return [each.value for each in self.choices or ()]


def _described(default: Any, *about: Any, **more: Any) -> Any:
    return dataclasses.field(default=default, metadata={"field": Field(*about, **more)})


def _seconds(default: int | None, name: str, *about: str, least: int | None = 0) -> Any:
    return _described(default, name, Kind.SECONDS, *about, least=least, most=INT32_MAX)


MAX_NAMES = 64


@dataclass(frozen=True, slots=True)
class Spec:
    node_name: str = _described(
        "", "nodeName", Kind.TEXT, "", "Node", "The node's name.",
        "write a name from `kubectl get nodes`, in quotes if it is like 1.10 or no",
        least=1, most=253,
    )  # fmt: skip
    force: bool = _described(
        False, "force", Kind.BOOLEAN, "--force", "Force",
        "Ignores DaemonSet pods, deletes pods with no controller for good, and evicts pods with "
        "emptyDir volumes, whose data is lost. It never overrides a disruption budget.",
        effect="delete them for good",
    )  # fmt: skip
    # The schema lets a negative one by, so that the webhook refuses it with the other causes.
    timeout: int = _seconds(
        0, "timeout", "--timeout", "Timeout",
        "The drain fails after this long, time in the queue included. 0 sets no limit.",
        f"write whole seconds below {INT32_MAX + 1}, such as 300, or 0 for no limit",
        least=None,
    )  # fmt: skip
    ignore_daemon_sets: bool = _described(
        False, "ignoreDaemonSets", Kind.BOOLEAN, "--ignore-daemonsets", "Ignore DaemonSet pods",
        "Leaves DaemonSet pods in place. Most nodes need this.",
        effect="leave them in place",
    )  # fmt: skip
    delete_empty_dir_data: bool = _described(
        False, "deleteEmptyDirData", Kind.BOOLEAN, "--delete-emptydir-data", "Delete emptyDir data",
        "Evicts pods with emptyDir volumes. That data is lost.",
        effect="evict them and lose that data",
    )  # fmt: skip
    grace_period_seconds: int | None = _seconds(
        None, "gracePeriodSeconds", "--grace-period", "Grace period",
        "The time that each pod gets to stop. By default, the pod's own.",
        "write whole seconds, at least 1, or leave it out",
        least=1,
    )  # fmt: skip
    pod_selector: str = _described(
        "", "podSelector", Kind.TEXT, "--pod-selector", "Pod selector",
        "Drains only the pods that match, such as app=web,tier!=db.",
        "write one string, such as app=web,tier!=db",
        most=4096,
    )  # fmt: skip
    reason: str = _described(
        "", "reason", Kind.TEXT, "--reason", "Reason",
        "Kept in the record, and shown on the node.",
        "write one string of at most 1,024 characters",
        most=1024,
    )  # fmt: skip
    strategy: Strategy = _described(
        Strategy.PARALLEL, "strategy", Kind.CHOICE, "--strategy", "Strategy",
        "How a workload's pods leave. Rolling and Surge wait for replacements to be Ready.",
        choices=Strategy,
    )  # fmt: skip
    on_harm: OnHarm = _described(
        OnHarm.WARN, "onHarm", Kind.CHOICE, "--on-harm", "If the plan is not safe",
        "Warn goes ahead with a drain whose plan is not safe. Refuse does not.",
        choices=OnHarm,
    )  # fmt: skip
    wait_for: tuple[WaitFor, ...] = _described(
        (), "waitFor", Kind.CHOICES, "--wait-for", "Leave to finish",
        "Pods that are left to finish: those marked as not to be disrupted, and those of Jobs.",
        choices=WaitFor,
    )  # fmt: skip
    wait_seconds: int | None = _seconds(
        None, "waitSeconds", "--wait-seconds", "Longest wait for them",
        "How long after the start such pods are evicted after all. By default, never.",
        "write whole seconds, 0 to wait for no pod, or leave it out",
    )  # fmt: skip
    disposable_volumes: tuple[str, ...] = _described(
        (), "disposableVolumes", Kind.NAMES, "--disposable-volumes", "Disposable volumes",
        "Names of emptyDir volumes whose data may be lost, such as istio-*.",
        f"write a list of at most {MAX_NAMES} volume names, such as [istio-*, tmp]",
        least=1, most=63,
    )  # fmt: skip
    volume_detach_seconds: int = _seconds(
        120, "volumeDetachSeconds", "--volume-detach-seconds", "Wait for volumes",
        "How long to wait for volumes to detach once the pods have gone. 2m by default.",
        "write whole seconds, or 0 not to wait",
    )  # fmt: skip
    load_balancer_seconds: int | None = _seconds(
        None, "loadBalancerSeconds", "--load-balancer-seconds", "Leave load balancers first",
        "Takes the node out of external load balancers this long before the first eviction.",
        "write whole seconds, or leave it out",
    )  # fmt: skip

    @classmethod
    def parse(cls, obj: Json) -> Self:
        given = {key: each for key, each in _BY_ATTRIBUTE.items() if each.name in obj}
        spec = cls(**{key: _value(each, obj[each.name]) for key, each in given.items()})
        return dataclasses.replace(spec, pod_selector=spec.pod_selector.strip())

    def value(self, name: str) -> Any:
        """Of the field with this name in the API."""
        return getattr(self, _ATTRIBUTES[name])

    def changed(self, name: str, value: Any) -> Self:
        """With one field, named and written as in the API, set to another value."""
        return dataclasses.replace(self, **{_ATTRIBUTES[name]: _value(FIELDS[name], value)})

    def options(self) -> Json:
        """The fields but `nodeName` that differ from their defaults, as in the API."""
        values = {name: self.value(name) for name in FIELDS}
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if name != "nodeName" and value != DEFAULTS[name]
        }


def _value(field: Field, given: Any) -> Any:
    convert = field.choices or (lambda each: each)
    if field.kind in (Kind.CHOICES, Kind.NAMES):
        return tuple(map(convert, given))
    return convert(given)


_BY_ATTRIBUTE: dict[str, Field] = {f.name: f.metadata["field"] for f in dataclasses.fields(Spec)}
_ATTRIBUTES = {each.name: key for key, each in _BY_ATTRIBUTE.items()}
FIELDS = {each.name: each for each in _BY_ATTRIBUTE.values()}
DEFAULTS: Json = {f.metadata["field"].name: f.default for f in dataclasses.fields(Spec)}
