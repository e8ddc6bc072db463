"""What a user should know before a drain."""

from collections.abc import Callable, Iterable

from webhook.policy.plan.case import Case, Finding
from webhook.policy.plan.finders import availability, budgets, jobs, node, places, pod_marks, pods

# In the order in which their findings are shown. docs/plan.md has a row for each finding.
FINDERS: tuple[Callable[[Case], Iterable[Finding]], ...] = (
    pods.refused,
    node.outlasts_timeout,
    budgets.budgets_in_the_way,
    places.stranded,
    pods.data_loss,
    pod_marks.evicted_though_marked,
    jobs.job_fails,
    availability.downtime,
    availability.already_short,
    places.unchecked,
    pod_marks.mistyped,
    pod_marks.waited_for,
    places.returns,
    availability.no_surge,
    pods.left_behind,
    pods.nothing_selected,
    node.already_out,
)


def find(case: Case) -> list[Finding]:
    """Those that stop the drain come first, then those that do harm."""
    found = (finding for finder in FINDERS for finding in finder(case))
    return sorted(found, key=lambda each: (not each.stuck, not (each.stuck or each.harm)))
