"""A Drainage's spec.

The help of each field is shown by the plugin's --help and in the console's forms. The longer text
that `kubectl explain` shows is in the CRDs, under manifests/base.
"""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from webhook.model.fields import (
    INT32_MAX,
    MAX_NAMES,
    Kind,
    defaults_of,
    described,
    fields_of,
    read_fields,
    seconds,
)
from webhook.model.meta import Json
from webhook.model.task import NO_TASKS, Tasks

# Long enough for a slow machine's firmware and a package upgrade; short of a whole night.
RETURN_SECONDS = 3600


class Strategy(StrEnum):
    """The pace at which the pods of one workload are evicted."""

    PARALLEL = "Parallel"
    ROLLING = "Rolling"
    SURGE = "Surge"


class OnHarm(StrEnum):
    """What happens to a drain whose plan is not safe."""

    WARN = "Warn"
    REFUSE = "Refuse"


class WaitFor(StrEnum):
    """The kinds of pods that a drain can leave to finish."""

    PROTECTED = "Protected"
    JOBS = "Jobs"


class Then(StrEnum):
    """What follows the drain."""

    AWAIT_RELEASE = "AwaitRelease"
    AWAIT_REBOOT = "AwaitReboot"
    REBOOT = "Reboot"
    STAY_CORDONED = "StayCordoned"

    @property
    def reboots(self) -> bool:
        return self in (Then.AWAIT_REBOOT, Then.REBOOT)


class Harm(StrEnum):
    """The findings that `accept` takes."""

    DATA_LOSS = "DataLoss"
    DOWNTIME = "Downtime"
    JOB_FAILS = "JobFails"
    MISTYPED_MARK = "MistypedMark"
    NO_PLACE_TO_GO = "NoPlaceToGo"
    NO_REPLACEMENT = "NoReplacement"
    NO_ROOM = "NoRoom"
    PROTECTED = "Protected"
    QUORUM = "Quorum"
    REPLACEMENT_NOT_READY = "ReplacementNotReady"
    TIGHT = "Tight"
    UNCHECKED = "Unchecked"


@dataclass(frozen=True, slots=True)
class Spec:
    node_name: str = described(
        "", "nodeName", Kind.TEXT, "", "Node", "The name of the node to drain.",
        "write a name from `kubectl get nodes`, in quotes if it is like 1.10 or no",
        least=1, most=253,
    )  # fmt: skip
    force: bool = described(
        False, "force", Kind.BOOLEAN, "--force", "Force",
        "Leaves DaemonSet pods in place, permanently deletes pods that have no controller, and "
        "evicts pods with emptyDir volumes, whose data is lost. It never overrides a "
        "PodDisruptionBudget.",
        effect="delete them for good",
    )  # fmt: skip
    # The schema allows a negative timeout, so that the webhook can refuse it with the other faults.
    timeout: int = seconds(
        0, "timeout", "--timeout", "Timeout",
        "The drain fails if it has not ended this long after its Drainage was created. 0 means no "
        "limit.",
        f"write whole seconds below {INT32_MAX + 1}, such as 300, or 0 for no limit",
        least=None,
    )  # fmt: skip
    ignore_daemon_sets: bool = described(
        False, "ignoreDaemonSets", Kind.BOOLEAN, "--ignore-daemonsets", "Ignore DaemonSet pods",
        "Leaves DaemonSet pods in place. Most nodes need this.",
        effect="leave them in place",
    )  # fmt: skip
    delete_empty_dir_data: bool = described(
        False, "deleteEmptyDirData", Kind.BOOLEAN, "--delete-emptydir-data", "Delete emptyDir data",
        "Evicts pods with emptyDir volumes. The data in those volumes is lost.",
        effect="evict them and lose that data",
    )  # fmt: skip
    grace_period_seconds: int | None = seconds(
        None, "gracePeriodSeconds", "--grace-period", "Grace period",
        "The time that each pod gets to terminate. By default, each pod gets its own grace period.",
        "write whole seconds, at least 1, or leave it out",
        least=1,
    )  # fmt: skip
    pod_selector: str = described(
        "", "podSelector", Kind.TEXT, "--pod-selector", "Pod selector",
        "Evicts only the pods that match this label selector, such as app=web,tier!=db.",
        "write one string, such as app=web,tier!=db",
        most=4096, parse=str.strip,
    )  # fmt: skip
    reason: str = described(
        "", "reason", Kind.TEXT, "--reason", "Reason",
        "Why the node is drained. This is kept in the record, and shown on the Node.",
        "write one string of at most 1,024 characters",
        most=1024,
    )  # fmt: skip
    strategy: Strategy = described(
        Strategy.PARALLEL, "strategy", Kind.CHOICE, "--strategy", "Strategy",
        "Parallel evicts a workload's pods all at once. Rolling evicts one at a time, and waits "
        "for its replacement. Surge starts the replacement first.",
        choices=Strategy,
    )  # fmt: skip
    on_harm: OnHarm = described(
        OnHarm.WARN, "onHarm", Kind.CHOICE, "--on-harm", "If the plan is not safe",
        "What to do if the plan finds harm, such as downtime or lost data. Warn goes ahead with "
        "the drain, and Refuse does not.",
        choices=OnHarm,
    )  # fmt: skip
    wait_for: tuple[WaitFor, ...] = described(
        (), "waitFor", Kind.CHOICES, "--wait-for", "Leave to finish",
        "The pods to wait for and not evict. Protected means pods that are marked as not to be "
        "disrupted, and Jobs means the pods of Jobs.",
        choices=WaitFor,
    )  # fmt: skip
    wait_seconds: int | None = seconds(
        None, "waitSeconds", "--wait-seconds", "Longest wait for them",
        "The longest wait for pods that are left to finish, from the start of the drain. They are "
        "then evicted. By default there is no limit.",
        "write whole seconds, 0 to wait for no pod, or leave it out",
    )  # fmt: skip
    disposable_volumes: tuple[str, ...] = described(
        (), "disposableVolumes", Kind.NAMES, "--disposable-volumes", "Disposable volumes",
        "The names of emptyDir volumes whose data may be lost, such as istio-*.",
        f"write a list of at most {MAX_NAMES} volume names, such as [istio-*, tmp]",
        least=1, most=63,
    )  # fmt: skip
    delete_scratch_data: bool = described(
        False, "deleteScratchData", Kind.BOOLEAN, "--delete-scratch-data", "Delete scratch data",
        "Evicts pods whose emptyDir volumes hold only scratch data, such as those in memory or at "
        "/tmp.",
        effect="evict them and lose that scratch data",
    )  # fmt: skip
    min_ready_seconds: int = seconds(
        0, "minReadySeconds", "--min-ready-seconds", "Replicas Ready for",
        "A pod of a StatefulSet or an operator is evicted only when the workload's other Ready "
        "pods have been Ready for this long.",
        "write whole seconds, such as 30, or 0 not to wait",
    )  # fmt: skip
    volume_detach_seconds: int = seconds(
        120, "volumeDetachSeconds", "--volume-detach-seconds", "Wait for volumes",
        "How long to wait for volumes to detach after the pods have gone. The default is 2m.",
        "write whole seconds, or 0 not to wait",
    )  # fmt: skip
    load_balancer_seconds: int | None = seconds(
        None, "loadBalancerSeconds", "--load-balancer-seconds", "Leave load balancers first",
        "Takes the node out of external load balancers this long before the first eviction.",
        "write whole seconds, or leave it out",
    )  # fmt: skip
    accept: tuple[Harm, ...] = described(
        (), "accept", Kind.CHOICES, "--accept", "Accept",
        "The kinds of harm in the plan that you accept, such as Downtime. Accepting Quorum is the "
        "only way to turn off the quorum rules.",
        choices=Harm,
    )  # fmt: skip
    then: Then | None = described(
        None, "then", Kind.CHOICE, "--then", "Then",
        "What follows the drain: you uncordon the node (AwaitRelease), you reboot it "
        "(AwaitReboot), the agent reboots it (Reboot), or it stays cordoned (StayCordoned).",
        choices=Then,
    )  # fmt: skip
    await_command: bool = described(
        False, "awaitCommand", Kind.BOOLEAN, "", "Await a command",
        "The node is done only when a command of --exec has succeeded for it.",
    )  # fmt: skip
    tasks: Tasks = described(
        NO_TASKS, "tasks", Kind.TASKS, "", "Tasks",
        "The PodTemplates in drainage-tasks to run on the node: before it is cordoned, while it is "
        "drained, and after it is back in service.",
        "write a PodTemplate's name under before, run or after, such as {run: upgrade}",
        most=253, parse=Tasks.parse,
    )  # fmt: skip
    return_seconds: int | None = seconds(
        None, "returnSeconds", "--return-seconds", "Wait for the node",
        "The node fails if it is not healthy again this long after its drain. The default is 1h "
        "if a reboot, a task or a command is awaited. 0 means no limit.",
        "write whole seconds, such as 3600, or 0 for no limit",
    )  # fmt: skip
    recover_seconds: int = seconds(
        900, "recoverSeconds", "--recover-seconds", "Wait for workloads",
        "The node fails if the evicted workloads take longer than this to be as available as "
        "before. The default is 15m. With 0, they are not waited for.",
        "write whole seconds, such as 900",
    )  # fmt: skip
    soak_seconds: int = seconds(
        0, "soakSeconds", "--soak-seconds", "Soak",
        "How long to wait after the evicted workloads have recovered, before the node is done.",
        "write whole seconds, such as 60",
    )  # fmt: skip

    @classmethod
    def parse(cls, obj: Json) -> Self:
        return cls(**read_fields(cls, obj))

    @property
    def returns(self) -> bool:
        """Whether the node is expected back."""
        return self.then not in (None, Then.STAY_CORDONED)

    @property
    def reboots(self) -> bool:
        return self.then is not None and self.then.reboots

    @property
    def has_work(self) -> bool:
        """Whether a task or a command must end well on the drained node, before `then`."""
        return bool(self.tasks.run) or self.await_command

    @property
    def needs_agent(self) -> bool:
        return self.then is Then.REBOOT

    def has_same_work_as(self, other: "Spec") -> bool:
        """Whether both specs do the same to a node once it is drained."""
        return (self.then, self.tasks.run) == (other.then, other.tasks.run)

    def value(self, name: str) -> Any:
        """Returns the value of the field that has this name in the API."""
        return getattr(self, _ATTRIBUTES[name])

    def changed(self, name: str, value: Any) -> Self:
        """Returns a copy with one field changed. The name and the value are as in the API."""
        return dataclasses.replace(self, **{_ATTRIBUTES[name]: FIELDS[name].read(value)})

    def options(self) -> Json:
        """Returns the fields that differ from their defaults, without `nodeName`."""
        values = {name: self.value(name) for name in FIELDS}
        return {
            name: _as_json(value)
            for name, value in values.items()
            if name != "nodeName" and value != DEFAULTS[name]
        }


def _as_json(value: object) -> object:
    if isinstance(value, Tasks):
        return value.to_json()
    return list(value) if isinstance(value, tuple) else value


_ATTRIBUTES = {each.name: key for key, each in fields_of(Spec).items()}
FIELDS = {each.name: each for each in fields_of(Spec).values()}
DEFAULTS = defaults_of(Spec)
# These fields say what follows the drain. A roll has them in `spec`, and the rest in `spec.drain`.
OUTAGE_FIELDS = {
    name: FIELDS[name]
    for name in ("then", "awaitCommand", "tasks", "returnSeconds", "recoverSeconds", "soakSeconds")
}
DRAIN_FIELDS = {
    name: each
    for name, each in FIELDS.items()
    if name not in (*OUTAGE_FIELDS, "nodeName", "podSelector")
}
