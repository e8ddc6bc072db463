"""A Drainage's status in words, with flags as the remedies."""

from webhook.model.status import Hold, PodNote, Status
from webhook.model.text import count, some
from webhook.policy.outcome import Shortfall


def progress(status: Status) -> str:
    return status.pods.progress if status.pods else "-"


def notes(status: Status) -> list[str]:
    """What holds the drain or is left on the node: by cause first, where that is shorter."""
    lines = [_hold(each) for each in status.held if each.pods > 1 or status.blockers_omitted]
    lines += [_blocker(each) for each in status.blockers]
    if status.blockers_omitted:
        lines.append(f"{count(status.blockers_omitted, 'more pod')} held, but not listed")
    lines += [
        f"{each.key} was left behind ({each.reason}): {each.explanation.with_flags}"
        for each in status.left_behind
    ]
    if volumes := status.attached_volumes:
        lines.append(f"{count(len(volumes), 'volume')} still attached: {some(volumes)}")
    return lines


def outcome_in_words(outcome: str, is_fully_drained: bool) -> str:
    is_partial = outcome == "Succeeded" and not is_fully_drained
    return f"{outcome}, not fully drained" if is_partial else outcome


def why_not_drained(missing: Shortfall, status: Status) -> str:
    match missing:
        case Shortfall.PODS_LEFT_BEHIND:
            return f"it left {count(len(status.left_behind), 'pod')} behind"
        case Shortfall.POD_SELECTOR:
            return "it took only the pods that its selector matches"
        case Shortfall.VOLUMES_ATTACHED:
            return f"it left {count(len(status.attached_volumes), 'volume')} attached"


def _hold(hold: Hold) -> str:
    state = "stuck" if hold.stuck else "waiting"
    return f"{count(hold.pods, 'pod')} {state} ({hold.reason}): {hold.explanation.with_flags}"


def _blocker(note: PodNote) -> str:
    return f"{note.key} {'is stuck' if note.stuck else 'waits'}: {note.explanation.with_flags}"
