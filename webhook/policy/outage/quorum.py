"""The two quorum rules: whether a node can go, given every outage that has begun.

The gate applies them before a drain, and the outage again before the work.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.outage import OutageState, State
from webhook.model.pod import Pod
from webhook.model.spec import Harm, Spec
from webhook.model.wait import Ref, Wait, WaitReason
from webhook.model.workload import WorkloadId
from webhook.policy import cordons, members
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.workload_keys import from_key, to_key, to_ref

# No quorum is this large. So many static pods of one name are a proxy on every node, and more than
# one may be out, though never a majority.
LARGEST_QUORUM = 9
_WORK_HAS_BEGUN = (OutageState.WORKING, OutageState.RESTARTING, OutageState.RETURNING)


class Members(NamedTuple):
    """The pods of one workload across the cluster, which may keep a quorum among them."""

    pods: Sequence[Pod]
    replicas: int | None = None  # if its controller can be read


@dataclass(frozen=True)
class Disruptions:
    """What is being done to the cluster's nodes."""

    nodes: Mapping[str, Node]
    outages: Sequence[Drainage]  # the open ones whose drain has started
    starting: Sequence[str] = ()  # the nodes that the gate has let through, with no drain yet


def applies_to(spec: Spec) -> bool:
    """Whether the rules hold an outage. A Drainage with no `then` is CCE's, and waits for none."""
    return spec.then is not None and Harm.QUORUM not in spec.accept


def is_under_way(drainage: Drainage) -> bool:
    """Whether the outage is moving, unlike one that only holds a cordon or waits for a person."""
    outage = drainage.outage
    is_active = outage is not None and outage.state.active and drainage.spec.then is not None
    return is_active or not drainage.status.phase.ended


def is_away(drainage: Drainage) -> bool:
    """Whether the outage is under way, and its node has yet to return."""
    outage = drainage.outage
    return is_under_way(drainage) and not (outage and outage.state is State.RECOVERING)


def is_out(drainage: Drainage, nodes: Mapping[str, Node]) -> bool:
    """Whether the outage keeps its node out of service, if only by its cordon."""
    node = nodes.get(drainage.spec.node_name)
    return is_away(drainage) or (node is not None and cordons.holds(drainage, node))


def has_begun(drainage: Drainage) -> bool:
    return drainage.status.started is not None or drainage.status.phase.ended


def is_at_gate(drainage: Drainage) -> bool:
    """Whether the Drainage waits for the gate, unlike one that waits for its `before` task."""
    state = drainage.outage.machine_state if drainage.outage else None
    return not (has_begun(drainage) or state in (OutageState.PREPARING, OutageState.BACKING_OFF))


def control_plane_risk(node: Node, around: Disruptions) -> Wait | None:
    """Holds a control-plane node while any other is out or down."""
    if not node.is_control_plane:
        return None
    nodes = around.nodes
    others = sorted(n for n, each in nodes.items() if each.is_control_plane and n != node.name)
    for each in around.outages:
        name, outage = each.spec.node_name, each.outage
        is_other = name in others or (outage and outage.checkpoint.before.is_control_plane)
        if is_other and name != node.name and _has_not_recovered(each, nodes):
            message = f"waiting until control-plane node {name} is back in service"
            return Wait(WaitReason.QUORUM, each.ref, message)
    for name in others:
        if name in around.starting or not nodes[name].ready:
            message = f"waiting for control-plane node {name} to be Ready and in service"
            return Wait(WaitReason.QUORUM, Ref("Node", name), message)
        if not nodes[name].is_up:
            message = f"waiting for control-plane node {name}, whose EtcdIsVoter is False"
            return Wait(WaitReason.QUORUM, Ref("Node", name), message)
    return None


def member_risks(
    node: Node, spec: Spec, sets: Mapping[WorkloadId, Members], around: Disruptions
) -> Iterator[Wait]:
    """Holds a node while another member has not recovered, or no majority would stay Ready.

    A pod on a node that is out may look Ready for a while yet, so it never counts.
    """
    others = [each for each in around.outages if each.spec.node_name != node.name]
    starting = set(around.starting) - {node.name}
    out = starting | {each.spec.node_name for each in others if is_out(each, around.nodes)}
    for workload, its_members in sorted(sets.items()):
        live = [pod for pod in its_members.pods if not (pod.runs_to_completion or pod.finished)]
        hosts = {pod.node for pod in live}
        serving_on = (around.nodes.get(p.node) for p in live if p.serving and p.node not in out)
        ready = sum(host is not None and host.ready for host in serving_on)
        size = _size(workload, its_members, others)
        is_proxy = workload.kind == members.STATIC and size > LARGEST_QUORUM
        wait = _for_other_member(workload, others, starting, hosts, ready, size)
        if wait and not is_proxy:
            yield wait
            continue
        here = [pod for pod in live if pod.node == node.name]
        going = members.out_at_once(workload, here, spec) if node.ready else 0
        if members.loses_majority(size, ready, going):
            message = (
                f"{workload} has {ready} of {size} members Ready, and would keep no majority "
                f"without {node.name}; see to the others, or accept Quorum"
            )
            yield Wait(WaitReason.QUORUM, to_ref(workload), message)


def unlisted_for_work(context: OutageContext) -> list[WorkloadId]:
    """Returns the static pods whose fellows `risk_of_work` needs, and the context lacks."""
    return [each for each in _static_members(context) if each not in context.workload_pods]


def risk_of_work(context: OutageContext, node: Node) -> Wait | None:
    """Applies both rules again before the work, since static pods run on through a drain."""
    spec = _present_spec(context)
    if not applies_to(spec):
        return None
    ahead = [each for each in context.others if has_begun(each) and _goes_first(each, context)]
    around = Disruptions(context.nodes, ahead)
    sets = {each: Members(context.workload_pods[each]) for each in _static_members(context)}
    return control_plane_risk(node, around) or next(member_risks(node, spec, sets, around), None)


def _present_spec(context: OutageContext) -> Spec:
    """Returns the roll's spec as it is now, since a new `accept` must let the work go on."""
    return context.roll.spec.for_node(context.node_name) if context.roll else context.spec


def _static_members(context: OutageContext) -> list[WorkloadId]:
    if not applies_to(_present_spec(context)):
        return []
    return [w for w in map(from_key, context.before.local_pods) if w.kind == members.STATIC]


def _goes_first(other: Drainage, context: OutageContext) -> bool:
    """Two drained nodes that waited for each other would wait for ever, so the older goes first."""
    is_working = other.outage is not None and other.outage.machine_state in _WORK_HAS_BEGUN
    is_older = other.age_order < context.drainage.age_order
    return is_older or is_working or not applies_to(other.spec)


def _size(workload: WorkloadId, its_members: Members, others: Sequence[Drainage]) -> int:
    if its_members.replicas is not None:
        return its_members.replicas
    lasting = [pod for pod in its_members.pods if not pod.runs_to_completion]
    return max([members.size_of(lasting), *(_ready_before(each, workload) for each in others)])


def _for_other_member(
    workload: WorkloadId,
    others: Sequence[Drainage],
    starting: Set[str],
    hosts: Set[str],
    ready: int,
    size: int,
) -> Wait | None:
    """Lets one member go at a time: returns the wait for another that is moving or still short."""
    for each in others:
        # Static pods do not move, so a node that is merely left cordoned would hold for ever.
        if workload.kind == members.STATIC and not is_under_way(each):
            continue
        is_moving = is_away(each) and each.spec.node_name in hosts
        if is_moving or ready < min(_ready_before(each, workload), size):
            message = f"waiting for {workload} to recover from the outage of {each.spec.node_name}"
            return Wait(WaitReason.QUORUM, each.ref, message)
    if not hosts.isdisjoint(starting):
        message = f"waiting for another member of {workload} to move"
        return Wait(WaitReason.QUORUM, to_ref(workload), message)
    return None


def _ready_before(drainage: Drainage, workload: WorkloadId) -> int:
    """Returns how many members were Ready before an outage that has not seen them recover."""
    outage = drainage.outage
    if outage is None or (outage.state is State.DONE and drainage.spec.recover_seconds):
        return 0
    return outage.checkpoint.before.available.get(to_key(workload), 0)


def _has_not_recovered(drainage: Drainage, nodes: Mapping[str, Node]) -> bool:
    """Whether an outage still keeps its node away. A failed node may be back in service."""
    is_replaced = drainage.outage is not None and bool(drainage.outage.replaced_by)
    is_lost = drainage.spec.node_name not in nodes and not is_replaced
    return is_under_way(drainage) or is_out(drainage, nodes) or is_lost
