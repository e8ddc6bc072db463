"""Budgets that are closed, or that will close on pods that are not replaced."""

from collections.abc import Iterator

from webhook.model.budget import Budget
from webhook.model.explanation import Explanation, Remedy
from webhook.model.pod import Pod
from webhook.model.spec import Strategy
from webhook.model.text import count
from webhook.policy import budgets
from webhook.policy.plan.case import Case, Finding, by_budgets


def budgets_in_the_way(case: Case) -> Iterator[Finding]:
    for covering, pods in by_budgets(case.going, case).items():
        if len(covering) > 1:
            yield Finding("MultipleBudgets", True, pods, budgets.why_multiple(covering))
        if len(covering) != 1:
            continue
        budget = covering[0]
        held = [pod for pod in pods if not budgets.is_open(budget, pod)]
        lost = [p for p in pods if p.ready and (p.owner is None or case.forecast.has_none(p))]
        surges = all(case.strategy(pod) is Strategy.SURGE for pod in held)
        why, stuck = Explanation(""), False
        if held:
            why, stuck = budgets.why_closed(budget, held[0], case.surroundings, surges)
        if stuck and not surges and _surge_would_open(case, budget, held):
            why = why._replace(remedies=(Remedy("strategy", Strategy.SURGE),))
        # Where a Job's end or an operator opens it, it does not wait for replacements.
        if held and (budget.owner or held[0].workload.kind == "Job"):
            lost = []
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


def _surge_would_open(case: Case, budget: Budget, held: list[Pod]) -> bool:
    return (
        not budget.failure
        and all(pod.ready for pod in held)
        and budgets.spare(budget, held[0], case.surroundings) == 0
        and all(map(case.can_surge, held))
    )
