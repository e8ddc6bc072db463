"""Who may start: one Drainage on a node, a limited number in the cluster, oldest first."""

from collections.abc import Iterable, Set

from webhook.model.drainage import Drainage
from webhook.model.status import Phase
from webhook.policy.drain.view import Wait


def line_up(
    active: Iterable[Drainage], ready_nodes: Set[str], admitted: Set[str], limit: int
) -> dict[str, Wait | None]:
    """By UID, what each waits for. Those `admitted` earlier keep their place while they start."""
    ordered = sorted(active, key=lambda each: each.age_order)
    holders = [d for d in ordered if d.status.phase is Phase.RUNNING or d.uid in admitted]
    waits: dict[str, Wait | None] = {each.uid: None for each in holders}
    first_on = {each.spec.node_name: each.name for each in holders}
    places = tuple(each.name for each in holders if each.spec.node_name in ready_nodes)
    for each in ordered:
        node = each.spec.node_name
        if each.uid in waits:
            continue
        if node in first_on:
            waits[each.uid] = Wait((first_on[node],), same_node=True)
            continue
        first_on[node] = each.name
        # A node that is not Ready serves nobody, so draining it disrupts nothing further.
        if node in ready_nodes and len(places) >= limit:
            waits[each.uid] = Wait(places, same_node=False)
        else:
            waits[each.uid] = None
            places += (each.name,) * (node in ready_nodes)
    return waits
