"""Finds workloads that would go down, or that a strategy would treat otherwise than asked."""

from collections.abc import Iterator, Sequence

from webhook.model.budget import Budget
from webhook.model.explanation import Explanation, Remedy
from webhook.model.pod import Pod
from webhook.model.spec import Harm, Strategy
from webhook.model.surroundings import Surroundings
from webhook.model.text import count
from webhook.model.workload import WorkloadId
from webhook.policy import budgets, members
from webhook.policy.plan.case import Case, Finding, by_budgets, by_workload, group, keys
from webhook.policy.plan.route import Bounds
from webhook.policy.strategy import why_rolling
from webhook.policy.surge.eligibility import why_no_surge

_GATHERED = "if its replicas gather on nodes that are out together"


def has_unknown_controller(pod: Pod, surroundings: Surroundings) -> bool:
    """Whether the pod's controller cannot be read, so that only its pods show its size."""
    known = pod.workload.kind in ("Deployment", "StatefulSet", "Job", "Pod")
    return not known and pod.workload not in surroundings.workloads


def downtime(case: Case) -> Iterator[Finding]:
    """Finds the workloads that would have no Ready replica during the drain."""
    serving = [pod for pod in case.to_evict if pod.serving and case.node.ready]
    for name, pods in by_workload(serving):
        size, ready = _replicas(name, pods[0], case)
        # Rolling waits for a replacement only where it can count the replicas.
        rolls, used = size > 1 and name in case.surroundings.workloads, case.strategy(pods[0])
        if not size or name.kind == "Job" or used is Strategy.SURGE:
            continue
        if (used is Strategy.ROLLING and rolls) or is_kept_up(pods, size, case):
            continue
        lost = case.route.unready(pods, ready, alone=goes_alone(pods[0], case))
        if lost.most < ready:
            continue
        better = [Strategy.ROLLING] if rolls and all(map(case.can_roll, pods)) else []
        if all(map(case.can_surge, pods)):
            better.append(Strategy.SURGE)
        cause = f"{name} would have no Ready replica during the drain"
        remedies = tuple(Remedy("strategy", each) for each in better)
        why = Explanation(cause, "" if better else _advice(case, pods), remedies)
        accepted = case.owner_accepts(Harm.DOWNTIME, pods)
        found = Finding("Downtime", False, pods, why, harm=True, accepted=accepted)
        yield found if lost.least >= ready else found.tight(_GATHERED)


def quorum(case: Case) -> Iterator[Finding]:
    """Finds the stateful sets of pods that would lose their majority."""
    for name, pods in group(filter(case.is_member, _taken_down(case)), members.set_of).items():
        size, ready = _replicas(name, pods[0], case)
        leaving, needed = members.out_at_once(name, pods, case.spec), members.majority(size)
        lost = Bounds(leaving, leaving)
        is_parallel = name.kind != "StatefulSet" or case.spec.strategy is Strategy.PARALLEL
        if is_parallel and not pods[0].mirror:
            lost = case.route.unready(pods, ready - needed + 1, alone=case.is_in_roll)
        if not needed or not members.loses_majority(size, ready, lost.most):
            continue
        certain = members.loses_majority(size, ready, lost.least)
        left = max(0, ready - (lost.least if certain else lost.most))
        rolls = is_parallel and name.kind == "StatefulSet" and ready > needed
        why = Explanation(
            f"{name} would have {left} of {count(size, 'member')} Ready, where a quorum takes "
            f"{needed}",
            "see to the others first" if ready < size else "spread them, or give them a budget",
            (Remedy("strategy", Strategy.ROLLING),) * (rolls and all(map(case.can_roll, pods))),
        )
        found = Finding("Quorum", False, pods, why, harm=True)
        yield found if certain else found.tight(_GATHERED)


def _taken_down(case: Case) -> list[Pod]:
    """Returns the Ready pods that the outage stops. Static pods stop only if there is a `then`."""
    static = [pod for pod in case.pods if pod.mirror and case.spec.then]
    return [pod for pod in (*case.to_evict, *static) if pod.serving and case.node.ready]


def goes_alone(pod: Pod, case: Case) -> bool:
    """Whether the gate keeps the nodes of the pod's fellow members in service meanwhile."""
    return case.is_in_roll and case.is_member(pod) and Harm.QUORUM not in case.spec.accept


def is_kept_up(pods: Sequence[Pod], size: int, case: Case) -> bool:
    """Whether a budget keeps the service of these pods available. `size` is their workload's."""

    def keeps_up(budget: Budget, pod: Pod) -> bool:
        needs_this_workload = budget.needed > max(0, budget.expected - size)
        # Rook gives each disk a Deployment of its own, and one budget to them all.
        has_peers = bool(budget.owner) and budget.needed > 0 and budget.expected > size
        operator_decides = budgets.operator_of(budget, pod) and not budgets.is_open(budget, pod)
        return needs_this_workload or has_peers or bool(operator_decides)

    return any(keeps_up(b, pod) for pod in pods for b in budgets.binding(pod, case.surroundings))


def _replicas(name: WorkloadId, like: Pod, case: Case) -> tuple[int, int]:
    """Returns a workload's wanted and Ready replicas. Both are 0 if it is deleted or unread."""
    if workload := case.surroundings.workloads.get(name):
        return workload.replicas, workload.ready_replicas
    owned = case.details.replicas.get(name, ())
    pods = [pod for pod in owned if pod.runs_to_completion == like.runs_to_completion]
    return members.size_of(pods), sum(pod.serving for pod in pods)


def _advice(case: Case, pods: list[Pod]) -> str:
    if any(map(case.forecast.has_none, pods)):
        return "give it somewhere to go first"
    if not case.details.surge_installed and not why_no_surge(pods[0], case.surroundings):
        return "add a replica first, or have the Surge overlay installed"
    return "add a replica first"


def already_short(case: Case) -> Iterator[Finding]:
    """Finds workloads and budgets that lack Ready pods already, so that the drain would wait.

    That is harm if the missing pods show no sign of getting Ready.
    """
    paced = [pod for pod in case.to_evict if case.strategy(pod) is not Strategy.PARALLEL]
    for name, pods in by_workload(paced):
        workload = case.surroundings.workloads.get(name)
        if workload and workload.ready_replicas < workload.replicas:
            failing = _failing(case.details.replicas.get(name, ()), case)
            why = Explanation(
                f"{name} has {workload.ready_replicas} of {workload.replicas} replicas Ready, and "
                "its pods stay until all are",
                f"see to {keys(failing) if failing else 'the others'}",
                (Remedy("strategy", Strategy.PARALLEL),),
            )
            yield Finding(
                "ReplacementNotReady", False, pods, why, bool(failing or workload.failure)
            )
    ready = (pod for pod in case.to_evict if pod.ready and case.strategy(pod) is not Strategy.SURGE)
    for covering, pods in by_budgets(ready, case).items():
        for budget in covering:
            if failing := _holding(budget, pods[0], case):
                cause = (
                    f"PodDisruptionBudget {budget.key} stays closed until {keys(failing)} is Ready"
                )
                why = Explanation(cause, "see to that first")
                yield Finding("ReplacementNotReady", False, pods, why, harm=True)


def _holding(budget: Budget, pod: Pod, case: Case) -> list[Pod]:
    """Returns the failing pods, if they have taken all that the budget can spare."""
    failing = _failing(case.details.covered.get(budget.uid, ()), case)
    return failing if 0 < budgets.spare(budget, pod, case.surroundings) <= len(failing) else []


def _failing(pods: Sequence[Pod], case: Case) -> list[Pod]:
    def has_nowhere(pod: Pod) -> bool:
        """Whether the pod is unschedulable, and not just waiting for a node that is out."""
        out = (n for n in case.surroundings.nodes if n.unschedulable or not n.ready)
        return pod.unschedulable and not any(map(pod.placement.fits, out))

    return [pod for pod in pods if not pod.ready and (pod.failing or has_nowhere(pod))]


def no_surge(case: Case) -> Iterator[Finding]:
    """Notes the workloads that fall back from Surge to Rolling."""
    if case.spec.strategy is Strategy.SURGE:
        rolled = [pod for pod in case.to_evict if case.strategy(pod) is Strategy.ROLLING]
        for name, pods in by_workload(rolled):
            because = why_rolling(case.spec, pods[0], case.surroundings)
            why = Explanation(f"{name} {because}, so its pods leave one at a time, as in Rolling")
            yield Finding("NoSurge", False, pods, why)
