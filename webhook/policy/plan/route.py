"""What the nodes of one plan do to each other: a pod that one evicts may land on the next."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from webhook.model.pod import Pod
from webhook.model.topology import HOSTNAME
from webhook.model.workload import WorkloadId
from webhook.policy.scheduling.forecast import Forecast
from webhook.policy.scheduling.simulation import Departure, Throttle, suitable
from webhook.policy.scheduling.snapshot import Snapshot


class Span(NamedTuple):
    """The scheduler's choices decide where in it a number falls."""

    least: int
    most: int


class Route:
    def __init__(
        self, snapshot: Snapshot, zones: Mapping[str, str], at_once: int, returns: bool
    ) -> None:
        """`zones` has the nodes to drain. Any `at_once` of one zone may be out together."""
        self._snapshot, self._zones, self._returns = snapshot, zones, returns
        self.at_once = at_once
        self._ahead = set(zones)
        self._evicted: dict[WorkloadId, list[Pod]] = {}  # as they were read, on their first nodes
        self._down: dict[str, set[str]] = {}  # the UIDs of those not replaced yet, by node
        self._again: dict[str, Span] = {}  # how often later nodes evict a Job's pod, by UID
        self._waits: dict[tuple[str, Throttle], set[tuple[Throttle, str]]] = {}

    def begin(self, going: Mapping[str, Sequence[Pod]], forecast: Forecast) -> None:
        """These nodes start together, and the pods of earlier ones have found their places."""
        occupants = self._snapshot.occupants
        for node, uids in self._down.items():
            self._down[node] = {uid for uid in uids if occupants[uid].node == node}
        self._ahead -= going.keys()
        for node, pods in going.items():
            self._down[node] = {pod.uid for pod in pods}
            for pod in pods:
                self._evicted.setdefault(pod.workload, []).append(pod)
                if pod.workload.kind == "Job":
                    self._again[pod.uid] = self._later_evictions(pod, forecast)

    def end(self, node: str) -> None:
        del self._down[node]

    def evictions(self, name: WorkloadId) -> dict[str, Span]:
        """How often each pod of a Job that has been reached so far is evicted in all, by UID."""
        again = ((pod.uid, self._again[pod.uid]) for pod in self._evicted.get(name, ()))
        return {uid: Span(each.least + 1, each.most + 1) for uid, each in again}

    def unready(self, here: Sequence[Pod], enough: int, alone: bool) -> Span:
        """How many Ready replicas go at once with these, which are all that their node has now.

        It is not worked out below `enough`. With `alone`, no other node that has one is out.
        """
        node, occupants = here[0].node, self._snapshot.occupants
        earlier = [p for p in self._evicted[here[0].workload] if p.serving and p.node != node]
        if len(here) + len(earlier) < enough:
            return Span(len(here), len(here))
        others = 0 if alone else self.at_once - 1
        least = free = len(here)
        tied: Counter[str] = Counter()  # those that cannot come here, by their node
        for pod in earlier:
            places = suitable(pod, self._snapshot) - {pod.node}
            lands_here = occupants[pod.uid].node == node
            is_down = not alone and pod.uid in self._down.get(pod.node, ())
            least += is_down or (lands_here and len(places) == 1)
            if lands_here or (self._returns and (node in places or (others and places))):
                free += 1
            elif self._zones.get(pod.node) == self._zones[node]:
                tied[pod.node] += 1
        most = min([free, *self._most_together(here[0], others + 1)])
        return Span(least, max(least, most + sum(n for _, n in tied.most_common(others))))

    def crosses(self, node: str, waiting: Sequence[Departure], rest: Sequence[Departure]) -> bool:
        """Whether this node and earlier ones can each hold a gate that another must pass.

        A pod in `waiting` holds its gates until its node is back, which takes all the `rest` too.
        """
        zone, holders = self._zones[node], Counter(g for each in waiting for g in each.gates)
        waits = {
            (held, needed)
            for first in waiting
            for held in first.gates
            for second in (*waiting, *rest)
            for needed in second.gates
            if second is not first
            and held.width <= holders[held] * (self.at_once - (held != needed))
        }
        for held, needed in waits:
            self._waits.setdefault((zone, held), set()).add((needed, node))
        return any(self._leads(needed, held, node) for held, needed in waits)

    def _leads(self, start: Throttle, goal: Throttle, node: str) -> bool:
        """By what as many other nodes wait for as can be out with this one."""
        zone, gates = self._zones[node], {start}
        for _ in range(min(self.at_once - 1, len(self._waits))):
            waits = (each for gate in gates for each in self._waits.get((zone, gate), ()))
            if goal in (gates := {needed for needed, other in waits if other != node}):
                return True
        return False

    def _later_evictions(self, pod: Pod, forecast: Forecast) -> Span:
        if not self._ahead:
            return Span(0, 0)
        places = suitable(pod, self._snapshot) - self._snapshot.out
        lands_ahead = forecast.to.get(pod.uid) in self._ahead
        # Pods keep off nodes that are to stay out, where they can.
        most = len(places & self._ahead) if self._returns else int(lands_ahead)
        return Span(int(lands_ahead and places <= self._ahead), most)

    def _most_together(self, pod: Pod, nodes: int) -> Iterator[int]:
        """Each limit that the pod's own rules set on its replicas on so many nodes of its zone."""
        snapshot, placement = self._snapshot, pod.placement
        if placement.host_ports:
            yield nodes
        for term in placement.anti_affinity:
            if snapshot.selects(term, pod) and pod.node in snapshot.domains(term.topology_key):
                yield self._domains(term.topology_key, pod.node, nodes)
        for spread in placement.spread:
            key = spread.term.topology_key
            together = self._domains(key, pod.node, nodes)
            in_all = _distinct(snapshot.domains(key), suitable(pod, snapshot))
            # It holds only while a domain that counts is left with none.
            if spread.term.matches(pod.labels) and in_all > together * (1 + spread.honors_taints):
                yield together * spread.max_skew
        if nodes == 1:
            size, needs = snapshot.hosts[pod.node].allocatable, snapshot.occupants[pod.uid].requests
            yield from (size[name] // amount for name, amount in needs.items() if name in size)

    def _domains(self, key: str, node: str, nodes: int) -> int:
        """How many domains so many nodes of this one's zone can be in."""
        if nodes == 1 or key == HOSTNAME:
            return nodes
        zone = [name for name, each in self._zones.items() if each == self._zones[node]]
        return min(nodes, _distinct(self._snapshot.domains(key), zone))


def _distinct(domains: Mapping[str, str], nodes: Iterable[str]) -> int:
    return len({domains[name] for name in nodes if name in domains})
