"""Which pods may have a second copy."""

from webhook.model import names
from webhook.model.pod import Pod
from webhook.model.surroundings import Surroundings


def why_no_surge(pod: Pod, surroundings: Surroundings) -> str:
    """Completes "it ...", or is empty if a second copy of the pod may run."""
    workload = surroundings.workloads.get(pod.workload)
    if pod.workload.kind != "Deployment" or workload is None:
        return "is not a Deployment"
    if workload.forbids_surge:
        return f"has {workload.forbids_surge}"
    if pod.has_disk or any(
        (pod.namespace, c) not in surroundings.shared_claims for c in pod.claims
    ):
        return "has a ReadWriteOnce volume"
    for budget in surroundings.budgets.get(pod.uid, ()):
        requirements = budget.selector.requirements if budget.selector else ()
        if any(each.key in (names.TEMPLATE_HASH, names.RELEASED_BY) for each in requirements):
            return (
                f"has a budget that selects on {names.TEMPLATE_HASH}, which a release would dodge"
            )
    return ""
