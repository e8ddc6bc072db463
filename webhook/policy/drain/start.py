"""Whether a Drainage that has not started may start now. Nothing here touches the node."""

from dataclasses import replace

from webhook.model.checkpoint import Checkpoint
from webhook.model.drainage import Drainage
from webhook.model.meta import NEVER
from webhook.model.node import Node
from webhook.model.selector import SelectorError, parse_selector
from webhook.model.spec import OnHarm
from webhook.model.status import Counts
from webhook.policy.drain import report
from webhook.policy.drain.guards import was_uncordoned
from webhook.policy.drain.progress import judged
from webhook.policy.drain.view import Decision, Evidence, View, Wait
from webhook.policy.rules import Action, refusals


def only_waits(drainage: Drainage, wait: Wait | None, node: Node | None, now: float) -> bool:
    """Whether it is queued and says so rightly, so that a long queue costs next to nothing."""
    if wait is None or node is None or drainage.cancel or now >= (drainage.deadline or NEVER):
        return False
    return drainage.status.node_uid == node.uid and drainage.status.message == report.queued(wait)


def start(view: View, node: Node) -> Decision:
    drainage, spec, now = view.drainage, view.drainage.spec, view.now
    status = replace(drainage.status, node_uid=node.uid)
    checkpoint = Checkpoint(order=drainage.age_order[1])
    if any(was_uncordoned(other, node) for other in view.others):
        return Decision(report.node_uncordoned(status, node, now), Evidence.OBJECTS)
    if view.wait:
        return Decision(report.pending(replace(status, checkpoint=checkpoint), view.wait))
    if view.pods is None:
        return Decision(drainage.status, Evidence.CACHED_PODS)
    try:
        parse_selector(spec.pod_selector)
    except SelectorError as error:  # only if it was created while the webhook was not installed
        message = f"spec.podSelector: {error}; create a new Drainage with a valid one"
        return Decision(report.failed(replace(status, untouched=True), "Abandoned", message, now))

    verdicts = judged(view)
    ignored = sum(each.action is Action.IGNORE for each in verdicts)
    status = replace(
        report.started(status, now),
        found_cordoned=node.unschedulable,
        pods=Counts(0, len(verdicts) - ignored, ignored),
        checkpoint=replace(
            checkpoint,
            found_cordoned=node.unschedulable,
            found_owner=node.cordon_owner or "",
            found_excluded=node.excluded_by_us,
        ),
    )
    if found := refusals(verdicts):
        return Decision(report.abandoned(status, spec, found, False, now), Evidence.CURRENT_PODS)
    if spec.on_harm is OnHarm.REFUSE:
        if view.harm:
            return Decision(report.not_safe(status, view.harm, now), Evidence.PLAN)
        return Decision(status, Evidence.PLAN)
    return Decision(status, Evidence.CACHED_PODS)
