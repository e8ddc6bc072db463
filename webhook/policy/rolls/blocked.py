"""Sums up the nodes that a roll could not drain: one line for each cause, and one remedy."""

from collections.abc import Sequence

from webhook.model.explanation import Remedy
from webhook.model.outage import State
from webhook.model.roll_status import Blocked, NodeStatus
from webhook.model.spec import Harm, OnHarm, Spec
from webhook.model.text import count, one_line, some
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.policy.outage.workload_keys import to_ref
from webhook.policy.plan import summary
from webhook.policy.plan.plan import Plan
from webhook.policy.rolls.context import RollContext
from webhook.policy.rolls.order import naturally

# The status names at most this many nodes, and this many workloads.
MAX_NAMED = 50
# The message names the workloads of this many causes, and quotes this much of one.
CAUSES_IN_MESSAGE, CAUSE_LENGTH = 3, 200


def describe(
    entries: Sequence[NodeStatus], context: RollContext
) -> tuple[Blocked | None, list[Wait]]:
    """Returns the roll's `status.blocked`, and a wait for each cause of an unsafe plan."""
    waiting = {each.name for each in entries if each.state is State.WAITING}
    if _is_yet_to_be_confirmed(waiting, context):
        stored = context.status
        waits = (each for each in stored.waiting_for if each.reason is WaitReason.NOT_SAFE)
        return stored.blocked, [each for each in waits if each.node in waiting]
    plans = [each for each in context.unsafe_plans if each.node in waiting]
    plans.sort(key=lambda each: naturally(each.node))
    tried = [e for e in entries if e.blocked_by and e.state in (State.WAITING, State.FAILED)]
    nodes = sorted({*(each.node for each in plans), *(each.name for each in tried)}, key=naturally)
    if not nodes:
        return None, []
    causes = [each for each in summary.causes(plans) if each.finding.is_danger]
    objects = [
        *(to_ref(pod.workload) for each in causes for pod in each.finding.pods),
        *(each.blocked_by for each in tried if each.blocked_by and each.blocked_by.namespace),
    ]
    spec = context.roll.spec.for_node("")
    way = _way_out(plans, spec)
    blocked = Blocked(
        node_count=len(nodes),
        nodes=tuple(nodes[:MAX_NAMED]),
        workloads=tuple(dict.fromkeys(objects))[:MAX_NAMED],
        remedies=tuple(each.to_json() for each in way.remedies),
        unresolved=tuple(way.unresolved),
        message=_message(len(nodes), causes, tried, way, spec),
    )
    return blocked, [_wait(each, plans) for each in causes]


def _is_yet_to_be_confirmed(waiting: set[str], context: RollContext) -> bool:
    """Whether the status knows of blocked nodes that the gate does not, as after a restart."""
    status = context.status
    if status.blocked is None or status.observed_generation != context.roll.generation:
        return False
    is_for_plans = any(each.reason is WaitReason.NOT_SAFE for each in status.waiting_for)
    unknown = waiting.intersection(status.blocked.nodes) - context.inspected
    return is_for_plans and bool(unknown) and len(context.unsafe_plans) < status.blocked.node_count


def _way_out(plans: Sequence[Plan], spec: Spec) -> summary.Way:
    """Returns the narrowest remedy. `force` deletes pods for good, so it needs `DataLoss` too."""
    way = summary.narrowest(plans, spec)
    lifted = summary.applied(spec, way.remedies)
    if lifted.force and not spec.force and spec.on_harm is OnHarm.REFUSE:
        accepted = tuple(dict.fromkeys((*lifted.value("accept"), Harm.DATA_LOSS.value)))
        return way._replace(remedies=summary.changes(spec, lifted.changed("accept", accepted)))
    return way


def _message(
    nodes: int,
    causes: Sequence[summary.Group],
    tried: Sequence[NodeStatus],
    way: summary.Way,
    spec: Spec,
) -> str:
    """Names the workloads in the way, what the remedy adds, and what it does not help with."""
    because = ", and of ".join(map(_culprits, causes[:CAUSES_IN_MESSAGE]))
    parts = [f"{count(nodes, 'node')} cannot be drained{because and f' because of {because}'}"]
    if way.remedies:
        settings = " and ".join(_setting(each, spec) for each in way.remedies)
        parts.append(f"if the harm is acceptable, {settings} under spec.drain")
    if lasting := [each.finding for each in causes if each.finding.reason in way.unresolved]:
        why = one_line(lasting[0].message, CAUSE_LENGTH)
        parts.append(f"{', '.join(way.unresolved)} cannot be accepted: {why}")
    if tried:
        objects = some(str(each.blocked_by) for each in tried)
        parts.append(f"the last try of {some(each.name for each in tried)} failed on {objects}")
    return "; ".join(parts)


def _culprits(cause: summary.Group) -> str:
    workloads = some(str(pod.workload) for pod in cause.finding.pods)
    return f"{workloads} ({cause.finding.reason})" if workloads else cause.finding.reason


def _setting(remedy: Remedy, spec: Spec) -> str:
    """Describes a remedy. Of a list, it names only what is new, which is what needs a decision."""
    field, value = remedy
    if not isinstance(value, tuple):
        return f"set {field}: {str(value).lower()}"
    if old := spec.value(field):
        return f"add {', '.join(each for each in value if each not in old)} to {field}"
    return f"set {field}: [{', '.join(value)}]"


def _wait(cause: summary.Group, plans: Sequence[Plan]) -> Wait:
    first, why = cause.nodes[0], one_line(cause.finding.message)
    if len(cause.nodes) == 1:
        message = f"{first} is not safe to drain: {why}"
    else:
        workloads = some(str(pod.workload) for pod in cause.finding.pods)
        because = f" because of {workloads}" if workloads else ""
        message = (
            f"{count(len(cause.nodes), 'node')} ({some(cause.nodes)}) are not safe to drain"
            f"{because}; on {first}: {why}"
        )
    # A drain that would be abandoned does not become safe by waiting.
    is_final = any(each.node == first and each.outcome == "Abandoned" for each in plans)
    return Wait(WaitReason.NOT_SAFE, Ref("Node", first), message, stuck=is_final, node=first)
