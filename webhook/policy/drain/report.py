"""The wording of a status. The same state always gives the same words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Condition
from webhook.model.pod import Pod
from webhook.model.status import NO_CHECKPOINT, Counts, Phase, PodNote, Status
from webhook.model.text import count, some
from webhook.policy.drain.view import Wait
from webhook.policy.leftovers import note
from webhook.policy.rules import Refusal

MAX_NOTES = 50
_STAYS_CORDONED = f"the node stays cordoned until you annotate this with {names.UNCORDON}=true"


def notes(found: Iterable[PodNote]) -> tuple[PodNote, ...]:
    """If some must be dropped, the stuck ones are kept."""
    return tuple(sorted(sorted(found, key=lambda each: (not each.stuck, each))[:MAX_NOTES]))


def with_condition(
    status: Status, kind: str, reason: str, message: str, now: float, true: bool = True
) -> Status:
    condition = Condition(kind, true, reason, message, int(now))
    return replace(status, message=message, conditions=(*status.conditions, condition))


def pending(status: Status, wait: Wait) -> Status:
    why = "on the same node" if wait.same_node else "to make room under --max-concurrent-drains"
    return replace(status, phase=Phase.PENDING, message=f"waiting for {some(wait.ahead)} {why}")


def started(status: Status, now: float) -> Status:
    running = replace(status, phase=Phase.RUNNING)
    return with_condition(running, "Started", "Started", "start to drain node", now)


def progress(status: Status, blockers: Sequence[PodNote], stopping: Sequence[Pod]) -> Status:
    pods = status.pods or Counts()
    parts = [f"removed {pods.removed} of {count(pods.removed + pods.remaining, 'pod')}"]
    parts += [f"{reason} holds {keys}" for reason, keys in _by_reason(blockers)]
    if stopping:
        parts.append(f"waiting for {some(pod.key for pod in stopping)} to stop")
    return replace(status, message="; ".join(parts), blockers=notes(blockers))


def succeeded(status: Status, left: Sequence[PodNote], now: float) -> Status:
    message = "node has been drained"
    if left:
        which = "; ".join(f"{reason}: {keys}" for reason, keys in _by_reason(left))
        message += f", with {count(len(left), 'pod')} left behind ({which})"
    done = replace(_ended(status, Phase.SUCCEEDED), left_behind=notes(left))
    return with_condition(done, "Finished", "Succeeded", message, now)


def cancelled(status: Status, now: float) -> Status:
    done = _ended(status, Phase.CANCELLED)
    return with_condition(done, "Cancelled", "Cancelled", "node drainage has been cancelled", now)


def failed(
    status: Status, reason: str, message: str, now: float, blockers: Iterable[PodNote] = ()
) -> Status:
    done = replace(_ended(status, Phase.FAILED), blockers=notes(blockers))
    return with_condition(done, "Finished", reason, message, now)


def abandoned(
    status: Status, found: Mapping[Refusal, list[Pod]], touched: bool, now: float
) -> Status:
    causes = "; ".join(refusal.explain(pods).message for refusal, pods in found.items())
    message = (
        f"drain abandoned part way because of {causes}; {_STAYS_CORDONED}"
        if touched
        else f"drain abandoned, with no pod touched, because of {causes}"
    )
    blockers = (
        note(pod, refusal.reason, refusal.explain([pod]), stuck=True)
        for refusal, pods in found.items()
        for pod in pods
    )
    return failed(replace(status, untouched=not touched), "Abandoned", message, now, blockers)


def timed_out(drainage: Drainage, status: Status, cordoned: bool, now: float) -> Status:
    """`status` is what it would have said had there been time left."""
    message = f"timed out after {drainage.spec.timeout} s: {status.message or 'it never started'}"
    if status.blockers:
        message += f" ({status.blockers[0].message})"
    message += "; create a new Drainage to try again"
    if cordoned:
        message += f"; {_STAYS_CORDONED}"
    return failed(status, "Timeout", message, now, status.blockers)


def _ended(status: Status, phase: Phase) -> Status:
    return replace(status, phase=phase, blockers=(), checkpoint=NO_CHECKPOINT)


def _by_reason(found: Sequence[PodNote]) -> list[tuple[str, str]]:
    reasons = sorted({each.reason for each in found})
    return [(r, some(each.key for each in found if each.reason == r)) for r in reasons]
