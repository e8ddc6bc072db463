"""Drains nodes on a snapshot, one lot after another, and gives each its plan."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from webhook.kube.cluster import Cluster
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.explanation import Remedy
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Spec, Strategy
from webhook.planner.details import is_surge_installed, read_details
from webhook.planner.reader import Reader
from webhook.planner.survey import Survey
from webhook.policy.plan import departures
from webhook.policy.plan.case import Case
from webhook.policy.plan.plan import Plan, make_plan
from webhook.policy.scheduling.simulation import Departure

_SURGE = Remedy("strategy", Strategy.SURGE)


class Rehearsal:
    def __init__(
        self,
        reader: Reader,
        cluster: Cluster,
        nodes: Sequence[Node],
        spec: Spec,
        to_drain: Iterable[str],
        now: float,
    ) -> None:
        self._reader, self._cluster, self._spec, self._now = reader, cluster, spec, now
        self._survey = Survey(reader, nodes)
        self._snapshot = self._survey.snapshot
        # Nodes that other drains are emptying now. Their pods want the same room.
        self._rivals = sorted({node.name for node in nodes if _is_draining(node)} - set(to_drain))
        self._arrived: dict[str, list[Pod]] = {}  # by the node that they have moved to
        self._leaving: dict[str, list[Pod]] = {}  # by each node whose turn has not ended
        self._surge_installed: bool | None = None

    def avoid(self, nodes: Iterable[str]) -> None:
        self._snapshot.avoided.update(nodes)

    def has_read(self, nodes: Iterable[str]) -> bool:
        return all(name in self._snapshot.hosts for name in nodes)

    def read_ahead(self, nodes: Sequence[str]) -> None:
        """Many nodes at once take fewer requests, and less waiting, than each in its turn."""
        with contextlib.suppress(ApiError):  # a node's turn asks again for what it lacks
            self._survey.read_nodes(nodes)
            pods = [
                pod for name in nodes for pod in self._snapshot.hosts[name].pods if not pod.daemon
            ]
            self._survey.prepare(pods, self._cluster.surroundings(pods, with_claims=False))

    def finish(self, nodes: Iterable[str], come_back: bool) -> None:
        for name in nodes:
            del self._leaving[name]
            if come_back:
                self._snapshot.out.discard(name)

    def drain(self, nodes: Sequence[str], effort: int) -> list[Plan]:
        """Cordons the nodes together, and leaves their pods where they would go."""
        self._survey.read_nodes(nodes)
        cases = [self._case(name, self._spec) for name in nodes]
        self._leaving |= {case.node.name: case.going for case in cases}
        leaving = {pod.uid for pods in self._leaving.values() for pod in pods}
        known = self._snapshot.occupants.values()
        details = [read_details(self._reader, case, leaving, known) for case in cases]
        moving = [each for case in cases for each in departures.begin(case, self._snapshot)]
        if moving:
            moving += self._of_rivals()
        surroundings = self._cluster.surroundings([each.pod for each in moving], with_claims=False)
        forecast = self._survey.forecast(moving, surroundings, effort)
        for pod in (each.pod for each in moving if each.pod.uid in forecast.to):
            self._snapshot.relocate(pod, forecast.to[pod.uid])
            self._arrived.setdefault(forecast.to[pod.uid], []).append(pod)
        return [
            self._plan(replace(case, forecast=forecast, details=its, alongside=self._beside(case)))
            for case, its in zip(cases, details, strict=True)
        ]

    def _case(self, name: str, spec: Spec) -> Case:
        pods, arrived = self._snapshot.hosts[name].pods, self._arrived.pop(name, [])
        surroundings = self._cluster.surroundings([*pods, *arrived], with_claims=True)
        node = self._snapshot.nodes[name]
        return Case(
            replace(spec, node_name=name), node, pods, surroundings, self._now, arrived=arrived
        )

    def _of_rivals(self) -> list[Departure]:
        """Only once, and as if they took every pod, since their Drainages are not at hand."""
        self._survey.read_nodes(self._rivals)
        cases = [self._case(name, Spec(force=True)) for name in self._rivals]
        self._rivals = []
        return [
            Departure(each.pod, is_ours=False)
            for case in cases
            for each in departures.begin(case, self._snapshot)
        ]

    def _beside(self, case: Case) -> list[Pod]:
        workloads = {pod.workload for pod in case.going}
        others = (pods for name, pods in self._leaving.items() if name != case.node.name)
        return [pod for pods in others for pod in pods if pod.workload in workloads]

    def _plan(self, case: Case) -> Plan:
        plan = make_plan(case)
        advises_surge = any(_SURGE in each.explanation.remedies for each in plan.findings)
        if advises_surge and not self._has_surge():
            return make_plan(replace(case, details=replace(case.details, surge_installed=False)))
        return plan

    def _has_surge(self) -> bool:
        if self._surge_installed is None:
            try:
                self._surge_installed = is_surge_installed(self._reader.find)
            except ApiError:
                return True  # admission tells whoever takes the advice
        return self._surge_installed


def _is_draining(node: Node) -> bool:
    mark = node.condition(names.DRAIN_IN_PROGRESS)
    return node.unschedulable and mark is not None and mark.true
