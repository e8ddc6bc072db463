"""Waits for a drain, an outage or a Maintenance to end, and chooses the exit code."""

from webhook.kube.client import Client
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.roll_status import RollPhase
from webhook.model.status import Phase
from webhook.plugin.cluster import lookups, sidecar, targets
from webhook.plugin.cluster.following import Follower, Watched
from webhook.plugin.cluster.lookups import Subject
from webhook.plugin.errors import NO_SIDECAR, Declined, Problem
from webhook.plugin.parsing.name import TypedName
from webhook.plugin.show import advice
from webhook.plugin.show.rows import ENDED_STATES
from webhook.plugin.show.screen import dump, err, is_attended, suggest, text
from webhook.plugin.show.wording import headline, why_not_drained
from webhook.plugin.spec_flags import ExecCommand
from webhook.policy.marks import is_drained
from webhook.policy.outcome import is_fully_drained, shortfall


def has_ended(subject: Subject) -> bool:
    """Whether a roll or a Drainage has ended. With `then`, a Drainage ends when its outage does."""
    if isinstance(subject, Drainage) and subject.spec.then and subject.outage:
        return subject.outage.state in ENDED_STATES
    return subject.status.phase.ended


def has_ended_well(subject: Subject) -> bool:
    """Whether it ended in a way that deserves exit code 0."""
    if isinstance(subject, Roll):
        status = subject.status
        if status.conditions:
            return status.holds("Ready")
        # It ended under a version that had no conditions.
        return status.phase is RollPhase.SUCCEEDED and not status.in_state(State.SKIPPED)
    if subject.spec.then:
        return subject.outage is not None and subject.outage.state is State.DONE
    # A script may switch the machine off next, unless it asked for only some of the pods.
    is_attached = subject.status.attached_volumes and not subject.spec.pod_selector
    return subject.status.phase is Phase.SUCCEEDED and not (
        subject.status.left_behind or is_attached
    )


def for_end(
    client: Client,
    body: Json,
    output: str | None,
    command: ExecCommand | None = None,
    timeout: int = 0,
) -> int:
    """Follows a Maintenance or one outage to its end, and returns the exit code.

    Without a terminal it also stops at a stuck roll, as nobody is there to help.
    """
    if body["kind"] == "MaintenancePolicy":
        raise Problem(
            f"a policy never ends; use `status policy/{body['metadata']['name']} --watch`"
        )

    def is_over(watched: Watched) -> bool:
        roll, runner = watched.subject, follower.runner
        if isinstance(roll, Roll) and roll.is_current and roll.status.holds("Stalled"):
            has_failed = runner is not None and runner.has_failed(roll, watched.drainages)
            return has_failed or not is_attended() or has_ended(roll)
        return has_ended(roll)

    with Follower(client, output, command) as follower:
        last = follower.until(body, is_over, timeout)
    subject = last.subject
    if output:
        dump({"items": [last.body]}, output)
    if last.is_deleted:
        return 1
    if isinstance(subject, Roll):
        follower.console.print(text(headline(subject), "bold"))
        latest = {each.drainage for each in subject.status.nodes}
        logs = advice.failed_task_logs(each for each in last.drainages if each.name in latest)
        for way in (*logs, *advice.next_steps(subject, command)):
            suggest(*way)
    if follower.active:
        err.print(text(f"--timeout has passed, and {subject.ref} goes on"))
    if not has_ended(subject):
        for way in advice.after_leaving(subject, command):
            suggest(*way)
    return 0 if has_ended(subject) and has_ended_well(subject) else 1


def for_drain(client: Client, typed: TypedName, timeout: int, output: str | None) -> int:
    """Waits for a Drainage, or a node's newest one, and returns 0 if the node is fully drained."""
    stored = lookups.stored_drainages(client)
    target = targets.resolve(client, typed, [drainage for drainage, _ in stored])
    if not (bodies := [body for each, body in stored if target.covers(each) and not each.restored]):
        raise Declined(f"There is no Drainage of {target.node} to wait for.")
    with Follower(client, output) as follower:
        last = follower.until(bodies[-1], lambda each: each.subject.status.phase.ended, timeout)
    if output:
        dump({"items": [last.body]}, output)
    if last.is_deleted:
        return 1
    drainage = Drainage.parse(last.body)
    if why := _why_not(client, drainage, by_node=not target.drainage):
        follower.console.print(text(f"{target.node} is not known to be fully drained: {why}"))
        return 1
    follower.console.print(text(f"{drainage.ref} fully drained {target.node}"))
    return 0


def _why_not(client: Client, drainage: Drainage, by_node: bool) -> str:
    """Returns why the node is not known to be fully drained, or an empty string."""
    spec, status = drainage.spec, drainage.status
    if not status.phase.ended:
        return f"--timeout has passed, and {drainage.ref} goes on"
    if not is_fully_drained(spec, status):
        if status.outcome == "Succeeded" and (missing := shortfall(spec, status)):
            return f"{drainage.ref} succeeded, but {why_not_drained(missing, status)}"
        return f"{drainage.ref} ended as {status.outcome}"
    node = lookups.visible_node(client, spec.node_name)
    # Once the node is back in service, `wait DRAINAGE` only asks how that drain ended.
    return why_no_longer(client, drainage) if by_node or (node and node.unschedulable) else ""


def why_no_longer(client: Client, drainage: Drainage) -> str:
    """Returns why a node that was drained may not be so now, or an empty string.

    With no sidecar running, a pod may have landed unseen.
    """
    if not sidecar.confirm_alive(client):
        return NO_SIDECAR
    node = lookups.read_node(client, drainage.spec.node_name)
    if node is None or not is_drained(node):
        return f"{drainage.ref} drained it, but that no longer holds; drain it again"
    return ""
