"""What goes into a decision about a Maintenance, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance, Then
from webhook.model.maintenance_status import MaintenanceStatus, NodeStatus
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.workload import Workload, WorkloadId
from webhook.policy.cordons import owner_of


@dataclass(frozen=True)
class View:
    maintenance: Maintenance
    now: float
    nodes: Mapping[str, Node]  # those of its nodes that still exist
    drainages: Mapping[str, Sequence[Drainage]] = field(default_factory=dict)  # anyone's, by node
    workloads: Mapping[WorkloadId, Workload] = field(default_factory=dict)
    pods: Mapping[str, Sequence[Pod]] = field(default_factory=dict)  # of the nodes that were asked
    refusals: Mapping[str, str] = field(default_factory=dict)  # why a Drainage was, by its name
    overlap: str = ""  # an earlier Maintenance that has some of its nodes
    trouble: str = ""  # why the last step failed
    missing: str = ""  # why a cache cannot be trusted

    @property
    def retires(self) -> bool:
        return self.maintenance.spec.then is Then.STAY_CORDONED

    def drainage_of(self, entry: NodeStatus) -> Drainage | None:
        named = (each for each in self.drainages.get(entry.name, ()) if each.name == entry.drainage)
        return next(filter(self.is_own, named), None)

    def is_own(self, drainage: Drainage) -> bool:
        return drainage.maintenance_uid == self.maintenance.uid

    def own_cordon(self, entry: NodeStatus) -> Drainage | None:
        """Its Drainage that holds the node's cordon, unless that took over someone else's."""
        node = self.nodes.get(entry.name)
        owner = node and owner_of(node, self.drainages.get(entry.name, ()))
        return (
            owner if owner and self.is_own(owner) and not entry.checkpoint.found_cordoned else None
        )


@dataclass(frozen=True)
class Decision:
    """Carried out in this order, so that the status names each Drainage before it is made."""

    status: MaintenanceStatus
    cancel: Sequence[Drainage] = ()
    uncordon: Sequence[Drainage] = ()
    taint: Sequence[Node] = ()
    untaint: Sequence[Node] = ()
    create: Sequence[NodeStatus] = ()
    needs_pods: Sequence[str] = ()  # nodes that can start once their pods have been read
    wake_at: float = NEVER
