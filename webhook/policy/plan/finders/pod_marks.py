"""What the pods' owners have asked of a drain."""

from collections.abc import Iterator

from webhook.model.explanation import Explanation, Remedy
from webhook.model.meta import NEVER
from webhook.model.pod import Pod
from webhook.model.pod_marks import DRAIN
from webhook.model.spec import WaitFor
from webhook.policy.plan.case import Case, Finding, group, keys
from webhook.policy.protection import Protection


def evicted_though_marked(case: Case) -> Iterator[Finding]:
    waited_for = {each.pod.uid for each in case.verdicts if each.protection}
    unprotected = (pod for pod in case.going if pod.uid not in waited_for)
    for mark, pods in group(unprotected, lambda pod: _mark(pod, case.now)).items():
        if not mark:
            continue
        cause = f"{keys(pods)} would be evicted, though marked {mark}"
        if case.spec.wait_seconds == 0:
            why = Explanation(cause, "give waitSeconds more than 0, or leave it out")
        else:
            wait_for = tuple(dict.fromkeys((*case.spec.wait_for, WaitFor.PROTECTED)))
            why = Explanation(cause, remedies=(Remedy("waitFor", wait_for),))
        yield Finding("Protected", False, pods, why, harm=True)


def waited_for(case: Case) -> Iterator[Finding]:
    protections = {each.pod.uid: each.protection for each in case.verdicts if each.protection}
    pods = (pod for pod in case.present if pod.uid in protections)
    for words, alike in group(pods, lambda pod: _wait(pod, protections[pod.uid], case.now)).items():
        yield Finding("Protected", False, alike, Explanation(f"{keys(alike)} {words}"))


def mistyped(case: Case) -> Iterator[Finding]:
    for mistakes, pods in group(case.present, lambda pod: pod.marks.mistakes).items():
        for mistake in mistakes:
            why = Explanation(f"{keys(pods)} has {mistake}, so it has no effect", "correct it")
            yield Finding("MistypedMark", False, pods, why)


def _mark(pod: Pod, now: float) -> str:
    if pod.marks.wait:
        return DRAIN
    return pod.marks.protected_by if now < pod.marks.protected_until else ""


def _wait(pod: Pod, protection: Protection, now: float) -> str:
    words = f"would be left to finish, as it {protection.why}"
    if protection.until < NEVER:
        return f"{words}, and evicted if it still runs after {protection.until - int(now):.0f} s"
    if pod.workload.kind in ("Deployment", "StatefulSet", "ReplicaSet"):
        return f"{words}; it never finishes, so the drain would wait until the mark is removed"
    return words
