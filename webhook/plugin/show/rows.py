"""Builds the row that shows one node: its state, the work that is ahead, and its notes."""

from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.outage import Outage, State
from webhook.model.roll import Roll
from webhook.model.roll_status import NodeStatus
from webhook.model.spec import Spec, Then
from webhook.model.status import Phase, Status
from webhook.model.task import Step
from webhook.model.wait import WaitReason
from webhook.plugin.show.notes import AWAITS_WORK, Note, notes

ENDED_STATES = (State.DONE, State.FAILED, State.SKIPPED)


class Row(NamedTuple):
    """One node, as it is shown."""

    node: str
    state: str
    message: str
    status: Status  # of its drain
    notes: list[Note]
    work: str = ""  # the task or the reboot that Drainage itself does in this state
    task_messages: tuple[str, ...] = ()  # what the tasks said, once the node has ended


def drainage_row(drainage: Drainage, runs_commands: bool = False) -> Row:
    """Returns a Drainage's row. With `runs_commands`, it does not say that a command is awaited."""
    status, outage, node = drainage.status, drainage.outage, drainage.spec.node_name
    unattended = set(AWAITS_WORK) if runs_commands else set()
    if drainage.spec.then is Then.REBOOT:
        unattended.add(WaitReason.REBOOT)
    lines = notes(status, runs_commands, unattended)
    if not (outage and drainage.spec.then and status.phase.ended):
        message = status.message
        if status.phase is Phase.SUCCEEDED and (selector := drainage.spec.pod_selector):
            message += f"; pods that do not match {selector} were left in place"
        return _with_work(Row(node, status.phase or "New", message, status, lines), drainage)
    row = Row(node, outage.state, "" if outage.waiting_for else outage.message, status, lines)
    return _with_work(row, drainage)


def node_row(
    roll: Roll, entry: NodeStatus, drainage: Drainage | None, runs_commands: bool = False
) -> Row:
    """Returns the row of a roll's node, from its Drainage while that has more to say."""
    if drainage and drainage.outage and (entry.state.active or drainage.outage.waiting_for):
        row = drainage_row(drainage, runs_commands)
        if drainage.status.phase.ended:
            return row
        row = row._replace(state=State.DRAINING)
    else:
        status = drainage.status if drainage else Status()
        row = Row(entry.name, entry.state, entry.message, status, notes(status))
    if drainage:
        return _with_work(row, drainage)
    return row._replace(work=_work(row.state, roll.spec.for_node(entry.name), None))


def _with_work(row: Row, drainage: Drainage) -> Row:
    """Adds the work that is ahead, or else the tasks' messages that the row does not quote yet."""
    if row.state not in ENDED_STATES:
        return row._replace(work=_work(row.state, drainage.spec, drainage.outage))
    shown = " ".join([row.message, *(each.message for each in row.notes)])
    tasks = drainage.outage.tasks if drainage.outage else ()
    runs = (each for each in tasks if each.exit_code is not None)
    said = []
    for run in (each for each in runs if each.message not in shown):
        is_misleading = run.ended_well and row.state != State.DONE  # as in "Failed; all is well"
        subject = (
            f"earlier, the task {run.name} passed" if is_misleading else f"the task {run.name} says"
        )
        said.append(f"{subject}: {run.message}")
    return row._replace(task_messages=tuple(said))


def _work(state: str, spec: Spec, outage: Outage | None) -> str:
    """Names the task or the reboot that Drainage has yet to do while the node is in this state."""
    ended = {each.step for each in outage.tasks if each.ended_well} if outage else set()
    ahead = {step: name for step, name in spec.tasks.by_step.items() if step not in ended}
    if state == State.DRAINING and Step.BEFORE in ahead:
        return f"once the task {ahead[Step.BEFORE]} has passed"
    if state == Phase.PENDING and Step.BEFORE in ahead:
        return f"until the task {ahead[Step.BEFORE]} has passed"
    if state == State.RECOVERING and Step.AFTER in ahead:
        return f"and the task {ahead[Step.AFTER]} must pass"
    steps = [f"runs the task {ahead[Step.RUN]}"] if Step.RUN in ahead else []
    steps += ["is rebooted by the agent"] if spec.then is Then.REBOOT else []
    return f"and next it {' and '.join(steps)}" if steps and state == State.DRAINED else ""
