"""Replacements that have no place, may have none, or may land where they came from."""

from collections.abc import Iterator

from webhook.model.explanation import Explanation
from webhook.model.pod import Pod
from webhook.model.text import count
from webhook.policy import placement
from webhook.policy.plan.case import Case, Finding, by_workload, group, keys
from webhook.policy.scheduling.forecast import TIGHT

UNCHECKED = "Unchecked"
_AUTOSCALER = "(an autoscaler is not counted on)"


def stranded(case: Case) -> Iterator[Finding]:
    forecast = case.forecast
    pods = [pod for pod in (*case.going, *case.arrived) if pod.uid in forecast.stranded]
    # Where some are stranded for certain, which ones it hits adds nothing.
    pods = list(filter(forecast.has_none, pods)) or pods
    for (name, fate), alike in group(
        pods, lambda p: (p.workload, forecast.stranded[p.uid])
    ).items():
        subject, why = f"{count(len(alike), 'pod')} of {name}", fate.explanation
        if fate.reason == TIGHT:
            cause = f"{subject} may stay Pending, since if others are placed badly, {why.cause}"
        else:
            cause = f"{subject} would stay Pending, since {why.cause}"
        explanation = Explanation(cause, f"{why.advice} {_AUTOSCALER}")
        yield Finding(fate.reason, fate.stuck, alike, explanation, harm=True)


def unchecked(case: Case) -> Iterator[Finding]:
    unplaced, unread = case.forecast.unchecked, case.details.unread
    pods: list[Pod] = [pod for pod in (*case.going, *case.arrived) if pod.uid in unplaced]
    for why, alike in group(pods, lambda pod: unplaced[pod.uid]).items():
        cause = f"it is not known whether {keys(alike)} can be placed: {why}"
        yield Finding(UNCHECKED, False, alike, Explanation(cause))
    pods = [pod for pod in case.going if pod.workload in unread]
    for why, alike in group(pods, lambda pod: unread[pod.workload]).items():
        cause = f"it is not known whether the controllers of {keys(alike)} can spare them: {why}"
        yield Finding(UNCHECKED, False, alike, Explanation(cause))


def returns(case: Case) -> Iterator[Finding]:
    returning = (p for p in case.going if placement.may_return(p, case.node, case.surroundings))
    for name, pods in by_workload(returning):
        why = Explanation(
            f"{name} may come back to the node and be left behind",
            "take away its nodeName or its toleration of node.kubernetes.io/unschedulable",
        )
        yield Finding("Returns", False, pods, why)
