"""Decides whether a node may be rebooted now. Missing evidence is no consent. There is no I/O."""

from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.outage import State
from webhook.policy import cordons, marks


def objection(drainage: Drainage, node: Node, boot_id: str, now: float) -> str | None:
    """Returns why this Drainage may not reboot the node now, or None if it may.

    `boot_id` is the kernel's. Just after a reboot, the Node may still show the one before.
    """
    outage = drainage.outage
    if not drainage.spec.needs_agent:
        return "its spec does not ask for a reboot"
    if drainage.spec.node_name != node.name or not drainage.is_for(node):
        return "it is for another node"
    if drainage.restored or drainage.cancel:
        return "it is cancelled, or a restored record"
    if drainage.uncordon:
        return "someone has asked to uncordon the node"
    if not (outage and outage.reboot and outage.state in (State.DRAINED, State.RETURNING)):
        return "its outage does not wait for a reboot"
    if outage.reboot.boot_id != boot_id:
        return "it drained the node in another boot"
    if now >= outage.reboot.not_after:
        return "the time for the reboot has passed"
    if node.reboot_inhibitor:
        return f"the node has {names.REBOOT_INHIBITED}, so the request may be withdrawn"
    return missing_evidence(drainage, node)


def missing_evidence(drainage: Drainage, node: Node) -> str | None:
    """Returns why the Node does not show that this Drainage has kept it drained, or None."""
    if not cordons.holds(drainage, node) and (why := _doubt_about_found_cordon(drainage, node)):
        return why
    if names.DRAINED in node.foreign_conditions:
        return f"another tool writes the node's condition {names.DRAINED}"
    if not marks.is_drained(node) or cordons.marked_for(node) != drainage.uid:
        return "the node is not marked as fully drained by it"
    return None


def _doubt_about_found_cordon(drainage: Drainage, node: Node) -> str | None:
    """Returns why the node's cordon may not be the one that the drain found, or None.

    A node that a person had cordoned keeps that person's cordon. If it was lifted and set again,
    pods may have landed in between, and only the time of the cordon shows that.
    """
    outage = drainage.outage
    if not (outage and outage.checkpoint.before.has_foreign_cordon and cordons.is_foreign(node)):
        return "it does not hold the node's cordon"
    if not outage.reboot or node.cordoned_at is None:
        return "the node's managedFields do not show that its cordon is older than the request"
    if node.cordoned_at > outage.reboot.asked_at:
        return "the node may have been uncordoned and cordoned again since the request"
    return None
