"""What goes into a decision of the gate, and what comes out."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.roll import Roll
from webhook.model.wait import Wait
from webhook.policy.gate.inspection import Inspection
from webhook.policy.plan.plan import Plan


class Candidate(NamedTuple):
    """A node that someone wants to take out of service."""

    owner: str  # the UID of a Drainage, or of a roll that has yet to make one
    node: str


class RollQueue(NamedTuple):
    """What a roll offers to the gate. Each field but `roll` and `limit` has names of nodes."""

    roll: Roll
    limit: int  # its `maxUnavailable`
    waiting: Sequence[str] = ()  # those that it would start now, in order
    pool: Set[str] = frozenset()  # those that count against the limit when they are unavailable
    active: Set[str] = frozenset()  # those that it is at work on
    out_of_service: Set[str] = frozenset()  # those that are cordoned or not Ready, and count
    retired: Set[str] = frozenset()  # those of them that a policy has left cordoned
    # A policy's other nodes that signal. Their plans are made too, to say early what blocks them.
    upcoming: Sequence[str] = ()


@dataclass(frozen=True)
class GateInput:
    outages: Sequence[Drainage]  # every open one
    nodes: Mapping[str, Node]
    max_drains: int
    queues: Sequence[RollQueue] = ()  # the roll that was served longest ago comes first
    rolls: Mapping[str, Roll] = field(default_factory=dict)  # by UID
    permits: Set[Candidate] = frozenset()  # let through before, and not yet seen to start
    # An old answer can hold a node, but only a fresh one can let it through.
    inspections: Mapping[Candidate, Inspection] = field(default_factory=dict)
    fresh_inspections: Set[Candidate] = frozenset()
    holds: Mapping[str, Wait | None] = field(default_factory=dict)  # of `holdWhile`, by roll's UID
    fresh_holds: Set[str] = frozenset()


@dataclass
class GateDecision:
    """Waits and plans are by the UID of a Drainage or a roll, for those that have any."""

    permits: set[Candidate] = field(default_factory=set)
    waits: dict[str, list[Wait]] = field(default_factory=dict)
    unsafe_plans: dict[str, list[Plan]] = field(default_factory=dict)  # of a roll's nodes
    draining: list[str] = field(default_factory=list)  # the nodes whose drain runs, or may start
    slot_holders: list[str] = field(default_factory=list)  # under `--max-concurrent-drains`
    # What the sidecar must read for the gate.
    inspect_now: list[Candidate] = field(default_factory=list)  # a start waits for these
    inspect_again: list[Candidate] = field(default_factory=list)  # held, but may be free by now
    plan_ahead: list[Candidate] = field(default_factory=list)  # these are only to be reported on
    ask_holds: set[str] = field(default_factory=set)  # the UIDs of rolls
