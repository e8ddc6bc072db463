"""What becomes of the replacements, as far as the nodes that have been read tell."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from webhook.model.explanation import Explanation
from webhook.model.node import Node
from webhook.model.placement import DEFAULT_SCHEDULER
from webhook.model.pod import Pod
from webhook.model.text import one_line
from webhook.policy.scheduling.causes import why_stranded
from webhook.policy.scheduling.search import search
from webhook.policy.scheduling.simulation import Departure, Move, Simulation, Trial
from webhook.policy.scheduling.snapshot import Snapshot

TIGHT = "Tight"


class Stranded(NamedTuple):
    """A pod whose replacement has no place, or with the reason `Tight`, may have none."""

    reason: str
    explanation: Explanation
    stuck: bool  # whether the drain would wait for that replacement


@dataclass(frozen=True)
class Forecast:
    """Each mapping is by pod UID."""

    to: Mapping[str, str] = field(default_factory=dict)
    stranded: Mapping[str, Stranded] = field(default_factory=dict)
    unchecked: Mapping[str, str] = field(default_factory=dict)  # why

    def has_place(self, pod: Pod) -> bool:
        return pod.uid not in self.stranded and pod.uid not in self.unchecked

    def has_none(self, pod: Pod) -> bool:
        return pod.uid in self.stranded and self.stranded[pod.uid].reason != TIGHT


class Forecaster:
    """One search. Reading more nodes calls for a new one."""

    def __init__(
        self,
        snapshot: Snapshot,
        departures: Sequence[Departure],
        effort: int,
        is_late: Callable[[], bool],
    ) -> None:
        self._snapshot, self._simulation = snapshot, Simulation(snapshot, departures)
        self._read = frozenset(snapshot.hosts)
        self._result = search(self._simulation, effort, is_late)
        self._ours = [move for move in self._simulation.moves if move.departure.is_ours]
        best = self._result.best
        # The best trial's come first, since they are stranded for certain.
        stranded_in = dict.fromkeys(best.pending, best)
        for move, trial in self._result.stranded_in.items():
            stranded_in.setdefault(move, trial)
        self._stranded_in = {m: trial for m, trial in stranded_in.items() if m.departure.is_ours}

    def worth_reading(self, nodes: Sequence[Node], each: int) -> list[str]:
        """A few unread nodes for each pod that needs more. With none, it is settled."""
        best, avoided = self._result.best, self._snapshot.avoided
        unread = [node for node in nodes if node.name not in self._read]
        wanted = [name for _, names in self._open_questions(unread, each) for name in names]
        better = [node for node in unread if node.name not in avoided]
        for move in self._ours:
            if move in best.placed and best.placed[move].name in avoided:
                wanted += [node.name for node in islice(filter(move.suits, better), each)]
        return list(dict.fromkeys(wanted))

    def forecast(self, why_unread: str) -> Forecast:
        best, snapshot = self._result.best, self._snapshot
        unread = [node for node in snapshot.nodes.values() if node.name not in self._read]
        unchecked = {move.pod.uid: why_unread for move, _ in self._open_questions(unread, 1)}
        if not self._result.complete:
            unchecked |= {move.pod.uid: why_unread for move in self._ours if move.hosts}
        unchecked |= {m.pod.uid: why for m in self._ours if (why := _unmodelled(m.pod, snapshot))}
        stranded: dict[str, Stranded] = {}
        for move, trial in self._stranded_in.items():
            if move.pod.uid not in unchecked and move.pod.uid not in stranded:
                stranded = self._explain(move, trial) | stranded
        return Forecast(
            {move.pod.uid: host.name for move, host in best.placed.items()},
            {uid: each for uid, each in stranded.items() if uid not in unchecked},
            unchecked,
        )

    def _open_questions(self, unread: list[Node], most: int) -> Iterator[tuple[Move, list[str]]]:
        """The pods whose fate an unread node could change, each with some such nodes."""
        if not unread:
            return
        answers: dict[object, list[str]] = {}
        for move in self._ours:
            if trial := self._stranded_in.get(move):
                kind = move.pod.workload, move.pod.placement, move.pod.claims, id(trial)
                if kind not in answers:
                    with self._simulation.as_after(trial):
                        names = (node.name for node in unread if self._could_take(move, node))
                        answers[kind] = list(islice(filter(move.is_allowed_on, names), most))
                found = answers[kind]
            else:  # it must follow another pod, which may go to any node that suits that one
                leaders = self._simulation.leaders_of(move)
                suited = (n.name for n in unread if any(self._could_take(m, n) for m in leaders))
                found = list(islice(suited, most)) if leaders else []
            if found:
                yield move, found

    def _could_take(self, move: Move, node: Node) -> bool:
        return move.suits(node) and self._snapshot.as_if_empty(node.name).has_room(move.requests)

    def _explain(self, move: Move, trial: Trial) -> dict[str, Stranded]:
        """Also for the pods like it that the trial leaves unreplaced."""
        pod = move.pod
        alike = [
            other
            for other in (*trial.pending, *trial.held)
            if (other.pod.workload, other.pod.claims) == (pod.workload, pod.claims)
        ]
        with self._simulation.as_after(trial):
            reason, explanation = why_stranded(move, len(alike), self._snapshot)
        gates = {gate.key for gate in move.departure.gates}
        holds = any(gate.key in gates for other in trial.held for gate in other.departure.gates)
        if trial is not self._result.best:
            reason = TIGHT
        stranded = Stranded(reason, explanation, holds or move.departure.surges)
        return {other.pod.uid: stranded for other in alike}


def _unmodelled(pod: Pod, snapshot: Snapshot) -> str:
    if pod.placement.scheduler != DEFAULT_SCHEDULER:
        return f"the scheduler {one_line(pod.placement.scheduler, 63)} is not modelled"
    if pod.placement.claims_devices:
        return "claims of devices are not modelled"
    if any((pod.namespace, claim) not in snapshot.volumes for claim in pod.claims):
        return "a volume is not bound yet, or could not be read"
    return ""
