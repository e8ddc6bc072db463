"""What can hold a node at the gate once there is a slot for it. The first check to object wins."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.spec import OnHarm, Spec
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy.gate.inspection import Inspection
from webhook.policy.outage import quorum


class Unknown(Enum):
    """Something that a check needs, and that has not been read yet."""

    HOLD = auto()
    INSPECTION = auto()


@dataclass(frozen=True)
class Case:
    """One node at the gate, with all that the checks look at."""

    name: str
    spec: Spec
    node: Node | None
    is_offered_by_roll: bool  # as opposed to the node of a Drainage that exists already
    around: quorum.Disruptions
    busy_nodes: Mapping[str, Drainage | None]  # those with another outage, and its Drainage
    hold: Wait | Unknown | None  # the answer of its roll's `holdWhile`, if that applies
    inspection: Inspection | None

    @property
    def ref(self) -> Ref:
        return Ref("Node", self.name)

    @property
    def needs_inspection(self) -> bool:
        refuses_harm = self.spec.on_harm is OnHarm.REFUSE
        return self.is_offered_by_roll or refuses_harm or quorum.applies_to(self.spec)


Objection = Wait | Unknown | None


def has_no_other_outage(case: Case) -> Objection:
    if case.name not in case.busy_nodes:
        return None
    other = case.busy_nodes[case.name]
    message = f"waiting for another outage of {case.name} to end"
    return Wait(WaitReason.QUEUED, other.ref if other else case.ref, message)


def is_ready(case: Case) -> Objection:
    """Holds a roll's dead node if it is to return, as nothing would confirm its evictions."""
    if not (case.is_offered_by_roll and case.spec.returns and case.node) or case.node.ready:
        return None
    return Wait(WaitReason.UNAVAILABLE, case.ref, f"waiting for {case.name} to be Ready")


def has_agent(case: Case) -> Objection:
    needs_agent = case.is_offered_by_roll and case.spec.needs_agent
    if not (needs_agent and case.node) or case.node.has_agent:
        return None
    message = f"node {case.name} has no agent to reboot it; install the agent, or skip it"
    return Wait(WaitReason.NO_AGENT, case.ref, message)


def control_plane_can_spare_it(case: Case) -> Objection:
    if not (case.node and quorum.applies_to(case.spec)):
        return None
    return quorum.control_plane_risk(case.node, case.around)


def is_not_held(case: Case) -> Objection:
    return case.hold


def has_been_read(case: Case) -> Objection:
    if not case.needs_inspection:
        return None
    return case.inspection.error if case.inspection else Unknown.INSPECTION


def members_can_spare_it(case: Case) -> Objection:
    if not (case.node and case.inspection and quorum.applies_to(case.spec)):
        return None
    risks = quorum.member_risks(case.node, case.spec, case.inspection.members, case.around)
    return next(risks, None)


def plan_is_safe(case: Case) -> Objection:
    plan = case.inspection.unsafe_plan if case.inspection else None
    return Wait(WaitReason.NOT_SAFE, case.ref, plan.why) if plan else None


CHECKS: tuple[Callable[[Case], Objection], ...] = (
    has_no_other_outage,
    is_ready,
    has_agent,
    control_plane_can_spare_it,
    is_not_held,
    has_been_read,
    members_can_spare_it,
    plan_is_safe,
)


def first_objection(case: Case) -> Objection:
    return next(filter(None, (check(case) for check in CHECKS)), None)
