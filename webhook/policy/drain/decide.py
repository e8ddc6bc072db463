"""The life of a Drainage: from one view of it, the next step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.selector import SelectorError, parse_selector
from webhook.model.status import Checkpoint, Counts, Phase, PodNote, Status
from webhook.policy import leftovers, marks
from webhook.policy.cordons import Uncordon, may_uncordon
from webhook.policy.drain import report
from webhook.policy.drain.pacing import pace
from webhook.policy.drain.tally import tally, token
from webhook.policy.drain.view import NEVER, Cordon, Decision, Evidence, View
from webhook.policy.placement import last_drainer
from webhook.policy.rules import Action, Verdict, judge, refusals

# A StatefulSet makes its next pod only once the last has gone, so a node that may get one back
# must stay empty this long before it counts as drained.
SETTLE_SECONDS = 2.0


def decide(view: View) -> Decision:
    drainage, status, now = view.drainage, view.drainage.status, view.now
    node = view.node if view.node and drainage.is_for(view.node) else None
    if drainage.cancel and status.phase is not Phase.CANCELLED:
        if node and view.pods is not None and status.checkpoint.checked:
            status = tally(status, _judged(view), node, view.surroundings)
        return Decision(report.cancelled(status, now))
    if status.phase.ended:
        return Decision(status) if drainage.settled else _uncordon(view, node)
    if node is None:
        message = (
            f"node {drainage.spec.node_name} was deleted; if it has joined again, it is another "
            "node and needs a new Drainage"
        )
        return Decision(report.failed(status, "NodeDeleted", message, now), Evidence.OBJECTS)

    running = status.phase is Phase.RUNNING
    decision = _run(view, node) if running else _start(view, node)
    deadline = drainage.deadline or NEVER
    if now < deadline or (running and decision.status.phase.ended):
        return replace(decision, wake_at=min(decision.wake_at, deadline))
    last = decision.status if running or view.wait else status
    return Decision(report.timed_out(drainage, last, node.cordon_owner == drainage.uid, now))


def holds_node(view: View) -> bool:
    """Whether the cordon is in place, so that a list of the pods made from now on is the check."""
    node, drainage = view.node, view.drainage
    return (
        drainage.status.phase is Phase.RUNNING
        and node is not None
        and node.unschedulable
        and node.cordon_label in (None, drainage.uid)
    )


def _start(view: View, node: Node) -> Decision:
    drainage = view.drainage
    status = replace(drainage.status, node_uid=node.uid)
    checkpoint = Checkpoint(order=drainage.age_order[1])
    if view.wait:
        return Decision(report.pending(replace(status, checkpoint=checkpoint), view.wait))
    if view.pods is None:
        return Decision(drainage.status, Evidence.CACHED_PODS)
    try:
        parse_selector(drainage.spec.pod_selector)
    except SelectorError as error:  # only if it was created while the webhook was not installed
        message = f"spec.podSelector: {error}; create a new Drainage with a valid one"
        return Decision(report.failed(status, "Abandoned", message, view.now))
    verdicts = _judged(view)
    ignored = sum(each.action is Action.IGNORE for each in verdicts)
    status = replace(
        report.started(status, view.now),
        found_cordoned=node.unschedulable,
        pods=Counts(0, len(verdicts) - ignored, ignored),
        checkpoint=replace(
            checkpoint, found_cordoned=node.unschedulable, found_owner=node.cordon_owner or ""
        ),
    )
    if found := refusals(verdicts):
        return Decision(report.abandoned(status, found, False, view.now), Evidence.CURRENT_PODS)
    return Decision(status, Evidence.CACHED_PODS)


def _run(view: View, node: Node) -> Decision:
    uid, stored, now = view.drainage.uid, view.drainage.status, view.now
    checkpoint, verdicts = stored.checkpoint, _judged(view)
    status = stored if view.pods is None else tally(stored, verdicts, node, view.surroundings)
    found = refusals(verdicts)
    # Ahead of the test for an uncordon, which this step's own uncordon would trip on a retry.
    if found and not _has_touched(view, status):
        as_found = Cordon(
            checkpoint.found_cordoned or node.cordon_shared, checkpoint.found_owner or None
        )
        cordon = as_found if node.cordon_owner == uid else None
        return Decision(report.abandoned(status, found, False, now), Evidence.CURRENT_PODS, cordon)
    if _was_uncordoned(node, uid, checkpoint):
        message = (
            f"someone uncordoned node {node.name}; create a new Drainage to drain it after all"
        )
        return Decision(
            report.failed(status, "NodeUncordoned", message, now), Evidence.CURRENT_PODS
        )
    if found:
        return Decision(report.abandoned(status, found, True, now), Evidence.CURRENT_PODS)
    if not holds_node(view):
        someone_elses = node.unschedulable and node.cordon_owner is None
        return Decision(stored, cordon=Cordon(True, None if someone_elses else uid))
    if view.pods is None:
        return Decision(replace(stored, message=view.trouble or stored.message))
    status = replace(status, checkpoint=replace(status.checkpoint, checked=True))
    pods = [each.pod for each in verdicts if each.action is not Action.IGNORE]
    return _clear(view, node, status, pods)


def _clear(view: View, node: Node, status: Status, pods: Sequence[Pod]) -> Decision:
    drainage, now = view.drainage, view.now
    left = _left_behind(view, node, status, pods)
    pods = [pod for pod in pods if pod.uid not in left]
    settled_at = view.quiet_since + SETTLE_SECONDS if status.checkpoint.expects_returns else 0
    if not pods and now >= settled_at:
        status = report.succeeded(status, list(left.values()), now)
        return Decision(
            status, Evidence.CURRENT_PODS, conditions=marks.on_success(drainage, status, node, now)
        )

    stored = drainage.status.checkpoint
    orders = {pod.uid: judge(pod, drainage.spec).order for pod in pods}
    first = min(orders.values(), default=None)
    # Only a pod that the stored status lists is moved: a crash then loses no count and no round.
    due = (
        p for p in pods if not p.terminating and orders[p.uid] == first and token(p) in stored.pods
    )
    paced = pace(due, node, view)
    held = [pod for pod in pods if pod.finalizers and now >= leftovers.overdue_at(pod)]
    blockers = [*paced.blockers.values(), *map(leftovers.finalizer, held)]
    status = report.progress(status, blockers, [p for p in pods if p.terminating and p not in held])
    if view.trouble:
        status = replace(status, message=f"{status.message}; {view.trouble}")
    times = (paced.wake_at, settled_at, *map(leftovers.overdue_at, pods))
    return Decision(
        status,
        conditions=marks.while_running(drainage, node, now) if stored.checked else (),
        moves=paced.moves,
        follow=frozenset(paced.follow),
        blocked=Counter(each.reason for each in blockers),
        wake_at=min((at for at in times if at > now), default=NEVER),
    )


def _left_behind(view: View, node: Node, status: Status, pods: Sequence[Pod]) -> dict[str, PodNote]:
    left = {}
    for pod in pods:
        if not node.ready and view.now >= leftovers.overdue_at(pod):
            left[pod.uid] = leftovers.unconfirmed(pod)
        elif token(pod) in status.checkpoint.returned and not pod.terminating:
            left[pod.uid] = leftovers.returns(pod)
    if last := last_drainer(
        pods, node, view.surroundings, lambda p: view.ledger.is_leaving(p, view.now)
    ):
        left[last.uid] = leftovers.last_drainer(last)
    return left


def _uncordon(view: View, node: Node | None) -> Decision:
    drainage = view.drainage
    ruling = may_uncordon(drainage.spec.node_name, node, drainage, filter(None, [view.rival]))
    cordon = Cordon(False, None) if ruling.result is Uncordon.ALLOWED else None
    status = report.with_condition(
        drainage.status,
        "Uncordoned",
        ruling.result,
        ruling.message,
        view.now,
        ruling.ends_schedulable,
    )
    return Decision(status, Evidence.OBJECTS, cordon)


def _judged(view: View) -> list[Verdict]:
    return [judge(pod, view.drainage.spec) for pod in view.pods or ()]


def _has_touched(view: View, status: Status) -> bool:
    stored = view.drainage.status.checkpoint
    return bool(status.pods and status.pods.removed) or any(
        pod.terminating or pod.release or view.ledger.may_be_done(pod, view.now)
        for pod in view.pods or ()
        if token(pod) in stored.pods
    )


def _was_uncordoned(node: Node, uid: str, checkpoint: Checkpoint) -> bool:
    if node.cordon_label == uid:
        return node.cordon_owner != uid
    return not node.unschedulable and (checkpoint.checked or checkpoint.found_cordoned)
