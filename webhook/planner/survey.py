"""Fills a snapshot with as much of the cluster as it takes to place some pods, and no more."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

from kubernetes.utils.quantity import parse_quantity

from webhook.kube.errors import ApiError
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.surroundings import Surroundings
from webhook.model.text import count, one_line
from webhook.planner.neighbours import Neighbours
from webhook.planner.reader import Reader
from webhook.planner.volumes import Volumes
from webhook.policy.scheduling.amounts import UNIT
from webhook.policy.scheduling.forecast import Forecast, Forecaster
from webhook.policy.scheduling.simulation import Departure
from webhook.policy.scheduling.snapshot import Snapshot

# Nodes read for a pod in the first round. Each round reads half as many again.
FIRST_ROUND, GROWTH = 2, 1.5
# The ends of the labels that name a failure domain, as in topology.kubernetes.io/zone.
_WIDE_LABELS = ("zone", "region", "rack")
# With no more unread nodes than this, reading them is the cheapest way to learn of their pods.
FEW_NODES = 30


@lru_cache(maxsize=1024)
def thousandths(quantity: str) -> int:
    return math.ceil(parse_quantity(quantity) * UNIT)  # type: ignore[no-any-return,no-untyped-call]


class Survey:
    def __init__(self, reader: Reader, nodes: Iterable[Node], most_nodes: float = math.inf) -> None:
        self.snapshot = Snapshot(nodes, thousandths)
        self._reader, self._most_nodes = reader, most_nodes
        self._neighbours = Neighbours(reader, self.snapshot)
        self._volumes = Volumes(reader, self.snapshot)
        self._zones: dict[str, frozenset[tuple[str, str]]] = {}

    def read_nodes(self, names: Iterable[str]) -> None:
        unread = [name for name in names if name not in self.snapshot.hosts]
        for name, pods in self._reader.each(self._reader.pods_on, unread):
            self.snapshot.add_host(name, pods)

    def prepare(self, pods: Sequence[Pod], surroundings: Surroundings) -> None:
        """Reads what the pods' rules refer to, wherever they may go."""
        self._volumes.read_claims(pods)
        queries = self._neighbours.queries(pods, surroundings)
        if len(queries) >= self._unread():
            self.read_nodes(self.snapshot.nodes)
        else:
            self._neighbours.read(queries)

    def forecast(
        self, departures: Sequence[Departure], surroundings: Surroundings, effort: int
    ) -> Forecast:
        """Reads more nodes until the pods fit with room to spare, or no other node can help."""
        pods = [each.pod for each in departures]
        if not departures:
            return Forecast()
        forecaster, each, nodes = None, float(FIRST_ROUND), self._nearest_first(pods[0])
        try:
            self.prepare(pods, surroundings)
            while True:
                self._read_rules_of_hosts(pods)
                forecaster = Forecaster(self.snapshot, departures, effort, self._reader.is_late)
                wanted = forecaster.worth_reading(nodes, round(each))
                if not wanted or len(self.snapshot.hosts) >= self._most_nodes:
                    return forecaster.forecast(self._how_far("the time for a plan ran out"))
                self.read_nodes(wanted)
                each *= GROWTH
        except ApiError as error:
            why = self._how_far(one_line(error.message, 120))
            if forecaster is None:
                return Forecast(unchecked={pod.uid: why for pod in pods})
            return forecaster.forecast(why)

    def _read_rules_of_hosts(self, pods: Sequence[Pod]) -> None:
        """What the nodes read so far, and the pods around them, hold against these pods."""
        snapshot = self.snapshot
        # No pod in a pod's own zone has a rule against it, or one of the two would not be there.
        zones = {self._zone(name) for name in snapshot.hosts}
        if len(zones) > 1 or not pods[0].node:
            if self._unread() <= FEW_NODES:
                self.read_nodes(snapshot.nodes)
            else:
                self._neighbours.read_opponents(pods)
        self._neighbours.read_namespaces(pods)
        self._volumes.read_limits(pods)

    def _nearest_first(self, pod: Pod) -> list[Node]:
        snapshot = self.snapshot
        origin = snapshot.occupants[pod.uid].node
        home = self._zone(origin) if origin else frozenset()

        def distance(node: Node) -> tuple[bool, bool]:
            return node.name in snapshot.avoided, not home <= node.labels.items()

        return snapshot.remember(
            ("near", home), lambda: sorted(snapshot.nodes.values(), key=distance)
        )

    def _zone(self, name: str) -> frozenset[tuple[str, str]]:
        if name not in self._zones:
            labels = self.snapshot.nodes[name].labels.items()
            self._zones[name] = frozenset(each for each in labels if each[0].endswith(_WIDE_LABELS))
        return self._zones[name]

    def _unread(self) -> int:
        return len(self.snapshot.nodes) - len(self.snapshot.hosts)

    def _how_far(self, why: str) -> str:
        read, nodes = len(self.snapshot.hosts), len(self.snapshot.nodes)
        return f"{why}, with {read} of {count(nodes, 'node')} read"
