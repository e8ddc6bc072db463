"""Whether a Drainage may lift a node's cordon. The webhook, sidecar, plugin and console ask."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.status import Phase


class Uncordon(StrEnum):
    """Each value is also the reason in a refusal, or in the condition `Uncordoned`."""

    ALLOWED = "Uncordoned"
    ALREADY_SCHEDULABLE = "AlreadySchedulable"
    NODE_DELETED = "NodeDeleted"
    CORDONED_BY_OTHER = "CordonedByOther"
    NOT_ENDED = "NotEnded"


class Ruling(NamedTuple):
    result: Uncordon
    message: str

    @property
    def ends_schedulable(self) -> bool:
        return self.result in (Uncordon.ALLOWED, Uncordon.ALREADY_SCHEDULABLE)


def owner_of(node: Node, drainages: Iterable[Drainage]) -> Drainage | None:
    """The Drainage through which the node's cordon can be lifted, if it is still on record."""
    return next((each for each in drainages if each.uid == node.cordon_owner), None)


def may_uncordon(
    name: str, node: Node | None, through: Drainage | None, others: Collection[Drainage] = ()
) -> Ruling:
    """`others` are the node's Drainages, as far as the caller knows them."""
    if through and not (through.status.phase.ended or through.cancel):
        return Ruling(Uncordon.NOT_ENDED, f"Drainage {through.name} has not ended")
    if node is None or (through and not through.is_for(node)):
        return Ruling(Uncordon.NODE_DELETED, f"node {name} has been deleted")
    for each in others:
        if each.status.phase is Phase.RUNNING and not (through and each.uid == through.uid):
            message = f"Drainage {each.name} is draining node {name}; cancel and uncordon that one"
            return Ruling(Uncordon.CORDONED_BY_OTHER, message)
    if not node.unschedulable:
        return Ruling(Uncordon.ALREADY_SCHEDULABLE, f"node {name} was already schedulable")
    if through and node.cordon_owner == through.uid and not node.cordon_shared:
        return Ruling(Uncordon.ALLOWED, f"node {name} is schedulable again")
    return Ruling(Uncordon.CORDONED_BY_OTHER, _whose(node, through, owner_of(node, others)))


def _whose(node: Node, through: Drainage | None, owner: Drainage | None) -> str:
    by_hand = f"run `kubectl uncordon {node.name}`"
    if node.cordon_shared or not node.cordon_owner:
        return f"node {node.name} was cordoned by someone else; ask them, or {by_hand}"
    if owner:
        return (
            f"node {node.name} is cordoned by Drainage {owner.name}; uncordon it through that one"
        )
    if through is None:
        return f"the Drainage that cordoned {node.name} is deleted; {by_hand}"
    return (
        f"node {node.name} is cordoned by another Drainage; "
        f"run `kubectl drainage uncordon {node.name}`"
    )
