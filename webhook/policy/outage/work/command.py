"""`--exec`. The plugin claims the node, runs a command on a person's machine, and reports back."""

from webhook.model.outage import COMMAND_CLAIM_SECONDS, SSH_CUT_OFF, Command, Outage, OutageState
from webhook.model.spec import Spec, Then
from webhook.model.stored import Time, replace
from webhook.model.text import one_line
from webhook.model.wait import Wait, WaitReason
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.work.interface import (
    SUCCEEDED,
    Rerun,
    Work,
    WorkPhase,
    WorkStatus,
    failed,
)

_PAST_RERUN = (OutageState.SKIPPED, OutageState.GIVEN_UP, OutageState.DONE)


class CommandWork(Work):
    """Any outage with a `then` takes one command. With `awaitCommand`, it waits for one."""

    def applies_to(self, spec: Spec) -> bool:
        return spec.then is not None

    def has_deadline(self, context: OutageContext) -> bool:
        return context.spec.await_command or context.outage.command is not None

    def observe(self, context: OutageContext) -> OutageContext:
        drainage, command = context.drainage, context.outage.command
        if command is None or command.rerun:
            return context
        result = drainage.result
        if command.exit_code is None and result and result.claim == command.id:
            code = result.exit_code
            is_good = code == 0 or (context.spec.reboots and code == SSH_CUT_OFF)
            command = replace(
                command, exit_code=code, ended_at=Time(context.now), failed=not is_good
            )
            # However long the command took, the node gets its whole time to return.
            context = context.with_timers(replace(context.timers, returning=0))
        if drainage.rerun == command.id and context.state not in _PAST_RERUN:
            command = replace(command, rerun=True)
        return context.with_outage(replace(context.outage, command=command))

    def status(self, context: OutageContext) -> WorkStatus:
        command = context.outage.command
        if command is None:
            return _before_claim(context)
        if command.failed:
            return failed(f"the command of {command.whose} exited with {command.exit_code}")
        if command.rerun:
            return failed(f"the command of {command.whose} was given up")
        if command.exit_code is None:
            message = (
                f"the command of {command.whose} began on {context.node_name} at "
                f"{command.started_at}, and no result has come yet"
            )
            wait = Wait(WaitReason.COMMAND_RUNNING, context.node_ref, message)
            return WorkStatus(WorkPhase.RUNNING, wait, goes_on_while_down=True)
        return _while_settling(context, command)

    def can_start(self, context: OutageContext) -> bool:
        claim = context.drainage.claim
        return claim is not None and context.now < claim.time + COMMAND_CLAIM_SECONDS

    def start(self, context: OutageContext) -> Outage:
        claim = context.drainage.claim
        assert claim is not None
        user, host = one_line(claim.user, 253), one_line(claim.host, 253)
        return replace(context.outage, command=Command(claim.id, user, host, Time(context.now)))

    def offer(self, context: OutageContext) -> Outage:
        return replace(context.outage, claimable=True)

    def rerun(self, outage: Outage) -> Rerun | None:
        command = outage.command
        if command is None or (command.ended_well and not command.rerun):
            return None
        is_open = command.exit_code is None
        reason = WaitReason.COMMAND_OPEN if is_open else WaitReason.COMMAND_FAILED
        return Rerun(reason, "attach with --rerun {node} to run it again", command.rerun)


def _before_claim(context: OutageContext) -> WorkStatus:
    if not context.spec.await_command:
        return WorkStatus(WorkPhase.OPTIONAL)
    if context.node is None:
        return failed("it was deleted before its command ran")
    if context.is_uncordoned:
        return failed("someone uncordoned it before its command ran")
    message = f"waiting for a command to be run on {context.node_name}; attach with --exec"
    return WorkStatus(WorkPhase.NOT_STARTED, Wait(WaitReason.COMMAND, context.node_ref, message))


def _while_settling(context: OutageContext, command: Command) -> WorkStatus:
    """Waits in case the command has sent the node down, as such a node looks Ready for a while."""
    result = context.drainage.result
    until = (command.ended_at or 0) + (result.settle_seconds if result else 0)
    has_shown_it = context.state is not OutageState.WORKING or context.has_rebooted
    if context.spec.then is not Then.AWAIT_RELEASE or has_shown_it or context.now >= until:
        return SUCCEEDED
    message = f"waiting in case {context.node_name} goes down"
    wait = Wait(WaitReason.SETTLE, context.node_ref, message, Time(until))
    return WorkStatus(WorkPhase.RUNNING, wait, wake_at=until)
