"""Finds the notices in a change of a roll's status."""

from collections.abc import Iterator

from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.roll_status import NodeStatus, RollPhase, RollStatus
from webhook.model.text import listed
from webhook.model.wait import Wait, WaitReason
from webhook.policy.notices.notice import Notice, Topic, address_of


def between(old: RollStatus, roll: Roll) -> list[Notice]:
    """Returns what there is to tell, now that the roll's status is no longer `old`."""
    before = {each.name: each for each in old.nodes}
    of_nodes = (_of_node(before.get(each.name), each, roll) for each in roll.status.nodes)
    return [*filter(None, of_nodes), *_stuck(old, roll), *_blocked(old, roll), *_end(old, roll)]


def present_troubles(roll: Roll) -> list[Notice]:
    """Returns the notices of the waits that are stuck now.

    A new leader takes these as told. It must plan each node anew, so their waits go and come back.
    """
    return [*_stuck(RollStatus(), roll), *_blocked(RollStatus(), roll)]


def what_blocks(status: RollStatus) -> str:
    """Names the nodes that cannot be drained, the workloads in the way, and the remedy."""
    if (blocked := status.blocked) is None:
        return ""
    return f"Blocked: {listed(blocked.nodes, blocked.node_count)}. {blocked.message}."


def _of_node(old: NodeStatus | None, new: NodeStatus, roll: Roll) -> Notice | None:
    """Finds what is new about one node.

    A status may pass over a short state, so a new Drainage counts as a change of state.
    """
    was = old.state if old and old.drainage == new.drainage else None
    if was is new.state:
        return None
    address, occasion = address_of(roll), f"{roll.uid} {new.drainage}"
    if new.state is State.FAILED:
        advice = (
            f"Once it is repaired: kubectl drainage {_way_to_retry(roll, new.name)}\n"
            f"To give up on it: kubectl drainage skip {address} {new.name}"
        )
        occasion += f" {roll.status.checkpoint.resumes}"
        return Notice(address, Topic.FAILED, new.name, occasion, new.message, advice)
    if new.state.active and not (was and was.active):
        advice = f"To follow it: kubectl drainage status {address}"
        return Notice(address, Topic.OUT, new.name, occasion, new.signal, advice)
    # A node is also Done when its signal goes away before its turn, or if a namesake did it.
    was_out = old is not None and was not in (State.WAITING, State.SKIPPED)
    if new.state is State.DONE and new.drainage and was_out:
        if roll.spec.retires:
            advice = "A drained node stays cordoned, so repair or delete it."
            return Notice(address, Topic.RETIRED, new.name, occasion, new.message, advice)
        replaced = f"replaced by {new.replaced_by}" if new.replaced_by else ""
        return Notice(address, Topic.BACK, new.name, occasion, replaced or new.message)
    return None


def _way_to_retry(roll: Roll, node: str) -> str:
    """Returns the plugin's arguments that try a failed node again. A resume reruns no work."""
    address = address_of(roll)
    reasons = {each.reason for each in roll.status.waiting_for if each.node == node}
    if WaitReason.TASK_FAILED in reasons:
        return f"resume {address} --rerun={node}"
    if reasons & {WaitReason.COMMAND_FAILED, WaitReason.COMMAND_OPEN}:
        return f"roll --attach {address} --rerun={node} --exec CMD"
    return f"resume {address}"


def _stuck(old: RollStatus, roll: Roll) -> Iterator[Notice]:
    """Tells of each wait that has turned stuck. Failed and unsafe nodes have their own notices."""
    known = {_subject(each) for each in old.waiting_for if each.stuck}
    failed = {each.name for each in roll.status.in_state(State.FAILED)}
    for wait in roll.status.waiting_for:
        is_told_apart = wait.node in failed or wait.reason is WaitReason.NOT_SAFE
        if wait.stuck and not is_told_apart and _subject(wait) not in known:
            yield _stuck_notice(roll, _subject(wait), {str(wait.object)}, wait.message)


def _blocked(old: RollStatus, roll: Roll) -> Iterator[Notice]:
    """Tells of all unsafe nodes at once, and again only if another workload is in the way."""
    new = roll.status
    if not (waits := _unsafe(new)):
        return
    if _unsafe(old) and _workloads(new) <= _workloads(old):
        return
    detail = what_blocks(new) if _workloads(new) else waits[0].message
    yield _stuck_notice(roll, WaitReason.NOT_SAFE, _workloads(new), detail)


def _end(old: RollStatus, roll: Roll) -> Iterator[Notice]:
    new, address = roll.status, address_of(roll)
    if old.phase.ended or not new.phase.ended:
        return
    if new.holds("Ready") or new.phase is RollPhase.CANCELLED:
        yield Notice(address, Topic.ENDED, new.phase, roll.uid, new.message)
    else:
        advice = f"To see what is left: kubectl drainage status {address}"
        yield Notice(address, Topic.ENDED_BADLY, new.phase, roll.uid, new.message, advice)


def _stuck_notice(roll: Roll, subject: str, causes: set[str], detail: str) -> Notice:
    """Makes the notice of a stuck wait. One that is stuck again after a resume is news too."""
    address, occasion = address_of(roll), f"{roll.uid} {roll.status.checkpoint.resumes}"
    advice = f"For every cause and its remedy: kubectl drainage status {address}"
    return Notice(address, Topic.STUCK, subject, occasion, detail, advice, frozenset(causes))


def _subject(wait: Wait) -> str:
    return f"{wait.node} ({wait.reason})" if wait.node else wait.reason


def _unsafe(status: RollStatus) -> list[Wait]:
    return [w for w in status.waiting_for if w.stuck and w.reason is WaitReason.NOT_SAFE]


def _workloads(status: RollStatus) -> set[str]:
    return set(map(str, status.blocked.workloads)) if status.blocked else set()
