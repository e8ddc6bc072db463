"""Evicting some pods and placing their replacements, in a way that can be undone."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from webhook.model.explanation import Explanation
from webhook.model.node import CORDON_TAINT, Node
from webhook.model.pod import Pod
from webhook.policy.scheduling.amounts import Amounts
from webhook.policy.scheduling.filters import (
    anti_affinity,
    host_ports,
    node_affinity,
    pod_affinity,
    shared_volume,
    spread,
    taints,
    volume_limits,
    volume_place,
)
from webhook.policy.scheduling.rule import Census, Censuses, NodeRule, PodRule
from webhook.policy.scheduling.snapshot import Host, Snapshot

# A message names the rule that leaves no node, so the more telling come first.
NODE_FILTERS = (volume_place, node_affinity, taints)
POD_FILTERS = (shared_volume, host_ports, volume_limits, pod_affinity, anti_affinity, spread)
_NOWHERE = NodeRule("", "nowhere", lambda node: False, "")


class Throttle(NamedTuple):
    """A budget or a strategy: no pod leaves while `width` of those behind it are unreplaced."""

    key: Hashable
    width: int


class Departure(NamedTuple):
    """A pod that leaves its node and is replaced."""

    pod: Pod
    gates: tuple[Throttle, ...] = ()
    surges: bool = False  # it stays until its replacement has a place
    is_ours: bool = True  # otherwise another drain moves it, and it only competes for room
    unmade: Explanation | None = None  # why its controller makes no replacement
    scope: str = ""  # its gates hold only the pods of the same scope
    within: NodeRule | None = None  # the part of the cluster in which to look for its place


@dataclass(eq=False, slots=True)
class Trip:
    departure: Departure
    origin: str
    requests: Amounts
    node_rules: list[NodeRule]
    pod_rules: list[PodRule]
    suits: Callable[[Node], bool]  # the node rules, and whether the node takes pods at all
    hosts: list[Host]  # those that suit, and have room before anything else moves
    gates: list[tuple[Hashable, int]]  # each with its width
    counted_in: list[tuple[Census, int]] = field(default_factory=list)

    @property
    def pod(self) -> Pod:
        return self.departure.pod

    @property
    def kind(self) -> Hashable:
        """The same for moves that the scheduler cannot tell apart."""
        return self.pod.workload, self.pod.placement, self.pod.claims

    def is_allowed_on(self, node: str) -> bool:
        for rule in self.pod_rules:  # noqa: SIM110 (the hottest loop of a plan)
            if not rule.allows(node):
                return False
        return True

    def fits(self, host: Host) -> bool:
        return host.has_room(self.requests) and self.is_allowed_on(host.name)


class Trial(NamedTuple):
    """How one run ended."""

    placed: dict[Trip, Host]
    pending: list[Trip]  # evicted, and its replacement has no place
    held: list[Trip]  # never evicted, because a gate waits for one that is pending


# Gives the hosts for a pod, in the order in which to try them.
Chooser = Callable[[Trip], Iterable[Host]]


def node_rules_of(pod: Pod, snapshot: Snapshot) -> list[NodeRule]:
    return [rule for each in NODE_FILTERS for rule in each.rules(pod, snapshot)]


def suitable(pod: Pod, snapshot: Snapshot) -> Set[str]:
    """The nodes that could take the pod at some time in a plan, going by the nodes alone."""
    rules = node_rules_of(pod, snapshot)

    def work_out() -> Set[str]:
        nodes: Iterable[Node] = snapshot.nodes.values()
        for rule in rules:
            nodes = filter(rule.allows, nodes)
        return {node.name for node in nodes if node.ready and not node.unschedulable}

    return snapshot.remember(("suitable", *(rule.key for rule in rules)), work_out)


class Simulation:
    def __init__(
        self, snapshot: Snapshot, departures: Iterable[Departure], hosts: Iterable[str]
    ) -> None:
        """Pods are placed only on `hosts`, so that the work does not grow with the cluster."""
        self.snapshot = snapshot
        self._candidates = [snapshot.hosts[name] for name in hosts]
        self._censuses: Censuses = {}
        self._hosts: dict[Hashable, list[Host]] = {}
        self.moves = [self._prepare(each) for each in departures]
        by_occupant = {snapshot.occupants[move.pod.uid]: move for move in self.moves}
        self.counted_by: dict[Census, list[Trip]] = {}
        for census in self._censuses.values():
            moving = census.weights.keys() & by_occupant.keys()
            self.counted_by[census] = [by_occupant[each] for each in moving]
            for each in moving:
                by_occupant[each].counted_in.append((census, census.weights[each]))

    def run(self, order: Sequence[Trip], choose: Chooser, at_once: bool) -> Trial:
        """With `at_once`, all that may leave do so before any is replaced. It changes nothing."""
        trial = Trial({}, [], list(order))
        unreplaced: Counter[Hashable] = Counter()

        def place(move: Trip) -> bool:
            host = next(filter(move.fits, choose(move)), None)
            if host is None:
                return False
            self._arrive(move, host, 1)
            trial.placed[move] = host
            for gate, _ in move.gates:
                unreplaced[gate] -= 1
            return True

        def leave(move: Trip) -> bool:
            if move.gates and any(unreplaced[gate] >= width for gate, width in move.gates):
                return False
            for gate, _ in move.gates:
                unreplaced[gate] += 1
            self._leave(move, 1)
            if at_once or not place(move):
                trial.pending.append(move)
            return True

        while True:  # the scheduler tries a pending pod again whenever another has moved
            before = len(trial.placed), len(trial.held)
            trial.held[:] = [move for move in trial.held if not leave(move)]
            trial.pending[:] = [move for move in trial.pending if not place(move)]
            if before == (len(trial.placed), len(trial.held)):
                self._apply(trial, -1)
                return trial

    def returning(self, trial: Trial) -> set[Trip]:
        """The unreplaced pods that their own nodes would take back, once those are uncordoned."""

        def is_welcome(move: Trip) -> bool:
            node = self.snapshot.nodes.get(move.origin)
            # A spread that honors taints leaves the node out only while it is cordoned.
            rules = (rule for rule in move.pod_rules if move.origin in rule.census.domains)
            return (
                node is not None
                and not move.departure.unmade
                and all(rule.allows(node) for rule in node_rules_of(move.pod, self.snapshot))
                and all(rule.allows(move.origin) for rule in rules)
            )

        def count(moves: Iterable[Trip], sign: int) -> None:
            for move in moves:
                for census, weight in move.counted_in:
                    census.add(move.origin, sign * weight)

        away = [*trial.pending, *trial.held]
        with self.as_after(Trial(trial.placed, [], [])):
            count(away, -1)
            while move := next(filter(is_welcome, away), None):
                away.remove(move)
                count([move], 1)
            count(away, 1)
        return {*trial.pending, *trial.held}.difference(away)

    def leaders_of(self, move: Trip) -> list[Trip]:
        """The other moving pods that this one has to be near."""
        counted = (self.counted_by[rule.census] for rule in move.pod_rules if rule.attracts)
        return [other for moves in counted for other in moves if other is not move]

    @contextmanager
    def as_after(self, trial: Trial) -> Iterator[None]:
        self._apply(trial, 1)
        try:
            yield
        finally:
            self._apply(trial, -1)

    def _apply(self, trial: Trial, sign: int) -> None:
        for move in (*trial.placed, *trial.pending):
            self._leave(move, sign)
        for move, host in trial.placed.items():
            self._arrive(move, host, sign)

    def _leave(self, move: Trip, sign: int) -> None:
        if origin := self.snapshot.hosts.get(move.origin):
            origin.take(move.requests, -sign)
        for census, weight in move.counted_in:
            if not (move.departure.surges and census.counts_released):
                census.add(move.origin, -sign * weight)

    def _arrive(self, move: Trip, host: Host, sign: int) -> None:
        host.take(move.requests, sign)
        for census, weight in move.counted_in:
            census.add(host.name, sign * weight)
            if move.departure.surges and census.counts_released:
                census.add(move.origin, -sign * weight)

    def _prepare(self, departure: Departure) -> Trip:
        pod, snapshot = departure.pod, self.snapshot
        occupant = snapshot.occupants[pod.uid]
        node_rules = node_rules_of(pod, snapshot)
        if departure.unmade:
            node_rules.append(_NOWHERE)
        elif departure.within:
            node_rules.append(departure.within)
        pod_rules = [r for each in POD_FILTERS for r in each.rules(pod, snapshot, self._censuses)]
        despite_cordons = pod.placement.tolerates(CORDON_TAINT)
        known: dict[str, bool] = snapshot.remember(tuple(rule.key for rule in node_rules), dict)

        def suits(node: Node) -> bool:
            if (allowed := known.get(node.name)) is None:
                allowed = known[node.name] = node.ready and all(r.allows(node) for r in node_rules)
            return allowed and (despite_cordons or not snapshot.is_cordoned(node))

        if (rules_key := id(known)) not in self._hosts:
            self._hosts[rules_key] = [h for h in self._candidates if suits(snapshot.nodes[h.name])]
        if (key := (rules_key, id(occupant.requests))) not in self._hosts:
            self._hosts[key] = [
                host
                for host in self._hosts[rules_key]
                if host.has_room(occupant.requests) or host.name in snapshot.out
            ]
        return Trip(
            departure,
            occupant.node,
            occupant.requests,
            node_rules,
            pod_rules,
            suits,
            self._hosts[key],
            [((departure.scope, gate.key), gate.width) for gate in departure.gates],
        )
