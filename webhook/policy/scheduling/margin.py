"""Which pods are sure of a place, whatever the order and wherever the others go."""

from webhook.policy.scheduling.amounts import Amounts, total
from webhook.policy.scheduling.simulation import Move, Simulation, Trial
from webhook.policy.scheduling.snapshot import Host


def doubtful(simulation: Simulation) -> list[Move]:
    """One move of each kind for which counting alone does not show a place."""
    moves = simulation.moves
    everyone = total(move.requests for move in moves)
    kinds = {(move.pod.workload, move.pod.placement, move.pod.claims): move for move in moves}
    with simulation.as_after(Trial({}, moves, [])):
        return [move for move in kinds.values() if not _is_sure(move, simulation, everyone)]


def _is_sure(move: Move, simulation: Simulation, everyone: Amounts) -> bool:
    """Whether it fits on more nodes than all the other pods together could close to it."""
    rivals = set()
    for rule in move.pod_rules:
        counted = {
            other
            for other in simulation.counted_by[rule.census]
            if other is not move or move.departure.surges
        }
        if counted and not rule.is_local:
            return False
        rivals |= counted
    out = simulation.snapshot.out
    hosts = [host for host in move.hosts if host.name not in out and move.is_allowed_on(host.name)]
    in_all = {name: everyone[name] for name in move.requests}
    scarce = [host for host in hosts if not host.has_room(in_all)]
    if len(hosts) - len(scarce) > len(rivals) or len(hosts) >= len(simulation.moves):
        return True
    filled = sum(_most_filled(name, move, scarce, everyone) for name in move.requests)
    return len(hosts) > len(rivals) + filled


def _most_filled(resource: str, move: Move, hosts: list[Host], everyone: Amounts) -> int:
    """On how many of the hosts the other pods could leave too little of one resource."""
    needed = move.requests[resource]
    left, filled = everyone[resource] - needed, 0
    for spare in sorted(host.free[resource] - needed for host in hosts):
        if left <= spare:
            break
        left, filled = left - spare, filled + 1
    return filled
