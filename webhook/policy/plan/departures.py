"""How a drain's pods leave, in the terms of the scheduler's model."""

from webhook.model.pod import Pod
from webhook.model.spec import Strategy
from webhook.policy import budgets
from webhook.policy.plan.case import Case
from webhook.policy.scheduling.simulation import Departure, Gate
from webhook.policy.scheduling.snapshot import Snapshot


def begin(case: Case, snapshot: Snapshot) -> list[Departure]:
    """Cordons the node and takes away the pods that are not replaced. Returns those that are."""
    snapshot.out.add(case.node.name)
    going = {pod.uid for pod in case.going}
    replaced = list(case.arrived)
    for pod in case.present:
        workload = case.surroundings.workloads.get(pod.workload)
        is_pinned = workload is not None and workload.pinned_to == case.node.name
        if pod.finished or pod.daemon or pod is case.last_drainer or is_pinned:
            continue
        if pod.uid in going and pod.owner:
            replaced.append(pod)
        else:
            snapshot.relocate(pod, "")
    return [_departure(pod, case) for pod in replaced]


def _departure(pod: Pod, case: Case) -> Departure:
    surroundings, used = case.surroundings, case.strategy(pod)
    gates = [
        # One that can spare none is a finding by itself.
        Gate(budget.uid, max(1, budgets.spare(budget, pod, surroundings)))
        for budget in budgets.binding(pod, surroundings)
        if pod.ready
    ]
    if used is not Strategy.PARALLEL and pod.workload in surroundings.workloads:
        gates.append(Gate(pod.workload, 1))
    return Departure(pod, tuple(gates), used is Strategy.SURGE)
