"""Which strategy a pod really goes by."""

from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Strategy
from webhook.model.surroundings import Surroundings
from webhook.policy.surge.eligibility import why_no_surge


def effective(asked: Strategy, pod: Pod, node: Node, surroundings: Surroundings) -> Strategy:
    # Only a serving replica is worth a wait. The product's own pods have their budget.
    if not (node.ready and pod.serving and pod.owner) or pod.own:
        return Strategy.PARALLEL
    if asked is Strategy.SURGE and why_no_surge(pod, surroundings):
        return Strategy.ROLLING
    return asked
