"""What the gate must know of one node, and no cache holds: its plan and the members on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Spec
from webhook.model.surroundings import Surroundings
from webhook.model.text import one_line
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.model.workload import WorkloadId
from webhook.policy import members
from webhook.policy.outage.quorum import Members
from webhook.policy.plan.plan import Plan
from webhook.policy.rules import judge

# The plan of every blocked node is kept, so each finding keeps the pods of only so many workloads.
MAX_WORKLOADS = 8


@dataclass(frozen=True)
class Inspection:
    node: Node | None = None  # as read then, for a node that the cache does not have yet
    error: Wait | None = None  # why it could not be read
    unsafe_plan: Plan | None = None  # under `onHarm: Refuse`, the plan if it is not safe
    members: Mapping[WorkloadId, Members] = field(default_factory=dict)
    goes_last: Wait | None = None  # why other nodes should go first, if any can


def of_error(node: str, cause: str) -> Inspection:
    message = f"{node} could not be checked, and will be again: {one_line(cause)}"
    return Inspection(error=Wait(WaitReason.ERROR, Ref("Node", node), message))


def of_plan(plan: Plan) -> Inspection:
    """Keeps of a plan just what the gate and the roll's status need."""
    if plan.cut_short:
        return of_error(plan.node, plan.why)
    if not plan.safe:
        found = [each._replace(pods=_one_of_each_workload(each.pods)) for each in plan.found]
        refused = [each for each in plan.verdicts if each.refusal][:1]
        return Inspection(unsafe_plan=replace(plan, found=found, verdicts=refused, to={}))
    if plan.awaits_operator:
        message = f"{plan.node} goes later, as a controller must first allow its pods to leave"
        return Inspection(goes_last=Wait(WaitReason.BUSY, Ref("Node", plan.node), message))
    return Inspection()


def member_workloads(pods: Iterable[Pod], around: Surroundings) -> set[WorkloadId]:
    """Returns the workloads that may keep a quorum with one of these pods."""
    return {members.set_of(p) for p in pods if members.is_member(p, p.uid in around.budgets)}


def pod_to_wait_for(pods: Sequence[Pod], spec: Spec, now: float) -> Wait | None:
    """Returns why the node should go last, if it has a pod that is left to finish."""
    for pod in sorted(pods, key=lambda pod: pod.key):
        if protection := judge(pod, spec, now).protection:
            message = f"{pod.node} goes later, as pod {pod.key} {protection.why}"
            return Wait(WaitReason.BUSY, Ref("Pod", pod.name, pod.namespace), message)
    return None


def _one_of_each_workload(pods: Sequence[Pod]) -> list[Pod]:
    return list({pod.workload: pod for pod in reversed(pods)}.values())[::-1][:MAX_WORKLOADS]
