"""What a PodDisruptionBudget means for one pod. The API server still has the last word."""

from collections.abc import Sequence

from webhook.model.budget import Budget
from webhook.model.explanation import Explanation
from webhook.model.pod import Pod
from webhook.model.surroundings import Surroundings
from webhook.model.text import count, one_line, some


def binding(pod: Pod, surroundings: Surroundings) -> Sequence[Budget]:
    """The budgets that an eviction of this pod is held against."""
    if pod.finished or pod.terminating or pod.phase == "Pending":
        return ()
    return surroundings.budgets.get(pod.uid, ())


def is_free(budget: Budget, pod: Pod) -> bool:
    """A pod that is not Ready may go without spending the budget, if the budget can bear it."""
    return not pod.ready and (budget.always_allows_unready or budget.healthy >= budget.needed > 0)


def is_open(budget: Budget, pod: Pod) -> bool:
    return is_free(budget, pod) or (budget.current and budget.allowed > 0)


def spare(budget: Budget, pod: Pod, surroundings: Surroundings) -> int:
    """How many pods could go at once if every pod under the budget were healthy."""
    workload = surroundings.workloads.get(pod.workload)
    # `expected` dips while a StatefulSet has deleted a pod and not yet made it again.
    return max(budget.expected, workload.replicas if workload else 0) - budget.needed


def why_closed(
    budget: Budget, pod: Pod, surroundings: Surroundings, surges: bool
) -> tuple[Explanation, bool]:
    """Also whether waiting can never open the budget."""
    name = f"PodDisruptionBudget {budget.key}"
    if budget.failure:
        cause = f"{name} cannot be worked out ({one_line(budget.failure)})"
        return Explanation(cause, "correct it"), True
    if not budget.current:
        return Explanation(f"{name} has changed and its controller has yet to catch up"), False
    if budget.expected == 0 and pod.owner is None:
        cause = f"{name} cannot count pods with no controller"
        return Explanation(cause, "give it a whole minAvailable"), True
    needs = f"needs {count(budget.needed, 'healthy pod')}"
    workload = surroundings.workloads.get(pod.workload)
    counted = (
        pod.release and budget.counts_pods and workload and budget.expected > workload.replicas
    )
    if spare(budget, pod, surroundings) + (surges and not counted) < 1:  # with Surge's extra copy
        cause = f"{name} {needs} of {budget.expected}, so it can never allow an eviction"
        return Explanation(cause, "add replicas or relax the budget"), True
    cause = f"{name} {needs} and has {budget.healthy}; it opens when more are Ready"
    return Explanation(cause), False


def why_multiple(budgets: Sequence[Budget]) -> Explanation:
    return Explanation(
        f"PodDisruptionBudgets {some(each.key for each in budgets)} cover the same pod, and "
        "Kubernetes evicts no pod under more than one",
        "narrow their selectors or delete one",
    )
