"""The spec of a roll: a Maintenance or a MaintenancePolicy."""

import dataclasses
import math
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from webhook.model import names
from webhook.model.fields import (
    Field,
    Kind,
    defaults_of,
    described,
    fields_of,
    read_fields,
    seconds,
)
from webhook.model.meta import Json
from webhook.model.signal import Signal
from webhook.model.spec import DEFAULTS, OUTAGE_FIELDS, OnHarm, Spec, Strategy, Then, WaitFor
from webhook.model.window import Window

MAX_NODES = 1000
# A database's replica turns Ready some seconds before it has caught up with its primary.
MIN_READY_SECONDS = 30


class RollKind(StrEnum):
    MAINTENANCE = "Maintenance"
    POLICY = "MaintenancePolicy"

    @property
    def plural(self) -> str:
        return "maintenancepolicies" if self is RollKind.POLICY else "maintenances"

    @property
    def short(self) -> str:
        """The kind's name in the plugin, as in `policy/NAME`."""
        return "policy" if self is RollKind.POLICY else "maintenance"

    @property
    def link(self) -> tuple[str, str]:
        """The keys of the label and the annotation that link a Drainage to a roll of this kind."""
        if self is RollKind.POLICY:
            return names.POLICY_UID, names.POLICY
        return names.MAINTENANCE_UID, names.MAINTENANCE


class OnFailure(StrEnum):
    PAUSE = "Pause"
    CONTINUE = "Continue"


@dataclass(frozen=True, slots=True)
class Share:
    """A number of nodes, or a percentage of them."""

    number: int
    is_percentage: bool = False

    @classmethod
    def parse(cls, given: int | str) -> Self:
        match = re.fullmatch(r"\s*(\d{1,9})\s*(%?)\s*", str(given), re.ASCII)
        number, is_percentage = (int(match[1]), bool(match[2])) if match else (0, False)
        if number < 1 or (is_percentage and number > 100):
            raise ValueError(_SHARE)
        return cls(number, is_percentage)

    def of(self, nodes: int, round_up: bool = False) -> int:
        if not self.is_percentage:
            return self.number
        return max(1, (math.ceil if round_up else math.floor)(nodes * self.number / 100))

    def __str__(self) -> str:
        return f"{self.number}{'%' * self.is_percentage}"


_SHARE = "write a number from 1, or a percentage from 1% to 100%"
_NODES = "write a list of names, each in quotes if it is like 1.10 or no"


@dataclass(frozen=True, slots=True)
class RollSpec:
    # The fields that are copied into each Drainage: those of `drain`, and `OUTAGE_FIELDS`.
    handed_down: Json
    node_selector: str = described(
        "", "nodeSelector", Kind.TEXT, "", "Node selector",
        "A label selector for the nodes, written as for kubectl -l, such as pool=web.",
        "write one string, such as pool=web",
        most=4096, parse=str.strip,
    )  # fmt: skip
    node_names: tuple[str, ...] = described(
        (), "nodeNames", Kind.NAMES, "", "Nodes",
        "The nodes, in the order in which they are taken. Control-plane nodes always go first.",
        _NODES, items=2**31,  # a pool that is too large has a refusal of its own
    )  # fmt: skip
    max_unavailable: Share = described(
        Share(1), "maxUnavailable", Kind.LIMIT, "--max-unavailable", "Nodes out at once",
        "How many nodes may be unavailable at once, as a number or a percentage. A node that "
        "someone else cordons, or that turns not Ready, counts too.",
        _SHARE, parse=Share.parse,
    )  # fmt: skip
    topology_key: str = described(
        "", "topologyKey", Kind.TEXT, "--by", "Group by",
        "The key of a node label, such as topology.kubernetes.io/zone. The nodes with one value "
        "are finished before those with the next value start.",
        "write a node label's key, such as topology.kubernetes.io/zone",
        most=317, parse=str.strip,
    )  # fmt: skip
    window: Window | None = described(
        None, "window", Kind.WINDOW, "--window", "Window",
        "The maintenance window, such as 'Sat,Sun 01:00-05:00 Europe/Berlin'. No eviction, "
        "command or reboot begins outside it.",
        'write days, start, end and timeZone under it, with times in quotes, such as "22:00"',
        parse=Window.parse,
    )  # fmt: skip
    on_failure: OnFailure = described(
        OnFailure.PAUSE, "onFailure", Kind.CHOICE, "--on-failure", "If a node fails",
        "What happens when a node fails. With Pause, no more nodes start until you resume. With "
        "Continue, the others go on, and a node that could not be drained is uncordoned.",
        choices=OnFailure,
    )  # fmt: skip
    skip: tuple[str, ...] = described(
        (), "skip", Kind.NAMES, "", "Skip",
        "The nodes to leave alone. They do not count against the limit on unavailable nodes.",
        _NODES, least=1, most=253, items=MAX_NODES,
    )  # fmt: skip
    hold_while: tuple[str, ...] = described(
        (), "holdWhile", Kind.TEXTS, "--hold-while", "Hold while",
        "No node starts while this PromQL query returns a series, or cannot be run.",
        "write a list of at most 16 PromQL queries, each of at most 4,096 characters",
        least=1, most=4096, items=16,
    )  # fmt: skip
    when: tuple[Signal, ...] = described(
        (), "when", Kind.SIGNALS, "", "Signals",
        "A node is taken out of service when it has any one of these signals.",
        "write a list of at most 16, each with one of condition, label, taint and kubeletBelow, "
        "such as [{condition: RebootRequired}] or [{kubeletBelow: v1.34.3}]; a status is "
        '"True", "False" or "Unknown", in quotes',
        items=16, parse=Signal.parse,
    )  # fmt: skip
    for_seconds: int = seconds(
        300, "forSeconds", "", "Signal must last",
        "How long a signal must last before the node is taken out of service.",
        "write whole seconds, such as 300",
    )  # fmt: skip
    max_matching: Share = described(
        Share(25, True), "maxMatching", Kind.LIMIT, "", "Most nodes signalling",
        "If more nodes than this report a fault at the same time, the policy starts none of them.",
        _SHARE, parse=Share.parse,
    )  # fmt: skip
    cooldown_seconds: int = seconds(
        86400, "cooldownSeconds", "", "Cooldown",
        "How long the policy leaves a node alone after it is done, even if it signals again.",
        "write whole seconds, such as 86400",
    )  # fmt: skip
    overdue_seconds: int = seconds(
        14 * 86400, "overdueSeconds", "", "Overdue after",
        "If a node has had a signal for longer than this, the policy reports that it needs a "
        "person. 0 means no limit.",
        "write whole seconds, such as 1209600 for 14 days, or 0 for no limit",
    )  # fmt: skip

    @classmethod
    def parse(cls, obj: Json) -> Self:
        outage = {name: obj[name] for name in OUTAGE_FIELDS if name in obj}
        # A roll that was stored before this field existed gets it too, as it guards against loss.
        drain = {"minReadySeconds": MIN_READY_SECONDS, **obj.get("drain", {})}
        handed_down = {**drain, "then": Then.AWAIT_RELEASE.value, **outage}
        return cls(handed_down, **read_fields(cls, obj))

    @property
    def then(self) -> Then:
        return Then(self.handed_down["then"])

    @property
    def retires(self) -> bool:
        return self.then is Then.STAY_CORDONED

    def for_node(self, name: str) -> Spec:
        return dataclasses.replace(Spec.parse(self.handed_down), node_name=name)


def drain_defaults(has_surge: bool) -> Json:
    """Returns the defaults that the webhook writes into a roll's `drain`.

    They are stored so that the roll keeps its meaning if a later release has other defaults.
    """
    return {
        "ignoreDaemonSets": True,
        "waitFor": [WaitFor.PROTECTED.value, WaitFor.JOBS.value],
        "strategy": (Strategy.SURGE if has_surge else Strategy.ROLLING).value,
        "onHarm": OnHarm.REFUSE.value,
        "deleteScratchData": True,
        "minReadySeconds": MIN_READY_SECONDS,
    }


def _without(*others: str) -> dict[str, Field]:
    own = {each.name: each for each in fields_of(RollSpec).values() if each.name not in others}
    return own | OUTAGE_FIELDS


# Beside these, each kind has `drain`, with `DRAIN_FIELDS` in it.
ROLL_FIELDS = {
    RollKind.MAINTENANCE: _without(
        "when", "forSeconds", "maxMatching", "cooldownSeconds", "overdueSeconds"
    ),
    RollKind.POLICY: _without("nodeNames"),
}
ROLL_DEFAULTS = {
    **defaults_of(RollSpec),
    **{name: DEFAULTS[name] for name in OUTAGE_FIELDS},
    "then": Then.AWAIT_RELEASE,
}
# The fields of a Maintenance that cannot change after it is created.
FIXED = ("nodeSelector", "nodeNames", "topologyKey", "then")
