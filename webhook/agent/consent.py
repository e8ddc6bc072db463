"""Whether a node may be rebooted now. No I/O."""

from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.outage import State
from webhook.model.spec import Then


def objection(drainage: Drainage, node: Node, boot_id: str, now: float) -> str | None:
    """`boot_id` is the kernel's. Just after a reboot, the Node may still show the one before."""
    outage = drainage.outage
    if drainage.spec.then is not Then.REBOOT:
        return "its spec does not ask for a reboot"
    if drainage.spec.node_name != node.name or not drainage.is_for(node):
        return "it is for another node"
    if drainage.restored or drainage.cancel:
        return "it is cancelled, or a restored record"
    if not (outage and outage.reboot and outage.state in (State.DRAINED, State.RETURNING)):
        return "its outage does not wait for a reboot"
    if outage.reboot.boot_id != boot_id:
        return "it drained the node in another boot"
    if now >= outage.reboot.not_after:
        return "the time for the reboot has passed"
    drained = node.condition(names.DRAINED)  # none of ours where another tool keeps that type
    if not node.unschedulable or (drained and not drained.true):
        return "the node is not fully drained"
    return None
