"""Finds replacements that cannot be scheduled, may not be, or may land on the same node."""

from collections.abc import Iterator

from webhook.model.explanation import Explanation, Remedy
from webhook.model.pod import Pod
from webhook.model.spec import Strategy
from webhook.model.text import count, some
from webhook.policy import members, placement
from webhook.policy.plan.case import UNCHECKED, Case, Finding, by_workload, group, keys
from webhook.policy.plan.displacement import displace
from webhook.policy.plan.finders.availability import downtime, goes_alone
from webhook.policy.scheduling.causes import NO_PLACE, NO_REPLACEMENT
from webhook.policy.scheduling.forecast import TIGHT, Stranded

_AUTOSCALER = "(an autoscaler is not counted on)"


def stranded(case: Case) -> Iterator[Finding]:
    """Finds the pods whose replacements would or may stay Pending."""
    forecast = case.forecast
    pods = [pod for pod in (*case.to_evict, *case.arrived) if pod.uid in forecast.stranded]
    # A pod whose owner accepts downtime may wait for its node, like one whose workload serves on.
    certain_downtime = (each for each in downtime(case) if not (each.risk or each.accepted))
    down = {each.pods[0].workload for each in certain_downtime} if pods else ()
    found = [
        _stranded(alike, outcome, case, serves_on=name not in down)
        for (name, outcome), alike in group(
            pods, lambda pod: (pod.workload, forecast.stranded[pod.uid])
        ).items()
    ]
    # Where some are stranded for certain, which others it may hit adds nothing.
    certain = {each.stuck for each in found if each.harm and each.reason != TIGHT}
    yield from (f for f in found if f.reason != TIGHT or not certain & {True, f.stuck})
    split_claims = (
        pod for pod in case.to_evict if pod.uid in forecast.split_claims and forecast.has_place(pod)
    )
    for claim, alike in group(split_claims, lambda pod: forecast.split_claims[pod.uid]).items():
        why = Explanation(
            f"{keys(alike)} share the ReadWriteOnce volume {claim}, and only those on one node "
            "will start if they are placed apart",
            "give them a pod affinity by hostname",
        )
        yield Finding(TIGHT, False, alike, why, harm=True)


def _stranded(pods: list[Pod], outcome: Stranded, case: Case, serves_on: bool) -> Finding:
    """Returns the finding for such pods. `serves_on` is whether their workload can bear it."""
    subject, why = f"{count(len(pods), 'pod')} of {pods[0].workload}", outcome.explanation
    would, because = "would", why.cause
    if outcome.reason == TIGHT:
        would, because = "may", f"if others are placed badly, {why.cause}"
    waits = case.spec.returns and outcome.can_return
    if waits and serves_on and not (outcome.stuck or outcome.may_stick):
        cause = f"{subject} {would} wait for the node to return, since {because}"
        return Finding("WaitsForNode", False, pods, Explanation(cause))
    remedies = _other_strategy(pods, outcome, case)
    if outcome.reason == NO_REPLACEMENT:
        why = Explanation(f"{subject} would not be replaced, since {because}", why.advice, remedies)
    else:
        cause = f"{subject} {would} stay Pending, since {because}"
        why = Explanation(cause, f"{why.advice} {_AUTOSCALER}", remedies)
    found = Finding(outcome.reason, outcome.stuck, pods, why, harm=True)
    if waits and serves_on and not outcome.stuck:
        return found._replace(stuck=True).tight(
            "if they leave first and so close a budget on the rest"
        )
    return found


def _other_strategy(pods: list[Pod], outcome: Stranded, case: Case) -> tuple[Remedy, ...]:
    """Returns the strategy that would not wait for these pods' replacements, if advisable."""
    used, waits = case.strategy(pods[0]), case.spec.returns and outcome.can_return
    others = (node for node in case.surroundings.nodes if node.name != case.node.name)
    is_only_node = not any(map(pods[0].placement.tolerates_node, others))
    # Parallel affects every workload, so it is advised only where no replica could move anyway.
    if used is not Strategy.PARALLEL and waits and is_only_node and len(pods) > 1:
        return (Remedy("strategy", Strategy.PARALLEL),)
    # Without a second copy, the pod is either replaced or can wait for its node.
    if used is Strategy.SURGE and (waits or outcome.reason == NO_REPLACEMENT):
        return (Remedy("strategy", Strategy.ROLLING),)
    return ()


def shuts_out(case: Case) -> Iterator[Finding]:
    """Reports that other drains' pods need this node. A plan names no pod of another node."""
    if case.shut_out:
        nodes = some(pod.node for pod in case.shut_out)
        cause = f"pods that are being drained from {nodes} would have no place without this node"
        why = Explanation(cause, f"add a node first {_AUTOSCALER}")
        yield Finding(NO_PLACE, False, [], why, harm=True)


def crossed(case: Case) -> Iterator[Finding]:
    """Reports nodes that could wait for each other for ever if they were out together."""
    if case.route.at_once == 1 or not case.spec.returns or not case.forecast.stranded:
        return
    leaving = [
        displace(p, case) for p in (*case.to_evict, *case.arrived) if not goes_alone(p, case)
    ]
    waiting = [each for each in leaving if each.pod.uid in case.forecast.stranded]
    rest = [each for each in leaving if each.pod.uid not in case.forecast.stranded]
    if case.route.crosses(case.node.name, waiting, rest):
        pods = [each.pod for each in waiting if each.throttles]
        why = Explanation(
            f"pods of {some(str(pod.workload) for pod in pods)} wait for their nodes to return, "
            "so two nodes that are out together may wait for each other for ever",
            "take one node at a time",
        )
        yield Finding(TIGHT, True, pods, why, harm=True)


def unchecked(case: Case) -> Iterator[Finding]:
    """Reports the pods that the plan could not judge, and why."""
    unplaced, unread = case.forecast.unchecked, case.details.unread
    pods: list[Pod] = [pod for pod in (*case.to_evict, *case.arrived) if pod.uid in unplaced]
    for why, alike in group(pods, lambda pod: unplaced[pod.uid]).items():
        cause = f"it is not known whether {keys(alike)} can be placed: {why}"
        yield Finding(UNCHECKED, False, alike, Explanation(cause))
    pods = [pod for pod in case.pods if members.set_of(pod) in unread and not pod.finished]
    for why, alike in group(pods, lambda pod: unread[members.set_of(pod)]).items():
        cause = f"it is not known whether the controllers of {keys(alike)} can spare them: {why}"
        yield Finding(UNCHECKED, False, alike, Explanation(cause))


def returns(case: Case) -> Iterator[Finding]:
    """Finds pods that may come back to the node. No work or reboot begins while one is there."""
    needs_empty = case.spec.reboots or case.spec.has_work
    for name, pods in by_workload(case.to_evict):
        is_pinned = case.is_pinned(pods[0])
        if is_pinned or placement.may_return(pods[0], case.node, case.surroundings):
            why = Explanation(
                f"{name} {'would' if is_pinned else 'may'} come back to the node and be left "
                f"behind{', so that no work could begin' * needs_empty}",
                "take away its nodeName or its toleration of node.kubernetes.io/unschedulable",
            )
            found = Finding("Returns", needs_empty, pods, why)
            yield found.tight() if needs_empty and not is_pinned else found
