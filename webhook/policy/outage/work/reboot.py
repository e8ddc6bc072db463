"""`then: Reboot` and `then: AwaitReboot`. Both have succeeded when the node has a new boot ID."""

from webhook.model import names
from webhook.model.node import Node
from webhook.model.outage import Outage, OutageState, Reboot
from webhook.model.spec import Spec, Then
from webhook.model.stored import Time, replace
from webhook.model.text import one_line
from webhook.model.wait import Wait, WaitReason
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.work.interface import SUCCEEDED, Work, WorkPhase, WorkStatus, failed

# A request lapses after this long, so that an agent which was away never acts on old checks.
REQUEST_SECONDS = 300
# An agent may have begun the shutdown just before its request lapsed. Kubernetes takes up to 50 s
# to notice a silent node, so the node keeps its slot this much longer.
SHUTDOWN_SECONDS = 60
# The agent's idea of the time and the sidecar's may differ by this much.
CLOCK_SKEW_SECONDS = 2

_UNCORDONED = failed("someone uncordoned it before it had rebooted")


class AwaitedReboot(Work):
    """Someone else reboots the node."""

    def applies_to(self, spec: Spec) -> bool:
        return spec.then is Then.AWAIT_REBOOT

    def status(self, context: OutageContext) -> WorkStatus:
        node = context.node
        if node is None or context.has_rebooted:
            return SUCCEEDED
        wait = _waiting_for_reboot(context)
        if context.timers.work:  # earlier work, such as a command, has set the reboot going
            return WorkStatus(WorkPhase.RUNNING, wait)
        if context.is_uncordoned and node.ready:
            return _UNCORDONED
        return WorkStatus(WorkPhase.HANDED_OVER, wait)


class AgentReboot(Work):
    """The sidecar asks the node's agent for the reboot."""

    def applies_to(self, spec: Spec) -> bool:
        return spec.needs_agent

    def status(self, context: OutageContext) -> WorkStatus:
        node, request = context.node, context.outage.reboot
        if node is None or context.has_rebooted:
            return SUCCEEDED
        is_asked = calls_agent(context.outage)
        if request and is_asked and (context.now < _over_at(request, node) or not node.ready):
            return WorkStatus(
                WorkPhase.RUNNING,
                _waiting_for_agent(context, node),
                wake_at=_over_at(request, node),
            )
        if context.is_uncordoned:
            return _UNCORDONED
        if names.DRAINED in node.foreign_conditions:
            return failed(
                f"the agent needs the condition {names.DRAINED} as proof that the node is empty, "
                "and another tool keeps that condition; remove it from the Node"
            )
        return WorkStatus(WorkPhase.NOT_STARTED, _waiting_for_reboot(context))

    def can_start(self, context: OutageContext) -> bool:
        return True

    def start(self, context: OutageContext) -> Outage:
        not_after = min(context.now + REQUEST_SECONDS, context.window_closes)
        request = Reboot(context.before.boot_id, Time(context.now), Time(not_after))
        return replace(context.outage, reboot=request)

    def can_withdraw(self, context: OutageContext) -> bool:
        request = context.outage.reboot
        return request is not None and context.now < request.not_after

    def withdraw(self, context: OutageContext) -> Outage:
        request = context.outage.reboot
        return replace(
            context.outage, reboot=request and replace(request, not_after=Time(context.now))
        )


def calls_agent(outage: Outage) -> bool:
    """Whether the outage has a request for the agent. In other states, one is only a record."""
    is_working = outage.machine_state in (OutageState.WORKING, OutageState.RESTARTING)
    return is_working and outage.reboot is not None


def _over_at(request: Reboot, node: Node) -> float:
    """Returns when it is certain that the agent has not acted on a request, and never will.

    The agent removes the condition RebootInhibited before it reads the request for the last time.
    So a node that still has the condition has not begun to shut down.
    """
    return request.not_after + (CLOCK_SKEW_SECONDS if node.reboot_inhibitor else SHUTDOWN_SECONDS)


def _waiting_for_reboot(context: OutageContext) -> Wait:
    return Wait(WaitReason.REBOOT, context.node_ref, f"waiting for {context.node_name} to reboot")


def _waiting_for_agent(context: OutageContext, node: Node) -> Wait:
    request = context.outage.reboot
    if node.reboot_inhibitor:
        message = f"{node.name} waits to reboot: {one_line(node.reboot_inhibitor, 300)}"
        return Wait(WaitReason.INHIBITED, context.node_ref, message)
    if request and context.now >= request.not_after:
        message = (
            f"the request to reboot {node.name} has lapsed; waiting in case its agent had "
            "already begun"
        )
        return Wait(WaitReason.REBOOT, context.node_ref, message)
    return _waiting_for_reboot(context)
