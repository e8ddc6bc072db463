"""All that a finder is given about one drain, and what it gives back."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from webhook.model.explanation import Explanation
from webhook.model.job import Job
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Spec, Strategy
from webhook.model.surroundings import Surroundings
from webhook.model.text import some
from webhook.model.workload import WorkloadId
from webhook.policy import placement, strategy
from webhook.policy.rules import Action, Verdict, judge
from webhook.policy.scheduling.forecast import Forecast
from webhook.policy.surge.eligibility import why_no_surge

K = TypeVar("K", bound=Hashable)


class Finding(NamedTuple):
    reason: str
    stuck: bool
    pods: Sequence[Pod]
    explanation: Explanation
    harm: bool = False

    @property
    def message(self) -> str:
        return self.explanation.message


@dataclass(frozen=True)
class Details:
    """What is read only when a plan calls for it."""

    jobs: Mapping[WorkloadId, Job] = field(default_factory=dict)
    # Of the controllers that we do not know, those with a Ready pod on a node that stays.
    served_elsewhere: Set[WorkloadId] = frozenset()
    unread: Mapping[WorkloadId, str] = field(default_factory=dict)  # why either is missing
    cordoned_by: Sequence[str] = ()  # the clients that the node's managedFields name
    surge_installed: bool = True


@dataclass(frozen=True)
class Case:
    spec: Spec
    node: Node
    pods: Sequence[Pod]
    surroundings: Surroundings
    now: float
    forecast: Forecast = field(default_factory=Forecast)
    details: Details = field(default_factory=Details)
    # In a plan of several nodes: the pods that earlier nodes have sent here, and the pods that
    # leave other nodes at the same time.
    arrived: Sequence[Pod] = ()
    alongside: Sequence[Pod] = ()

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [
            judge(pod, self.spec, self.now) for pod in sorted(self.pods, key=lambda pod: pod.key)
        ]

    @cached_property
    def present(self) -> list[Pod]:
        """The pods that must be gone before the drain ends."""
        return [each.pod for each in self.verdicts if each.action is not Action.IGNORE]

    @cached_property
    def last_drainer(self) -> Pod | None:
        return placement.last_drainer(self.present, self.node, self.surroundings, lambda pod: False)

    @cached_property
    def going(self) -> list[Pod]:
        """The running pods that the drain would have to evict, refusals lifted."""
        pods = (v.pod for v in self.verdicts if v.may_be_evicted or v.action is Action.ABANDON)
        return [pod for pod in pods if not (pod.finished or pod.daemon or pod is self.last_drainer)]

    def strategy(self, pod: Pod) -> Strategy:
        return strategy.effective(self.spec.strategy, pod, self.node, self.surroundings)

    def can_roll(self, pod: Pod) -> bool:
        """Whether a drain that waits for the pod's replacement would get one."""
        # The pods that have yet to leave would hold it to the cordoned node.
        clings = any(term.matches(pod.labels) for term in pod.placement.affinity)
        return self.forecast.has_place(pod) and not clings

    def can_surge(self, pod: Pod) -> bool:
        eligible = self.details.surge_installed and not why_no_surge(pod, self.surroundings)
        return eligible and self.can_roll(pod)


def group(pods: Iterable[Pod], key: Callable[[Pod], K]) -> dict[K, list[Pod]]:
    groups: dict[K, list[Pod]] = {}
    for pod in pods:
        groups.setdefault(key(pod), []).append(pod)
    return groups


def by_workload(pods: Iterable[Pod]) -> Iterable[tuple[WorkloadId, list[Pod]]]:
    return group(pods, lambda pod: pod.workload).items()


def keys(pods: Iterable[Pod]) -> str:
    return some(pod.key for pod in pods)
