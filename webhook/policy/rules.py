"""The rule table: what a drain does with each pod."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from webhook.model import names
from webhook.model.explanation import Explanation, Remedy
from webhook.model.pod import Pod
from webhook.model.selector import parse_selector
from webhook.model.spec import Spec
from webhook.model.text import some


class Action(StrEnum):
    EVICT = "Evict"
    DELETE = "Delete"
    IGNORE = "Ignore"
    WAIT = "Wait"
    ABANDON = "Abandon"

    @property
    def evicts(self) -> bool:
        """Both go through the Eviction API. They differ in whether the pod comes back."""
        return self in (Action.EVICT, Action.DELETE)


class Refusal(NamedTuple):
    reason: str
    cause: str
    field: str  # the narrowest one that lifts it

    def explain(self, pods: Iterable[Pod]) -> Explanation:
        cause = f"{self.cause}: {some(pod.key for pod in pods)}"
        return Explanation(cause, remedies=(Remedy(self.field, True),))


DAEMON_SET = Refusal("DaemonSet", "DaemonSet pods", "ignoreDaemonSets")
NO_CONTROLLER = Refusal("NoController", "pods with no controller", "force")
EMPTY_DIR = Refusal("EmptyDir", "pods with emptyDir volumes", "deleteEmptyDirData")


class Rule(NamedTuple):
    reason: str
    matches: Callable[[Pod, Spec], bool]
    action: Action
    refusal: Refusal | None = None  # the pod abandons the drain, unless the spec lifts this


class Order(NamedTuple):
    """A pod leaves only when those of every lower order have gone."""

    own: bool = False  # the product's own pods go last, whatever the others' ranks
    rank: int = 0


class Verdict(NamedTuple):
    pod: Pod
    action: Action
    order: Order
    reason: str  # the rule's
    refusal: Refusal | None = None


CRITICAL_RANK = 1000

# The first that matches decides. docs/reference.md has the same rows.
RULES = (
    Rule("NotSelected", lambda pod, spec: not _is_selected(pod, spec), Action.IGNORE),
    Rule("Static", lambda pod, spec: pod.mirror, Action.IGNORE),
    Rule("Finished", lambda pod, spec: pod.finished, Action.DELETE),
    Rule("DaemonSet", lambda pod, spec: pod.daemon, Action.IGNORE, DAEMON_SET),
    Rule("Terminating", lambda pod, spec: pod.terminating, Action.WAIT),
    Rule("Own", lambda pod, spec: pod.own, Action.EVICT),
    Rule("NoController", lambda pod, spec: pod.owner is None, Action.DELETE, NO_CONTROLLER),
    Rule("EmptyDir", lambda pod, spec: pod.empty_dir, Action.EVICT, EMPTY_DIR),
    Rule("Replaceable", lambda pod, spec: True, Action.EVICT),
)


def judge(pod: Pod, spec: Spec) -> Verdict:
    rule = next(each for each in RULES if each.matches(pod, spec))
    if rule.refusal and not (spec.force or spec.value(rule.refusal.field)):
        return Verdict(pod, Action.ABANDON, _order(pod), rule.reason, rule.refusal)
    return Verdict(pod, rule.action, _order(pod), rule.reason)


def refusals(verdicts: Iterable[Verdict]) -> dict[Refusal, list[Pod]]:
    found: dict[Refusal, list[Pod]] = {}
    for verdict in verdicts:
        if verdict.refusal:
            found.setdefault(verdict.refusal, []).append(verdict.pod)
    return dict(sorted(found.items()))


def _order(pod: Pod) -> Order:
    if pod.finished:
        return Order()
    return Order(pod.own, CRITICAL_RANK if pod.critical else 0)


def _is_selected(pod: Pod, spec: Spec) -> bool:
    if not spec.pod_selector:
        return True
    labels = pod.labels
    if pod.release:  # releasing a pod must not take it out of the drain's own selector
        labels = {**labels, names.TEMPLATE_HASH: pod.release.template_hash}
    return parse_selector(spec.pod_selector).matches(labels)
