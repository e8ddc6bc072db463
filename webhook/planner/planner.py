"""The one planner: admission and the sidecar both ask it, so that they cannot disagree."""

from collections.abc import Sequence

from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.kube.errors import ApiError
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Spec
from webhook.model.text import one_line
from webhook.planner.reader import OutOfTime, Reader
from webhook.planner.rehearsal import Rehearsal
from webhook.planner.survey import Survey
from webhook.policy.plan.plan import Plan, Plans, unchecked_plan
from webhook.policy.plan.waves import waves
from webhook.policy.scheduling.simulation import Departure

# About how many pods a search places over all its trials: some 50 ms for one node. For many
# nodes it is less, so that a hundred fit in the time of an admission.
EFFORT, EFFORT_FOR_MANY = 3000, 30_000
# Nodes whose pods are read together, ahead of their turn.
READ_AHEAD = 16
# A blocker's cause is worth no more than this, since the scheduler's own words are there too.
CAUSE_SECONDS, CAUSE_NODES = 2.0, 50


class Planner:
    """It keeps nothing between calls, so any thread may use it."""

    def __init__(self, client: Client, cluster: Cluster) -> None:
        self._client, self._cluster = client, cluster

    def plan(self, spec: Spec, seconds: float) -> Plan:
        """Raises `ApiError` if the node or its pods cannot be read. The rest is `Unchecked`."""
        reader = Reader(self._client, seconds)
        nodes = self._nodes(reader)
        name = spec.node_name
        if all(node.name != name for node in nodes):
            if (node := self._cluster.nodes.reread(name, reader.left())) is None:
                raise ApiError(404, f"there is no node {name}")
            nodes.append(node)
        rehearsal = Rehearsal(reader, self._cluster, nodes, spec, [name], self._client.clock.now())
        return rehearsal.drain([name], EFFORT)[0]

    def plan_many(
        self,
        spec: Spec,
        order: Sequence[Sequence[str]],
        at_once: int,
        stay_out: bool,
        seconds: float,
    ) -> Plans:
        """Drains the groups of nodes in turn, with `at_once` nodes of one group out at a time.

        Each node then comes back empty, unless `stay_out`. No node may be named twice, and
        `spec.node_name` is not used. A node that is missing, that cannot be read or that the time
        does not reach is `Unchecked`.
        """
        names = [name for group in order for name in group]
        plans: dict[str, Plan] = {}
        why = "there is no such node"
        reader = Reader(self._client, seconds)
        try:
            nodes = self._nodes(reader)
            known = {node.name for node in nodes}
            order = [[name for name in group if name in known] for group in order]
            ahead = [name for group in order for name in group]
            rehearsal = Rehearsal(
                reader, self._cluster, nodes, spec, ahead, self._client.clock.now()
            )
            if stay_out:
                rehearsal.avoid(ahead)
            steps = list(waves(order, at_once))
            effort = min(EFFORT, EFFORT_FOR_MANY // max(1, len(steps)))
            for wave in steps:
                if reader.is_late():
                    raise OutOfTime
                if not rehearsal.has_read(wave.starting):
                    rehearsal.read_ahead(ahead[len(plans) :][:READ_AHEAD])
                rehearsal.finish(wave.ending, come_back=not stay_out)
                plans.update(
                    zip(wave.starting, rehearsal.drain(wave.starting, effort), strict=True)
                )
        except ApiError as error:
            why = f"{one_line(error.message, 120)}, after {len(plans)} of {len(names)} nodes"
        return Plans([plans.get(name) or unchecked_plan(name, why) for name in names], len(plans))

    def why_unschedulable(self, pod: Pod) -> str:
        """For a Pending pod. Empty if the model finds it a place, or cannot tell."""
        if pod.node:
            return ""
        reader = Reader(self._client, CAUSE_SECONDS)
        try:
            survey = Survey(reader, self._nodes(reader), CAUSE_NODES)
        except ApiError:
            return ""
        survey.snapshot.add_pod(pod)
        surroundings = self._cluster.surroundings([pod], with_claims=False)
        stranded = survey.forecast([Departure(pod)], surroundings, effort=0).stranded.get(pod.uid)
        return stranded.explanation.message if stranded else ""

    def _nodes(self, reader: Reader) -> list[Node]:
        for informer in self._cluster.informers:
            if not informer.synced.wait(reader.left()):
                raise OutOfTime
        return self._cluster.nodes.values()
