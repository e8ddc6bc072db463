"""What ends a running drain early, whatever stage it is in."""

from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.status import Phase
from webhook.policy.drain import report
from webhook.policy.drain.progress import Progress
from webhook.policy.drain.view import Cordon, Decision, Evidence
from webhook.policy.rules import refusals


def interruption(progress: Progress) -> Decision | None:
    view, node, status = progress.view, progress.node, progress.status
    spec, found = view.drainage.spec, refusals(progress.verdicts)
    # Ahead of the test for an uncordon, which this step's own uncordon would trip on a retry.
    if found and not _has_touched(progress):
        abandoned = report.abandoned(status, spec, found, False, view.now)
        return Decision(abandoned, Evidence.CURRENT_PODS, _as_found(view.drainage, node))
    if was_uncordoned(view.drainage, node):
        if view.others:  # those queued behind it end first, or the next would cordon again
            return Decision(view.drainage.status)
        return Decision(report.node_uncordoned(status, node, view.now), Evidence.CURRENT_PODS)
    if found:
        abandoned = report.abandoned(status, spec, found, True, view.now)
        return Decision(abandoned, Evidence.CURRENT_PODS)
    return None


def was_uncordoned(drainage: Drainage, node: Node) -> bool:
    """Whether someone has lifted the cordon that this drain is running under."""
    if drainage.status.phase is not Phase.RUNNING or not drainage.is_for(node):
        return False
    if node.cordon_label == drainage.uid:
        return node.cordon_owner != drainage.uid
    checkpoint = drainage.status.checkpoint
    return not node.unschedulable and (checkpoint.checked or checkpoint.found_cordoned)


def _has_touched(progress: Progress) -> bool:
    view, status = progress.view, progress.status
    if status.evicted or (status.pods and status.pods.removed):
        return True
    return any(
        pod.terminating or pod.release or view.ledger.may_be_done(pod, view.now)
        for pod in view.pods or ()
        if pod.token in view.drainage.status.checkpoint.pods
    )


def _as_found(drainage: Drainage, node: Node) -> Cordon | None:
    """The write that takes back whatever this drain has done to the node."""
    checkpoint = drainage.status.checkpoint
    excluded = False if node.excluded_by_us and not checkpoint.found_excluded else None
    if node.cordon_owner == drainage.uid:
        cordoned = checkpoint.found_cordoned or node.cordon_shared
        return Cordon(cordoned, checkpoint.found_owner or None, excluded)
    return None if excluded is None else Cordon(node.unschedulable, node.cordon_label, excluded)
