"""Says what holds up a node or a roll, with one note for each cause and flags as the remedies."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.status import Hold, PodNote, Status
from webhook.model.text import count, listed, some
from webhook.model.wait import MAX_WAITS, Wait, WaitReason

# The state's line already says what is going on, and a healthy node spends minutes on these.
_ROUTINE = {WaitReason.SETTLE, WaitReason.SOAK, WaitReason.NODE_NOT_READY, WaitReason.TASK_RUNNING}
# A drained node waits for someone to act on it.
AWAITS_WORK = {WaitReason.COMMAND, WaitReason.REBOOT, WaitReason.RELEASE}
# The message of such a wait has the time of its `until`.
_NAME_THEIR_END = {WaitReason.WINDOW, WaitReason.COOLDOWN, WaitReason.BACKOFF}
# What `until` means, where it is not the latest time at which the cause goes away.
_ENDS = {WaitReason.SIGNAL: "until {}"} | dict.fromkeys(
    (WaitReason.INHIBITED, WaitReason.TASK_RUNNING, WaitReason.COMMAND_RUNNING),
    "this counts as a failure if it lasts past {}",
)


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


def waiting(wait: Wait) -> str:
    """Describes a wait, with the time at which it ends or starts to need a person."""
    if wait.stuck:
        return f"Stuck ({wait.reason}): {wait.message}"
    times = []
    if wait.until and wait.reason not in _NAME_THEIR_END:
        times.append(_ENDS.get(wait.reason, "until {} at the latest").format(wait.until))
    if wait.stuck_after:
        times.append(f"needs a person if it lasts past {wait.stuck_after}")
    return f"Waits ({wait.reason}): {wait.message}" + (f" ({'; '.join(times)})" if times else "")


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
    """Describes the first of some waits, and names the rest. With `is_cut`, there may be more."""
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
        urgency = Urgency.WITH_STATE if wait.reason in AWAITS_WORK else Urgency.IF_IT_LASTS
    return Note(waiting(wait), frozenset([(wait.reason, wait.object, wait.stuck)]), urgency)
