"""Turns a status into sentences, with the plugin's flags as the remedies. It does no I/O."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.outage import Command, Outage, State
from webhook.model.roll import Action, Roll, Steering
from webhook.model.roll_status import LastWindow, NodeStatus, RollPhase, WhyLeft
from webhook.model.spec import Spec, Then
from webhook.model.status import Hold, Phase, PodNote, Status
from webhook.model.task import Step, TaskPhase
from webhook.model.text import count, listed, one_line, some
from webhook.model.wait import MAX_WAITS, Wait, WaitReason
from webhook.policy.outcome import Shortfall

ENDED_STATES = (State.DONE, State.FAILED, State.SKIPPED)
# The state's line already says what is going on, and a healthy node spends minutes on these.
_ROUTINE = {WaitReason.SETTLE, WaitReason.SOAK, WaitReason.NODE_NOT_READY, WaitReason.TASK_RUNNING}
# A drained node waits for someone to act on it.
_AWAITS_WORK = {WaitReason.COMMAND, WaitReason.REBOOT, WaitReason.RELEASE}
# The message of such a wait has the time of its `until`.
_NAME_THEIR_END = {WaitReason.WINDOW, WaitReason.COOLDOWN, WaitReason.BACKOFF}
# What `until` means, where it is not the latest time at which the cause goes away.
_ENDS = {WaitReason.SIGNAL: "until {}"} | dict.fromkeys(
    (WaitReason.INHIBITED, WaitReason.TASK_RUNNING, WaitReason.COMMAND_RUNNING),
    "this counts as a failure if it lasts past {}",
)
_WHY_LEFT = {
    WhyLeft.PAUSED: "the roll was paused",
    WhyLeft.BLOCKED: "some nodes could not be drained",
    WhyLeft.OUT_OF_TIME: "the window was too short",
    WhyLeft.NOT_RUNNING: "no sidecar was running",
    WhyLeft.HELD: "the roll had to wait",
}


class Urgency(Enum):
    """When a note is worth a line in a log that is not verbose."""

    NOW = auto()
    WITH_STATE = auto()  # on the line of the state that it explains, or else as IF_IT_LASTS
    IF_IT_LASTS = auto()
    ROUTINE = auto()  # never


class Note(NamedTuple):
    """A sentence about something that holds a node up, or is left on it."""

    message: str
    keys: frozenset[Hashable]  # what it is about, which stays the same when its wording changes
    urgency: Urgency = Urgency.IF_IT_LASTS

    @classmethod
    def urgent(cls, message: str) -> "Note":
        return cls(message, frozenset([message]), Urgency.NOW)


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
    unattended = set(_AWAITS_WORK) if runs_commands else set()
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


def roll_notes(roll: Roll) -> list[Note]:
    """Returns the roll's waits that no node's row shows, but not the wait for a node's turn."""
    shown = {each.name for each in roll.status.nodes if each.state is not State.WAITING}
    waits = [
        each
        for each in roll.status.waiting_for
        if each.node not in shown
        and (each.stuck or each.reason not in (WaitReason.LIMIT, WaitReason.ZONE))
    ]
    is_cut = len(roll.status.waiting_for) >= MAX_WAITS
    return [_folded_note(each, is_cut=is_cut) for each in _alike(waits)]


def roll_waits(roll: Roll, drainages: Mapping[str, Drainage]) -> list[str]:
    """Returns all that holds a roll up, and gives a cause that several nodes share only once.

    `drainages` has each node's latest Drainage, which says more than the roll's status does.
    """
    nodes_by_message: dict[str, list[str]] = {}
    for node, drainage in drainages.items():
        for note in notes(drainage.status):
            nodes_by_message.setdefault(note.message, []).append(node)
    lines = [f"{some(nodes)}: {message}" for message, nodes in nodes_by_message.items()]
    covered = {node for node, d in drainages.items() if d.outage and d.outage.waiting_for}
    waits = [each for each in roll.status.waiting_for if each.node not in covered]
    is_cut = len(roll.status.waiting_for) >= MAX_WAITS
    lines += (_folded_note(each, is_cut=is_cut).message for each in _alike(waits))
    return list(dict.fromkeys(lines))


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


def waiting(wait: Wait) -> str:
    """Words a wait, with the time at which it ends or starts to need a person."""
    if wait.stuck:
        return f"Stuck ({wait.reason}): {wait.message}"
    times = []
    if wait.until and wait.reason not in _NAME_THEIR_END:
        times.append(_ENDS.get(wait.reason, "until {} at the latest").format(wait.until))
    if wait.stuck_after:
        times.append(f"needs a person if it lasts past {wait.stuck_after}")
    return f"Waits ({wait.reason}): {wait.message}" + (f" ({'; '.join(times)})" if times else "")


def progress(status: Status) -> str:
    """Returns the pods removed and the pods to remove, such as 3/5."""
    return status.pods.progress if status.pods else "-"


def notes(
    status: Status, runs_commands: bool = False, unattended: Collection[WaitReason] = ()
) -> list[Note]:
    """Returns what holds the node up or is left on it, with one note for each cause.

    `unattended` has the waits for work that needs no person this time, which are routine.
    """
    causes = _causes(status)
    found = [_held_note(each, status.blockers) for each in causes]
    held = len(status.blockers) + status.blockers_omitted
    if unlisted := held - sum(each.pods for each in causes):
        found.append(Note(f"{count(unlisted, 'more pod')} held for other causes", frozenset([""])))
    # The notes above say the same of pods as the outage does, and name the flags.
    covered = {WaitReason.PODS, *(WaitReason(each.reason) for each in causes)}
    if runs_commands:
        covered |= {WaitReason.COMMAND, WaitReason.COMMAND_RUNNING}
    waits = status.outage.waiting_for if status.outage else ()
    for alike in _alike([each for each in waits if each.reason not in covered]):
        found.append(_folded_note(alike, unattended, len(waits) >= MAX_WAITS))
    found += (
        Note.urgent(f"{each.key} was left behind ({each.reason}): {each.explanation.with_flags}")
        for each in status.left_behind
    )
    if volumes := status.attached_volumes:
        found.append(
            Note.urgent(f"{count(len(volumes), 'volume')} still attached: {some(volumes)}")
        )
    return found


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


def _causes(status: Status) -> Sequence[Hold]:
    """Returns `held`. A record from before that field existed has only its blockers."""
    causes = Counter((each.reason, each.explanation, each.stuck) for each in status.blockers)
    return status.held or [
        Hold(reason, n, why, stuck) for (reason, why, stuck), n in causes.items()
    ]


def _held_note(hold: Hold, blockers: Sequence[PodNote]) -> Note:
    cause = hold.reason, hold.explanation, hold.stuck
    pods = [each.key for each in blockers if (each.reason, each.explanation, each.stuck) == cause]
    if hold.pods == len(pods) == 1:
        subject = f"{pods[0]} {'is stuck' if hold.stuck else 'waits'}"
    else:
        which = f" ({listed(pods, hold.pods)})" if pods else ""
        subject = f"{count(hold.pods, 'pod')}{which} {'stuck' if hold.stuck else 'waiting'}"
    keys = frozenset((hold.reason, hold.stuck, pod) for pod in pods or [""])
    urgency = Urgency.NOW if hold.stuck else Urgency.IF_IT_LASTS
    return Note(f"{subject} ({hold.reason}): {hold.explanation.with_flags}", keys, urgency)


def _alike(waits: Sequence[Wait]) -> list[list[Wait]]:
    """Groups the waits that have one reason. A stuck or unsafe one has a remedy, so it is alone."""
    groups: dict[Hashable, list[Wait]] = {}
    for each in waits:
        is_alone = each.stuck or each.reason is WaitReason.NOT_SAFE
        groups.setdefault((each.reason, each.message if is_alone else ""), []).append(each)
    return list(groups.values())


def _folded_note(
    alike: Sequence[Wait], unattended: Collection[WaitReason] = (), is_cut: bool = False
) -> Note:
    """Words the first of some waits, and names the others. With `is_cut`, there may be more."""
    all_notes = [_wait_note(each, unattended) for each in alike]
    note = all_notes[0]._replace(keys=frozenset().union(*(each.keys for each in all_notes)))
    if not (others := [each for each in alike if each.message != alike[0].message]):
        return note
    names = some(each.node or each.object.name for each in others)
    return note._replace(message=f"{note.message}; likewise {'at least ' * is_cut}{names}")


def _wait_note(wait: Wait, unattended: Collection[WaitReason]) -> Note:
    if wait.stuck:
        urgency = Urgency.NOW
    elif wait.reason in _ROUTINE or wait.reason in unattended:
        urgency = Urgency.ROUTINE
    else:
        urgency = Urgency.WITH_STATE if wait.reason in _AWAITS_WORK else Urgency.IF_IT_LASTS
    return Note(waiting(wait), frozenset([(wait.reason, wait.object, wait.stuck)]), urgency)
