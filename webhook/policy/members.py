"""Members: pods that may keep a quorum among them, and have no budget to say how many may go."""

from collections.abc import Iterable, Sequence

from webhook.model.meta import NEVER
from webhook.model.pod import Pod
from webhook.model.spec import Spec, Strategy
from webhook.model.workload import WorkloadId

STATIC = "StaticPod"


def set_of(pod: Pod) -> WorkloadId:
    """Its workload. The kubelet names a static pod after its manifest and its node."""
    if pod.mirror:
        return WorkloadId(pod.namespace, STATIC, pod.name.removesuffix(f"-{pod.node}"))
    return pod.workload


def is_member(pod: Pod, has_budget: bool) -> bool:
    """No eviction asks a budget about a static pod, so none rules over it."""
    if pod.runs_to_completion or pod.finished or pod.daemon:
        return False
    is_stateful = pod.workload.kind == "StatefulSet" or "." in pod.workload.kind
    return pod.mirror or (is_stateful and not has_budget)


def size_of(pods: Sequence[Pod]) -> int:
    """For a set that only its pods tell of. A lost one counts until a newer one has replaced it."""
    lost = [pod for pod in pods if pod.terminating or pod.finished]
    size, created = len(pods) - len(lost), sorted(pod.created for pod in pods)
    for since in sorted((NEVER if pod.ready else pod.ready_since for pod in lost), reverse=True):
        if created[-1] >= since:
            created.pop()
        else:
            size += 1
    return size


def majority(size: int) -> int:
    """How many must stay Ready. Two can spare one, and one alone keeps no quorum."""
    return size // 2 + 1 if size > 2 else max(size - 1, 0)


def out_at_once(key: WorkloadId, on_node: Iterable[Pod], spec: Spec) -> int:
    """How many Ready members of a set the node's outage takes together."""
    ready = sum(pod.serving and set_of(pod) == key for pod in on_node)
    takes_turns = key.kind == "StatefulSet" and spec.strategy is not Strategy.PARALLEL
    return min(ready, 1) if takes_turns else ready


def loses_majority(size: int, ready: int, leaving: int) -> bool:
    """A member that is not Ready can go at no cost."""
    return leaving > 0 and ready - leaving < majority(size)
