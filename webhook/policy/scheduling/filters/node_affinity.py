"""NodeAffinity: the node selector and the required node affinity."""

from collections.abc import Iterator

from webhook.model.pod import Pod
from webhook.policy.scheduling.rule import NodeRule
from webhook.policy.scheduling.snapshot import Snapshot

_ADVICE = "add or uncordon one that does"


def rules(pod: Pod, snapshot: Snapshot) -> Iterator[NodeRule]:
    selector, affinity = pod.placement.node_selector, pod.placement.node_affinity
    if selector.requirements:
        yield NodeRule(
            "its node selector", selector, lambda node: selector.matches(node.labels), _ADVICE
        )
    if affinity:
        yield NodeRule("its node affinity", affinity, affinity.matches, _ADVICE)
