"""What a user should know before a drain."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from webhook.model.budget import Budget
from webhook.model.explanation import Explanation, Remedy
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Spec, Strategy
from webhook.model.surroundings import Surroundings
from webhook.model.text import count, some
from webhook.policy import budgets, leftovers, placement, strategy
from webhook.policy.rules import Action, Verdict, refusals
from webhook.policy.surge.eligibility import why_no_surge

K = TypeVar("K", bound=Hashable)


class Finding(NamedTuple):
    reason: str
    stuck: bool
    pods: Sequence[Pod]
    explanation: Explanation

    @property
    def message(self) -> str:
        return self.explanation.message


@dataclass(frozen=True)
class _Case:
    spec: Spec
    node: Node
    surroundings: Surroundings
    going: list[Pod]  # those that the drain would have to evict, refusals lifted
    unplaceable: set[str] = field(default_factory=set)  # their UIDs

    def strategy(self, pod: Pod) -> Strategy:
        return strategy.effective(self.spec.strategy, pod, self.node, self.surroundings)


def find(
    spec: Spec, node: Node, verdicts: Sequence[Verdict], surroundings: Surroundings, now: float
) -> list[Finding]:
    """Those that stop the drain come first."""
    present = [verdict.pod for verdict in verdicts if verdict.action is not Action.IGNORE]
    staying = placement.last_drainer(present, node, surroundings, lambda pod: False)
    going = [
        pod
        for pod in present
        if not (pod.finished or pod.terminating or pod.daemon or pod is staying)
    ]
    replaced = [pod for pod in going if pod.owner]
    returning = [pod for pod in replaced if placement.may_return(pod, node, surroundings)]
    case = _Case(spec, node, surroundings, going)
    for needs, pods in _group(replaced, lambda pod: pod.placement).items():
        if not placement.has_other_node(needs, node, surroundings.nodes):
            case.unplaceable.update(pod.uid for pod in pods)
    case.unplaceable.difference_update(pod.uid for pod in returning)

    found = [
        *(Finding(r.reason, True, pods, r.explain(pods)) for r, pods in refusals(verdicts).items()),
        *_budgets(case),
        *_data_loss(verdicts),
        *_downtime(case),
        *_short(case),
        *_no_place(case),
        *_returns(returning),
        *_no_surge(case),
        *_leftovers(node, present, staying, now),
    ]
    return sorted(found, key=lambda finding: not finding.stuck)


def _budgets(case: _Case) -> Iterator[Finding]:
    groups = _group(case.going, lambda pod: tuple(budgets.binding(pod, case.surroundings)))
    for covering, pods in groups.items():
        if len(covering) > 1:
            yield Finding("MultipleBudgets", True, pods, budgets.why_multiple(covering))
        if len(covering) != 1:
            continue
        budget = covering[0]
        held = [pod for pod in pods if not budgets.is_open(budget, pod)]
        lost = [p for p in pods if p.ready and (p.owner is None or p.uid in case.unplaceable)]
        surges = all(case.strategy(pod) is Strategy.SURGE for pod in held)
        why, stuck = Explanation(""), False
        if held:
            why, stuck = budgets.why_closed(budget, held[0], case.surroundings, surges)
        if stuck and not surges and _surge_would_open(case, budget, held):
            why = why._replace(remedies=(Remedy("strategy", Strategy.SURGE),))
        if (
            not stuck
            and lost
            and len(lost) > (spare := budgets.spare(budget, lost[0], case.surroundings))
        ):
            message = (
                f"PodDisruptionBudget {budget.key} can spare {count(spare, 'pod')}, but "
                f"{len(lost)} would not be replaced; make room for them or relax the budget"
            )
            yield Finding("DisruptionBudget", True, lost, Explanation(message))
        elif held and not (surges and budget.healthy >= budget.needed and not stuck):
            yield Finding("DisruptionBudget", stuck, held, why)


def _surge_would_open(case: _Case, budget: Budget, held: list[Pod]) -> bool:
    return (
        not budget.failure
        and budgets.spare(budget, held[0], case.surroundings) == 0
        and not any(why_no_surge(pod, case.surroundings) for pod in held)
    )


def _data_loss(verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    removed = [pod for pod, action, *_ in verdicts if action.evicts and not pod.finished]
    if bare := [pod for pod in removed if pod.owner is None]:
        message = f"no controller will bring back {_keys(bare)}; save what you need first"
        yield Finding("DataLoss", False, bare, Explanation(message))
    if scratch := [pod for pod in removed if pod.empty_dir]:
        message = f"the emptyDir data of {_keys(scratch)} will be lost; save what you need first"
        yield Finding("DataLoss", False, scratch, Explanation(message))


def _downtime(case: _Case) -> Iterator[Finding]:
    serving = [pod for pod in case.going if pod.serving and case.node.ready]
    for name, pods in _group(serving, lambda pod: pod.workload).items():
        workload, used = case.surroundings.workloads.get(name), case.strategy(pods[0])
        if workload is None or workload.ready_replicas > len(pods) or used is Strategy.SURGE:
            continue
        if used is Strategy.ROLLING and len(pods) > 1:
            continue
        if any(budget.needed > 0 for budget in budgets.binding(pods[0], case.surroundings)):
            continue
        better = [Strategy.ROLLING] if len(pods) > 1 else []
        if not why_no_surge(pods[0], case.surroundings):
            better.append(Strategy.SURGE)
        advice = "" if better else "add a replica first"
        # Claims are read only for Surge, so until it is chosen each counts as ReadWriteOnce.
        if not (
            better
            or case.spec.strategy is Strategy.SURGE
            or why_no_surge(replace(pods[0], claims=()), case.surroundings)
        ):
            advice += ", or use strategy Surge if its volumes are ReadWriteMany"
        cause = f"{name} would have no Ready replica during the drain"
        remedies = tuple(Remedy("strategy", each) for each in better)
        yield Finding("Downtime", False, pods, Explanation(cause, advice, remedies))


def _short(case: _Case) -> Iterator[Finding]:
    paced = [pod for pod in case.going if case.strategy(pod) is not Strategy.PARALLEL]
    for name, pods in _group(paced, lambda pod: pod.workload).items():
        workload = case.surroundings.workloads.get(name)
        if workload and workload.ready_replicas < workload.replicas:
            why = Explanation(
                f"{name} has {workload.ready_replicas} of {workload.replicas} replicas Ready, and "
                "its pods stay until all are",
                "see to the others",
                (Remedy("strategy", Strategy.PARALLEL),),
            )
            yield Finding("ReplacementNotReady", False, pods, why)


def _no_place(case: _Case) -> Iterator[Finding]:
    unplaceable = [pod for pod in case.going if pod.uid in case.unplaceable]
    for name, pods in _group(unplaceable, lambda pod: pod.workload).items():
        used = [case.strategy(pod) for pod in pods]
        waits = name in case.surroundings.workloads and (
            Strategy.SURGE in used or (Strategy.ROLLING in used and len(pods) > 1)
        )
        message = (
            f"no other schedulable node suits the node selector, affinity and tolerations of "
            f"{name}; add or uncordon one"
        )
        yield Finding("NoPlaceToGo", waits, pods, Explanation(message))


def _returns(returning: list[Pod]) -> Iterator[Finding]:
    for name, pods in _group(returning, lambda pod: pod.workload).items():
        message = (
            f"{name} may come back to the node and be left behind; take away its nodeName or "
            "its toleration of node.kubernetes.io/unschedulable"
        )
        yield Finding("Returns", False, pods, Explanation(message))


def _no_surge(case: _Case) -> Iterator[Finding]:
    if case.spec.strategy is Strategy.SURGE:
        rolled = [pod for pod in case.going if case.strategy(pod) is Strategy.ROLLING]
        for name, pods in _group(rolled, lambda pod: pod.workload).items():
            why = why_no_surge(pods[0], case.surroundings)
            yield Finding(
                "NoSurge", False, pods, Explanation(f"{name} goes as in Rolling, because it {why}")
            )


def _leftovers(node: Node, pods: list[Pod], staying: Pod | None, now: float) -> Iterator[Finding]:
    if staying:
        yield Finding("LastDrainer", False, [staying], leftovers.last_drainer(staying).explanation)
    if not node.ready and (running := [pod for pod in pods if not pod.finished]):
        message = (
            f"the node is not Ready, so {_keys(running)} will be evicted but left behind as "
            "Unconfirmed; delete the Node once the machine is surely off"
        )
        yield Finding("Unconfirmed", False, running, Explanation(message))
    for pod in pods:
        if node.ready and pod.finalizers and now >= leftovers.overdue_at(pod):
            yield Finding(
                "Finalizer",
                False,
                [pod],
                Explanation(f"{pod.key} is {leftovers.finalizer(pod).message}"),
            )


def _group(pods: Iterable[Pod], key: Callable[[Pod], K]) -> dict[K, list[Pod]]:
    groups: dict[K, list[Pod]] = {}
    for pod in pods:
        groups.setdefault(key(pod), []).append(pod)
    return groups


def _keys(pods: Iterable[Pod]) -> str:
    return some(pod.key for pod in pods)
