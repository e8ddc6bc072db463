"""Runs every finder, and applies the spec's `accept` to what they find."""

from collections.abc import Callable, Iterable

from webhook.model.explanation import Explanation, Remedy
from webhook.model.spec import Spec
from webhook.policy.plan.case import Case, Finding
from webhook.policy.plan.finders import (
    availability,
    budgets,
    control_plane,
    jobs,
    node,
    pod_marks,
    pods,
    scheduling,
)
from webhook.policy.scheduling.forecast import TIGHT

# In the order in which their findings are shown. docs/reference/plan.md has a row for each.
FINDERS: tuple[Callable[[Case], Iterable[Finding]], ...] = (
    pods.refused,
    node.no_agent,
    node.outlasts_timeout,
    budgets.budgets_in_the_way,
    scheduling.stranded,
    scheduling.shuts_out,
    scheduling.crossed,
    pods.data_loss,
    pod_marks.evicted_though_marked,
    jobs.job_fails,
    availability.downtime,
    availability.quorum,
    control_plane.etcd_has_no_spare,
    availability.already_short,
    scheduling.unchecked,
    pod_marks.mistyped,
    pod_marks.waited_for,
    scheduling.returns,
    availability.no_surge,
    pods.left_behind,
    pods.nothing_selected,
    control_plane.api_away,
    node.already_out,
)


def find(case: Case) -> list[Finding]:
    return [finding for finder in FINDERS for finding in finder(case)]


def apply_accept(findings: Iterable[Finding], spec: Spec) -> list[Finding]:
    """Marks the findings that `accept` lifts, and sorts stuck ones first, then harmful ones."""
    found = (_apply_accept(each, spec) for each in findings)
    return sorted(
        found, key=lambda each: (not each.stuck, not (each.stuck or (each.is_danger and each.harm)))
    )


def _apply_accept(finding: Finding, spec: Spec) -> Finding:
    if finding.accepted:  # by the pods' owner
        return _accepted(finding)
    # Accepting cannot make a drain end that is sure to wait for ever.
    if not finding.is_danger or (finding.stuck and finding.reason != TIGHT):
        return finding
    # At its node's turn a risk is a fact or none, so it is that which has to be accepted.
    reason = finding.risk if finding.risk and not finding.stuck else finding.reason
    if reason in spec.accept or finding.reason in spec.accept:
        return _accepted(finding._replace(stuck=False))
    why = finding.explanation
    remedies = (*why.remedies, Remedy("accept", (*spec.accept, reason)))
    return finding._replace(explanation=why._replace(remedies=remedies))


def _accepted(finding: Finding) -> Finding:
    """Marks a finding as accepted, and drops its advice, since nobody needs to act on it."""
    return finding._replace(accepted=True, explanation=Explanation(finding.explanation.cause))
