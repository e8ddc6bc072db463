"""Which changes in the cluster wake which Maintenance."""

from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import State
from webhook.model.meta import Resource
from webhook.model.node import Node
from webhook.sidecar.controllers import Shared, Wake

# A drain's progress only changes a message here, so such news shares a pass.
GATHER_SECONDS = 1.0


class Triggers:
    def __init__(self, shared: Shared, maintenances: Informer[Maintenance], wake: Wake) -> None:
        self.unfinished: dict[str, Maintenance] = {}  # by UID
        self._wake = wake
        maintenances.subscribe(self._on_maintenance)
        shared.drainages.subscribe(self._on_drainage)
        shared.cluster.nodes.subscribe(self._on_node)
        for informer in shared.cluster.workloads:
            informer.subscribe(self._on_workload)

    def _on_maintenance(self, old: Maintenance | None, new: Maintenance | None) -> None:
        if old and not (new and new.uid == old.uid and not new.status.phase.ended):
            self.unfinished.pop(old.uid, None)
            self._wake(old.uid, 0)
        if new and not new.status.phase.ended:
            self.unfinished[new.uid] = new
            self._wake(new.uid, 0)

    def _on_drainage(self, old: Drainage | None, new: Drainage | None) -> None:
        drainage = new or old
        if drainage and (uid := drainage.maintenance_uid):
            if old and new and old.status.conditions == new.status.conditions:
                self._wake(uid, GATHER_SECONDS)
            elif uid in self.unfinished or not drainage.settled:
                self._wake(uid, 0)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if (node := new or old) is None or (old and new and _bearing(old) == _bearing(new)):
            return
        for uid in {each.retiring_for for each in (old, new) if each and each.retiring_for}:
            self._wake(uid, 0)
        for each in list(self.unfinished.values()):
            if node.name in each.spec.node_names:
                self._wake(each.uid, 0)

    def _on_workload(self, old: Resource | None, new: Resource | None) -> None:
        if workload := new or old:
            for each in list(self.unfinished.values()):
                recovering = each.status.in_state(State.RECOVERING)
                awaited = (key for entry in recovering for key in entry.checkpoint.baseline)
                if any(
                    (key.namespace, key.name) == (workload.namespace, workload.name)
                    for key in awaited
                ):
                    self._wake(each.uid, 0)


def _bearing(node: Node) -> object:
    """All of a node that bears on a Maintenance."""
    return (
        node.uid,
        node.ready,
        node.unschedulable,
        node.cordon_owner,
        node.boot_id,
        node.retiring_for,
    )
