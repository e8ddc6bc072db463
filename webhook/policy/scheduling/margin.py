"""Which pods are sure of a place, whatever the order and wherever the others go."""

from collections.abc import Iterable

from webhook.policy.scheduling.amounts import Amounts, total
from webhook.policy.scheduling.simulation import Simulation, Trial, Trip
from webhook.policy.scheduling.snapshot import Host


def doubtful(simulation: Simulation) -> list[Trip]:
    """One move of each kind for which counting alone does not show a place."""
    moves = simulation.moves
    everyone = total(move.requests for move in moves)
    kinds = {move.kind: move for move in moves}
    with simulation.as_after(Trial({}, moves, [])):
        return [move for move in kinds.values() if not _is_sure(move, simulation, everyone)]


def _is_sure(move: Trip, simulation: Simulation, everyone: Amounts) -> bool:
    rivals: set[Trip] = set()  # each of these can close one node to it
    shifting = []  # the rules whose verdict on a whole domain depends on where other pods go
    steady = []
    for rule in move.pod_rules:
        counted = set(simulation.counted_by[rule.census])
        if not move.departure.surges:
            counted.discard(move)
        lingers = any(each.departure.surges for each in counted)
        if rule.attracts and rule.census.counts and not lingers:
            steady.append(rule)  # it can join pods that stay, and more arrivals only help
        elif counted and not rule.is_local:
            shifting.append(rule)
        else:
            steady.append(rule)
            rivals |= counted

    def suffice(hosts: Iterable[Host]) -> bool:
        usable = (host for host in hosts if host.name not in simulation.snapshot.out)
        allowed = (host for host in usable if all(rule.allows(host.name) for rule in steady))
        return _outlast(allowed, move, len(rivals), len(simulation.moves) - 1, everyone)

    if not shifting:
        return suffice(move.hosts)
    if len(shifting) > 1 or not shifting[0].one_open_among:
        return False
    by_domain: dict[str, list[Host]] = {}
    for host in move.hosts:
        if (domain := shifting[0].census.domains.get(host.name)) is not None:
            by_domain.setdefault(domain, []).append(host)
    return len(by_domain) == shifting[0].one_open_among and all(map(suffice, by_domain.values()))


def _outlast(
    hosts: Iterable[Host], move: Trip, rivals: int, others: int, everyone: Amounts
) -> bool:
    """Whether these are more hosts than all the other pods together could close to the pod."""
    in_all = {name: everyone[name] for name in move.requests}
    ample, scarce = 0, []
    for host in hosts:
        if host.has_room(in_all):
            ample += 1
        else:
            scarce.append(host)
        if ample > rivals or ample + len(scarce) > others:
            return True
    filled = sum(_most_filled(name, move, scarce, everyone) for name in move.requests)
    return ample + len(scarce) > rivals + filled


def _most_filled(resource: str, move: Trip, hosts: list[Host], everyone: Amounts) -> int:
    """On how many of the hosts the other pods could leave too little of one resource."""
    needed = move.requests[resource]
    left, filled = everyone[resource] - needed, 0
    for spare in sorted(host.free[resource] - needed for host in hosts):
        if left <= spare:
            break
        left, filled = left - spare, filled + 1
    return filled
