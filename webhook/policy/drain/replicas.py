"""How a workload stands across the cluster, for Rolling and Surge."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from webhook.model.pod import Pod
from webhook.model.text import one_line
from webhook.model.workload import WorkloadId
from webhook.policy.drain.view import View
from webhook.policy.leftovers import overdue_at


@dataclass(frozen=True)
class Replicas:
    """The sets hold pod UIDs."""

    ready: set[str]  # replicas that serve and are staying, as far as is known
    released: list[Pod]  # extra copies, which no controller counts
    moving: set[str]  # those that hold the workload's one turn
    words: str  # on a replica that is not Ready

    @classmethod
    def of(cls, workload: WorkloadId, pods: Iterable[Pod], view: View) -> Self:
        ledger = view.ledger
        own = [pod for pod in pods if pod.workload == workload and not pod.finished]
        staying = [pod for pod in own if not pod.terminating and not ledger.is_done(pod)]
        return cls(
            {pod.uid for pod in staying if pod.serving and not pod.release},
            [pod for pod in staying if pod.release],
            {pod.uid for pod in staying if pod.serving and ledger.is_leaving(pod, view.now)},
            words_on([pod for pod in staying if not pod.ready]) or _words_on_overdue(own, view.now),
        )

    @classmethod
    def of_unreplaced(cls, workload: WorkloadId, view: View) -> Self:
        """With no replacement to wait for, a pod holds the turn until it has gone."""
        moving = {
            pod.uid
            for pod in view.draining
            if pod.workload == workload
            and view.now < overdue_at(pod)
            and (pod.terminating or view.ledger.is_leaving(pod, view.now))
        }
        return cls(set(), [], moving, "")


def words_on(replacements: Iterable[Pod]) -> str:
    """What the scheduler or the kubelet says of a replacement, to end a message with."""
    pod = min(replacements, key=lambda pod: (not pod.trouble, pod.name), default=None)
    return f"; pod {pod.name} is not Ready: {one_line(pod.trouble or pod.phase)}" if pod else ""


def _words_on_overdue(pods: Iterable[Pod], now: float) -> str:
    """A StatefulSet starts no replacement while the old pod is there."""
    pod = min((pod for pod in pods if now >= overdue_at(pod)), key=lambda p: p.name, default=None)
    return f"; pod {pod.name} is past its grace period on node {pod.node}" if pod else ""
