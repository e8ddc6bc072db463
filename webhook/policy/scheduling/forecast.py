"""What becomes of the replacements, as far as the nodes that have been read tell."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from webhook.model.explanation import Explanation
from webhook.model.node import Node
from webhook.model.placement import DEFAULT_SCHEDULER
from webhook.model.pod import Pod
from webhook.model.text import one_line
from webhook.model.topology import HOSTNAME
from webhook.policy.scheduling.causes import NO_ROOM, why_stranded
from webhook.policy.scheduling.filters.shared_volume import shared_claims
from webhook.policy.scheduling.search import Search
from webhook.policy.scheduling.simulation import Departure, Simulation, Trial, Trip, suitable
from webhook.policy.scheduling.snapshot import Snapshot

TIGHT = "Tight"


class Stranded(NamedTuple):
    """A pod whose replacement has no place, or with the reason `Tight`, may have none."""

    reason: str
    explanation: Explanation
    stuck: bool  # whether the drain would wait for that replacement
    may_stick: bool  # or would, if the pods left in another order
    can_return: bool  # whether its own node would take it back


@dataclass(frozen=True)
class Forecast:
    """Each mapping is by pod UID."""

    to: Mapping[str, str] = field(default_factory=dict)
    stranded: Mapping[str, Stranded] = field(default_factory=dict)
    unchecked: Mapping[str, str] = field(default_factory=dict)  # why
    # Those that the replicas which have yet to leave would hold to the cordoned node.
    clinging: Set[str] = frozenset()
    # Those that share a volume which one node can mount, and may be placed apart: its claim.
    parted: Mapping[str, str] = field(default_factory=dict)

    def has_place(self, pod: Pod) -> bool:
        return pod.uid not in self.stranded and pod.uid not in self.unchecked

    def has_none(self, pod: Pod) -> bool:
        return pod.uid in self.stranded and self.stranded[pod.uid].reason != TIGHT


class Forecaster:
    """One search of some nodes that have been read. The others count as unread."""

    def __init__(
        self,
        snapshot: Snapshot,
        departures: Sequence[Departure],
        hosts: Sequence[str],
        effort: int,
        is_late: Callable[[], bool],
        seed: int = 0,
    ) -> None:
        self._snapshot, self._simulation = snapshot, Simulation(snapshot, departures, hosts)
        self._read = frozenset(hosts)
        self._search, self._is_late = Search(self._simulation, effort, seed), is_late
        self._ours = [move for move in self._simulation.moves if move.departure.is_ours]
        self._returning: dict[int, set[Trip]] = {}

    @property
    def stranded(self) -> list[Pod]:
        return [move.pod for move in self._stranded_in()]

    def worth_reading(self, nodes: Sequence[Node], each: int) -> list[str]:
        """A few unread nodes for each pod that needs more. With none, it is settled."""
        search = self._search
        # Once a pod is stranded, more nodes tell more than more trials would.
        for is_enough in (lambda: bool(search.stranded_in) or self._is_late(), self._is_late):
            search.go_on(is_enough)
            if wanted := [name for _, names in self._open_questions(nodes, each) for name in names]:
                return list(dict.fromkeys(wanted))
        return self._better_than_avoided(nodes, each)

    def forecast(self, why_unread: str) -> Forecast:
        search, snapshot = self._search, self._snapshot
        search.go_on(self._is_late)
        nodes = snapshot.nodes.values()
        unchecked = {move.pod.uid: why_unread for move, _ in self._open_questions(nodes, 1)}
        if not search.complete:  # a way to strand a pod still stands, but no place is sure
            unsure = (move for move in self._ours if move not in search.stranded_in)
            unchecked |= {move.pod.uid: why_unread for move in unsure}
        unchecked |= {m.pod.uid: why for m in self._ours if (why := _unmodelled(m.pod, snapshot))}
        stranded: dict[str, Stranded] = {}
        for move, trial in self._stranded_in().items():
            if move.pod.uid not in unchecked and move.pod.uid not in stranded:
                stranded = self._explain(move, trial) | stranded
        for move in self._ours:
            fate, devices = stranded.get(move.pod.uid), _devices(move, snapshot)
            if devices and fate and fate.reason in (NO_ROOM, TIGHT):
                unchecked[move.pod.uid] = f"{devices} may come from DRA, which is not modelled"
        return Forecast(
            {move.pod.uid: host.name for move, host in search.best.placed.items()},
            {uid: each for uid, each in stranded.items() if uid not in unchecked},
            unchecked,
            {move.pod.uid for move in self._ours if self._clings(move)},
            {move.pod.uid: claim for move in self._ours if (claim := self._parted_by(move))},
        )

    def _clings(self, move: Trip) -> bool:
        own_kind = any(term.matches(move.pod.labels) for term in move.pod.placement.affinity)
        leaders = self._simulation.leaders_of(move)
        return own_kind or any(each.pod.workload == move.pod.workload for each in leaders)

    def _parted_by(self, move: Trip) -> str:
        pod, snapshot = move.pod, self._snapshot
        claim = next(shared_claims(pod, snapshot), "")
        if not claim or any(term.topology_key == HOSTNAME for term in pod.placement.affinity):
            return ""
        return claim if len(suitable(pod, snapshot) - snapshot.out) > 1 else ""

    def _stranded_in(self) -> dict[Trip, Trial]:
        """Those that even the best trial strands come first."""
        best = self._search.best
        found = {move: best for move in best.pending if move.departure.is_ours}
        for move, trial in self._search.stranded_in.items():
            found.setdefault(move, trial)
        return found

    def _open_questions(
        self, nodes: Collection[Node], most: int
    ) -> Iterator[tuple[Trip, list[str]]]:
        """The pods whose fate an unread node could change, each with some such nodes."""
        if len(self._read) == len(self._snapshot.nodes):
            return
        stranded_in = self._stranded_in()
        by_trial: dict[int, list[Trip]] = {}
        for move, trial in stranded_in.items():
            by_trial.setdefault(id(trial), []).append(move)
        for moves in by_trial.values():
            with self._simulation.as_after(stranded_in[moves[0]]):
                answers = {}
                for kind, move in {move.kind: move for move in moves}.items():
                    allowed = (node for node in nodes if move.is_allowed_on(node.name))
                    answers[kind] = list(islice(self._unread(allowed, move), most))
            yield from ((move, names) for move in moves if (names := answers[move.kind]))
        # A pod that must follow another needs room wherever that one may go.
        for move in self._search.doubtful:
            leaders = self._simulation.leaders_of(move) if move.departure.is_ours else ()
            names = [name for each in leaders for name in islice(self._unread(nodes, each), most)]
            if names:
                yield from ((each, names) for each in self._ours if each.kind == move.kind)

    def _better_than_avoided(self, nodes: Sequence[Node], most: int) -> list[str]:
        """For a pod that went to an avoided node, as no other that has been read has room."""
        best, avoided = self._search.best, self._snapshot.avoided
        unlucky = [move for move, host in best.placed.items() if host.name in avoided]
        if not unlucky:
            return []
        with self._simulation.as_after(best):
            for move in unlucky:
                if not any(h.has_room(move.requests) for h in move.hosts if h.name not in avoided):
                    better = (name for name in self._unread(nodes, move) if name not in avoided)
                    return list(islice(better, most))
        return []

    def _unread(self, nodes: Iterable[Node], move: Trip) -> Iterator[str]:
        """Those that suit the pod, and are large enough."""
        suited = (node.name for node in nodes if node.name not in self._read and move.suits(node))
        return (name for name in suited if self._snapshot.as_if_empty(name).has_room(move.requests))

    def _explain(self, move: Trip, trial: Trial) -> dict[str, Stranded]:
        """Also for the pods like it that the trial leaves unreplaced."""
        pod = move.pod
        alike = [
            other
            for other in (*trial.pending, *trial.held)
            if (other.pod.workload, other.pod.claims) == (pod.workload, pod.claims)
        ]
        with self._simulation.as_after(trial):
            reason, explanation = why_stranded(move, len(alike), self._snapshot)
        if trial is not self._search.best:
            reason = TIGHT
        gates = set(move.gates)

        def holds(trial: Trial) -> bool:
            return move.departure.surges or any(gates.intersection(m.gates) for m in trial.held)

        worst = self._search.stranded_in[move]
        if id(trial) not in self._returning:
            self._returning[id(trial)] = self._simulation.returning(trial)
        can_return = self._returning[id(trial)].issuperset(alike)
        stranded = Stranded(reason, explanation, holds(trial), holds(worst), can_return)
        return {other.pod.uid: stranded for other in alike}


def _devices(move: Trip, snapshot: Snapshot) -> str:
    """An extended resource that a DeviceClass stands for, or that its node never offered."""
    home = snapshot.hosts.get(move.pod.node)
    for name in filter(lambda name: "/" in name, move.requests):
        if name in snapshot.device_resources or (home and name not in home.allocatable):
            return one_line(name, 100)
    return ""


def _unmodelled(pod: Pod, snapshot: Snapshot) -> str:
    if pod.placement.scheduler != DEFAULT_SCHEDULER:
        return f"the scheduler {one_line(pod.placement.scheduler, 63)} is not modelled"
    if pod.placement.claims_devices:
        return "claims of devices are not modelled"
    if any((pod.namespace, claim) not in snapshot.volumes for claim in pod.claims):
        return "a volume is not bound yet, or could not be read"
    return ""
