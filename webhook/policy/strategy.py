"""Which strategy a pod really goes by."""

from webhook.model import names
from webhook.model.drainage import Strategy
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.surroundings import Surroundings


def effective(asked: Strategy, pod: Pod, node: Node, around: Surroundings) -> Strategy:
    # Only a serving replica is worth a wait. The product's own pods have their budget.
    if not (node.ready and pod.serving and pod.owner) or pod.own:
        return Strategy.PARALLEL
    if asked is Strategy.SURGE and why_no_surge(pod, around):
        return Strategy.ROLLING
    return asked


def why_no_surge(pod: Pod, around: Surroundings) -> str:
    """Completes "it ...", or is empty if a second copy of the pod may run."""
    workload = around.workloads.get(pod.workload)
    if pod.workload.kind != "Deployment" or workload is None:
        return "is not a Deployment"
    if workload.forbids_surge:
        return f"has {workload.forbids_surge}"
    if pod.has_disk or any((pod.namespace, c) not in around.shared_claims for c in pod.claims):
        return "has a ReadWriteOnce volume"
    for budget in around.budgets.get(pod.uid, ()):
        requirements = budget.selector.requirements if budget.selector else ()
        if any(each.key in (names.TEMPLATE_HASH, names.RELEASED_BY) for each in requirements):
            return (
                f"has a budget that selects on {names.TEMPLATE_HASH}, which a release would dodge"
            )
    return ""
