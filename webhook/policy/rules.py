"""The rule table: what a drain does with each pod."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from webhook.model import names
from webhook.model.drainage import Spec
from webhook.model.pod import Pod
from webhook.model.selector import parse_selector
from webhook.model.text import some


class Action(StrEnum):
    EVICT = "Evict"
    DELETE = "Delete"
    IGNORE = "Ignore"
    WAIT = "Wait"
    ABANDON = "Abandon"


class Refusal(NamedTuple):
    reason: str
    cause: str
    field: str  # the narrowest one that lifts it
    effect: str

    def explain(self, pods: Iterable[Pod]) -> str:
        return f"{self.cause}: {some(p.key for p in pods)} (set spec.{self.field} to {self.effect})"


DAEMON_SET = Refusal("DaemonSet", "DaemonSet pods", "ignoreDaemonSets", "leave them in place")
NO_CONTROLLER = Refusal("NoController", "pods with no controller", "force", "delete them for good")
EMPTY_DIR = Refusal(
    "EmptyDir", "pods with emptyDir volumes", "deleteEmptyDirData", "evict them and lose that data"
)


class Verdict(NamedTuple):
    pod: Pod
    action: Action
    refusal: Refusal | None = None


def judge(pod: Pod, spec: Spec) -> Verdict:
    """The first row that matches decides."""

    def unless(lifted: bool, action: Action, refusal: Refusal) -> Verdict:
        return (
            Verdict(pod, action) if spec.force or lifted else Verdict(pod, Action.ABANDON, refusal)
        )

    if spec.pod_selector and not parse_selector(spec.pod_selector).matches(_labels(pod)):
        return Verdict(pod, Action.IGNORE)
    if pod.mirror:
        return Verdict(pod, Action.IGNORE)
    if pod.finished:
        return Verdict(pod, Action.DELETE)
    if pod.daemon:
        return unless(spec.ignore_daemon_sets, Action.IGNORE, DAEMON_SET)
    if pod.terminating:
        return Verdict(pod, Action.WAIT)
    if pod.own:
        return Verdict(pod, Action.EVICT)
    if pod.owner is None:
        return unless(False, Action.DELETE, NO_CONTROLLER)
    if pod.empty_dir:
        return unless(spec.delete_empty_dir_data, Action.EVICT, EMPTY_DIR)
    return Verdict(pod, Action.EVICT)


def refusals(verdicts: Iterable[Verdict]) -> dict[Refusal, list[Pod]]:
    found: dict[Refusal, list[Pod]] = {}
    for verdict in verdicts:
        if verdict.refusal:
            found.setdefault(verdict.refusal, []).append(verdict.pod)
    return dict(sorted(found.items()))


def wave(pod: Pod) -> int:
    """A pod leaves only when those of every earlier wave have gone."""
    if pod.finished:
        return 0
    return 2 if pod.own else 1 if pod.critical else 0


def _labels(pod: Pod) -> Mapping[str, str]:
    """Releasing a pod must not take it out of the drain's own selector."""
    if pod.release:
        return {**pod.labels, names.TEMPLATE_HASH: pod.release.template_hash}
    return pod.labels
