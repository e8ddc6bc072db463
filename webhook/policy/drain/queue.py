"""Who may start: one Drainage on a node, a limited number in the cluster, oldest first."""

from collections.abc import Iterable, Set

from webhook.model.drainage import Drainage
from webhook.model.status import Phase
from webhook.policy.drain.view import Wait

# So many at the head of the queue name the drains that they wait for. The rest would each need a
# write whenever one of those ends.
TOLD_WHO = 3


def line_up(
    active: Iterable[Drainage], ready_nodes: Set[str], admitted: Set[str], limit: int
) -> dict[str, Wait | None]:
    """By UID, what each waits for. Those `admitted` earlier keep their place while they start."""
    ordered = sorted(active, key=lambda each: each.age_order)
    holders = [d for d in ordered if d.status.phase is Phase.RUNNING or d.uid in admitted]
    waits: dict[str, Wait | None] = {each.uid: None for each in holders}
    last_on = {each.spec.node_name: each.name for each in holders}
    places = tuple(each.name for each in holders if each.spec.node_name in ready_nodes)
    waiting_for_room = 0
    for each in (each for each in ordered if each.uid not in waits):
        node = each.spec.node_name
        if node in last_on:
            waits[each.uid] = Wait((last_on[node],), same_node=True)
        elif node not in ready_nodes:  # it serves nobody, so draining it disrupts nothing further
            waits[each.uid] = None
        elif len(places) < limit:
            waits[each.uid], places = None, (*places, each.name)
        else:
            waiting_for_room += 1
            named, unnamed = (places, ()) if waiting_for_room <= TOLD_WHO else ((), places)
            waits[each.uid] = Wait(named, same_node=False, unnamed=unnamed)
        last_on[node] = each.name
    return waits
