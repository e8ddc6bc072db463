"""Plans of clusters that are given whole, for the tests of pure rules."""

from dataclasses import replace

from tests.support import values
from webhook.model.spec import Spec
from webhook.model.surroundings import Surroundings
from webhook.planner.planner import EFFORT
from webhook.planner.survey import thousandths
from webhook.policy.plan import departures
from webhook.policy.plan.case import Case, Details
from webhook.policy.plan.plan import make_plan
from webhook.policy.scheduling.forecast import Forecaster
from webhook.policy.scheduling.snapshot import Snapshot

NODE, SPARE = values.node("a"), values.node("b")


def plan(pods, spec=None, nodes=(NODE, SPARE), details=None, known=None, **surroundings):
    """Of the first node. `pods` are those of all nodes, and `known` fills the snapshot's maps."""
    snapshot = Snapshot(nodes, thousandths)
    for node in nodes:
        snapshot.add_host(node.name, [pod for pod in pods if pod.node == node.name])
    for name, entries in (known or {}).items():
        getattr(snapshot, name).update(entries)
    drained = nodes[0]
    case = Case(
        Spec.parse({"nodeName": drained.name, **(spec or {})}),
        drained,
        snapshot.hosts[drained.name].pods,
        Surroundings(nodes, **surroundings),
        values.T0,
        details=details or Details(),
    )
    forecaster = Forecaster(snapshot, departures.begin(case, snapshot), EFFORT, lambda: False)
    return make_plan(replace(case, forecast=forecaster.forecast("unread")))
