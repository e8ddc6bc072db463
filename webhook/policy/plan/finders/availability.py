"""Workloads that go down, or that a strategy treats otherwise than was asked."""

from collections import Counter
from collections.abc import Iterator

from webhook.model.explanation import Explanation, Remedy
from webhook.model.pod import Pod
from webhook.model.spec import Strategy
from webhook.model.surroundings import Surroundings
from webhook.model.workload import WorkloadId
from webhook.policy import budgets
from webhook.policy.plan.case import Case, Finding, by_workload
from webhook.policy.surge.eligibility import why_no_surge


def has_unknown_controller(pod: Pod, surroundings: Surroundings) -> bool:
    """Whether it is a replica of something whose replicas only its pods tell of."""
    known = pod.workload.kind in ("Deployment", "StatefulSet", "Job", "Pod")
    return not known and pod.workload not in surroundings.workloads


def downtime(case: Case) -> Iterator[Finding]:
    serving = [pod for pod in case.going if pod.serving and case.node.ready]
    alongside = Counter(pod.workload for pod in case.alongside if pod.serving)
    for name, pods in by_workload(serving):
        leaving = len(pods) + alongside[name]
        first, used = pods[0], case.strategy(pods[0])
        # Rolling waits for a replacement only where it can count the replicas.
        rolls = leaving > 1 and name in case.surroundings.workloads
        if _keeps_a_replica(case, name, first, leaving) or used is Strategy.SURGE:
            continue
        if used is Strategy.ROLLING and rolls:
            continue
        if any(budget.needed > 0 for budget in budgets.binding(first, case.surroundings)):
            continue
        better = [Strategy.ROLLING] if rolls and all(map(case.can_roll, pods)) else []
        if all(map(case.can_surge, pods)):
            better.append(Strategy.SURGE)
        cause = f"{name} would have no Ready replica during the drain"
        remedies = tuple(Remedy("strategy", each) for each in better)
        why = Explanation(cause, "" if better else _advice(case, pods), remedies)
        yield Finding("Downtime", False, pods, why, harm=True)


def _keeps_a_replica(case: Case, name: WorkloadId, pod: Pod, leaving: int) -> bool:
    if workload := case.surroundings.workloads.get(name):
        return workload.ready_replicas > leaving
    if not has_unknown_controller(pod, case.surroundings):
        return True  # a Job, a pod with no controller, or a workload that is deleted
    return name in case.details.served_elsewhere or name in case.details.unread


def _advice(case: Case, pods: list[Pod]) -> str:
    if any(map(case.forecast.has_none, pods)):
        return "give it somewhere to go first"
    if not case.details.surge_installed and not why_no_surge(pods[0], case.surroundings):
        return "add a replica first, or have the Surge overlay installed"
    return "add a replica first"


def already_short(case: Case) -> Iterator[Finding]:
    paced = [pod for pod in case.going if case.strategy(pod) is not Strategy.PARALLEL]
    for name, pods in by_workload(paced):
        workload = case.surroundings.workloads.get(name)
        if workload and workload.ready_replicas < workload.replicas:
            why = Explanation(
                f"{name} has {workload.ready_replicas} of {workload.replicas} replicas Ready, and "
                "its pods stay until all are",
                "see to the others",
                (Remedy("strategy", Strategy.PARALLEL),),
            )
            yield Finding("ReplacementNotReady", False, pods, why)


def no_surge(case: Case) -> Iterator[Finding]:
    if case.spec.strategy is Strategy.SURGE:
        rolled = [pod for pod in case.going if case.strategy(pod) is Strategy.ROLLING]
        for name, pods in by_workload(rolled):
            because = why_no_surge(pods[0], case.surroundings)
            why = Explanation(f"{name} goes as in Rolling, because it {because}")
            yield Finding("NoSurge", False, pods, why)
