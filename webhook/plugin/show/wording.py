"""Turns other parts of a status into single sentences, such as a roll's headline."""

from webhook.model.drainage import Drainage
from webhook.model.outage import Command, Outage, State
from webhook.model.roll import Action, Roll, Steering
from webhook.model.roll_status import LastWindow, NodeStatus, RollPhase, WhyLeft
from webhook.model.status import Status
from webhook.model.task import Step, TaskPhase
from webhook.model.text import count, listed, one_line, some
from webhook.policy.outcome import Shortfall

_WHY_LEFT = {
    WhyLeft.PAUSED: "the roll was paused",
    WhyLeft.BLOCKED: "some nodes could not be drained",
    WhyLeft.OUT_OF_TIME: "the window was too short",
    WhyLeft.NOT_RUNNING: "no sidecar was running",
    WhyLeft.HELD: "the roll had to wait",
}


def headline(roll: Roll, with_message: bool = True) -> str:
    """Sums a roll up in one line."""
    status = roll.status
    if not status.phase:
        return f"{roll.ref}: no sidecar has answered yet"
    if status.phase is RollPhase.CANCELLED and with_message:
        return f"{roll.ref}: {status.message}"  # which has the phase and the counts
    is_stuck = status.phase is RollPhase.RUNNING and status.holds("Stalled")
    done = f", {status.progress} done" if status.progress else ""
    total = len(status.nodes)
    with_message &= status.message != f"{total} of {count(total, 'node')} done"  # said already
    line = f"{roll.ref}: {status.phase}{' but stuck' * is_stuck}{done}"
    return f"{line}; {status.message}" if with_message else line


def last_window_line(last: LastWindow) -> str:
    """Says which nodes the last window left undone, and why."""
    left = f"{count(last.node_count, 'node')} left ({listed(last.nodes, last.node_count)})"
    line = f"The last window closed at {last.closed_at} with {left}, as {_WHY_LEFT[last.reason]}"
    if last.reason is WhyLeft.BLOCKED and last.workloads:
        return f"{line}: see {some(map(str, last.workloads))}"
    if last.reason is WhyLeft.HELD and last.waiting_for:
        return f"{line}: {last.waiting_for[0].message}"
    return line


def skipped_but_signalling(roll: Roll) -> list[NodeStatus]:
    """Returns the nodes that a policy would work on if they were not in its `skip`."""
    skipped = roll.status.in_state(State.SKIPPED)
    return [each for each in skipped if each.signal and each.name in roll.spec.skip]


def roll_prospect(roll: Roll) -> str:
    """Says whether the roll goes on by itself."""
    if roll.status.phase.ended:
        return f"{roll.ref} has ended."
    if roll.paused:
        return f"{roll.ref} stays paused until you resume it."
    if roll.status.holds("Stalled"):
        return f"{roll.ref} is still stuck, and needs a person."
    return f"{roll.ref} goes on."


def steering_line(change: Steering) -> str:
    """Says who paused, resumed, changed or cancelled a roll, and when."""
    details = f": {', '.join(change.details)}" if change.details else ""
    # The record has the request. A roll whose failed work needs `--rerun` stays paused after it.
    action = "Resume requested" if change.action == Action.RESUMED else change.action
    line = f"{action} by {change.user}, {change.time}{details}"
    if change.previous_requester:
        line += f"; the policy acted for {change.previous_requester} until then"
    return line


def progress(status: Status) -> str:
    """Returns the pods removed and the pods to remove, such as 3/5."""
    return status.pods.progress if status.pods else "-"


def command_result(command: Command | None) -> str:
    """Says how the command of `--exec` ended, and who ran it."""
    if command is None:
        return "-"
    end = "no result" if command.exit_code is None else f"exit {command.exit_code}"
    return f"{end} ({command.whose})"


def task_lines(outage: Outage | None) -> list[str]:
    """Says how each of an outage's tasks stands."""
    return [
        f"Task {each.step}: {each.name}, {each.result} (attempt {each.attempt}, {each.pod_ref})"
        + (f": {one_line(each.message, 1000)}" if each.message else "")
        for each in (outage.tasks if outage else ())
    ]


def unstopped_task(drainage: Drainage) -> str:
    """Warns that a cancel or an uncordon has not stopped the task on the node, if one had begun."""
    run = drainage.outage.task(Step.RUN) if drainage.outage else None
    if run is None or run.phase is not TaskPhase.RUNNING:
        return ""
    return (
        f"the task {run.name} was not stopped, and may still run on {drainage.spec.node_name}; "
        f"wait for it, or delete {run.pod_ref}"
    )


def node_message(entry: NodeStatus) -> str:
    """Returns a node's signal and message. The signal of a node that is done is in the past."""
    is_past = entry.signal and entry.state is State.DONE
    signal = f"its signal was: {entry.signal}" if is_past else entry.signal
    return "; ".join(filter(None, (signal, entry.message)))


def why_not_drained(missing: Shortfall, status: Status) -> str:
    """Says why a drain that succeeded did not fully drain its node."""
    match missing:
        case Shortfall.PODS_LEFT_BEHIND:
            return f"it left {count(len(status.left_behind), 'pod')} behind"
        case Shortfall.POD_SELECTOR:
            return "it took only the pods that its selector matches"
        case Shortfall.VOLUMES_ATTACHED:
            return f"it left {count(len(status.attached_volumes), 'volume')} attached"
