"""Finds what concerns the node itself, whatever its pods."""

from collections.abc import Iterator

from webhook.model import names
from webhook.model.explanation import Explanation
from webhook.model.text import one_line, some
from webhook.policy import cordons
from webhook.policy.plan.case import Case, Finding

NO_AGENT = "NoAgent"


def no_agent(case: Case) -> Iterator[Finding]:
    """Reports a node that is to be rebooted and has no agent."""
    if case.spec.needs_agent and not case.node.has_agent:
        why = Explanation(
            f"node {case.node.name} has no agent to reboot it, as it has no condition "
            f"{names.REBOOT_REQUIRED}",
            "have drainage-agent installed on it, or reboot it yourself under AwaitReboot",
        )
        yield Finding(NO_AGENT, True, [], why)


def already_out(case: Case) -> Iterator[Finding]:
    """Notes that the node is cordoned or being drained already, and by whom."""
    node = case.node
    if not node.unschedulable:
        return
    mark = node.condition(names.DRAIN_IN_PROGRESS)
    if mark and mark.true:
        cause = f"node {node.name} is being drained by {one_line(mark.message, 200)}"
        yield Finding(
            "AlreadyDraining", False, [], Explanation(cause, "this one would wait its turn")
        )
        return
    if cordons.is_ours(node):
        who, advice = one_line(mark.message, 200) if mark else "an earlier Drainage", ""
    else:
        clients = some(one_line(each, 63) for each in node.cordoned_by if each)
        who = f"someone using {clients}" if clients else "someone else"
        advice = "ask them why, since no Drainage will lift their cordon"
    cause = f"node {node.name} was already cordoned by {who}"
    yield Finding("AlreadyCordoned", False, [], Explanation(cause, advice))


def outlasts_timeout(case: Case) -> Iterator[Finding]:
    """Reports a wait for load balancers that is longer than the drain's timeout."""
    timeout, wait = case.spec.timeout, case.spec.load_balancer_seconds or 0
    if 0 < timeout <= wait and case.to_evict:
        cause = f"the wait of {wait} s for load balancers would outlast the timeout of {timeout} s"
        yield Finding("Timeout", True, [], Explanation(cause, "give it a longer timeout"))
