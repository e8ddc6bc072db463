"""One try at `--exec` for one node: claim it, run the command, record that, and release it."""

import threading
import uuid
from collections.abc import Callable, Set
from dataclasses import dataclass

from webhook.kube import maintenances, paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance, Then
from webhook.model.maintenance_status import NodeStatus
from webhook.plugin.cluster import lookups
from webhook.plugin.cluster.uncordon import lift_cordon
from webhook.plugin.errors import Problem, explain
from webhook.plugin.rolls import claims, finding
from webhook.plugin.rolls.rulings import Ruling, Situation, Step, rule
from webhook.plugin.work.node_command import NodeCommand, with_retries

CTRL_C_SECONDS = 1


@dataclass(frozen=True)
class Context:
    """What the tasks of one run share."""

    client: Client
    maintenance: Maintenance  # as it was when the run began
    command: NodeCommand
    user: str
    overridden: Set[str]
    stopped: threading.Event


class Task(threading.Thread):
    """It decides on fresh reads alone. Its thread writes the attributes, and the runner reads."""

    def __init__(self, context: Context, entry: NodeStatus, report: Callable[[str], None]) -> None:
        super().__init__(daemon=True)
        self.entry, self.remark = entry, ""
        self.ruling = Ruling(Step.NOTHING)
        self.error: Exception | None = None
        self.is_due = True  # the runner clears it when the Maintenance has moved on
        self._context, self._client, self._report = context, context.client, report
        self._claim_id = uuid.uuid4().hex

    def run(self) -> None:
        try:
            situation = with_retries(self._claim, self._report)
            if situation and self.ruling.step is Step.RUN:
                self._execute(situation.drainage)
                situation = with_retries(lambda: self._look(set()), self._report)
            if situation and self.ruling.step is Step.FINISH:
                self._finish(situation)
        except Exception as error:  # a thread has nobody to raise to
            self.error = error
            self._report(explain(error))
            self._pause()

    def _look(self, overridden: Set[str]) -> Situation | None:
        """Sets the ruling."""
        first = self._context.maintenance
        maintenance = finding.again(self._client, first)
        body = lookups.find(self._client, paths.DRAINAGES, self.entry.drainage)
        if body is None:
            why = f"the node cannot be claimed, as Drainage {self.entry.drainage} was deleted"
            self.ruling = Ruling(Step.HOLD, why)
            return None
        node = lookups.read_node(self._client, self.entry.name)
        situation = Situation(maintenance, Drainage.parse(body), claims.claim_in(body), node)
        # One that ended while it was paused cannot be resumed, so a later attach goes on.
        self.ruling = rule(situation, overridden, heeds_pause=not first.status.phase.ended)
        return situation

    def _claim(self) -> Situation | None:
        # Our own claim is there already if the reply to an earlier try was lost.
        situation = self._look({*self._context.overridden, self._claim_id})
        if situation and situation.node and self.ruling.step is Step.RUN:
            user, boot_id = self._context.user, situation.node.boot_id
            try:
                claims.take(self._client, situation.drainage, self._claim_id, user, boot_id)
            except ApiError as error:
                if error.code != 409:
                    raise
                self.ruling = Ruling(Step.HOLD)
        return situation

    def _execute(self, drainage: Drainage) -> None:
        command = self._context.command
        self._stop_if_interrupted()
        code = command.execute(self.entry.name, self._report)
        if code:  # Ctrl-C reaches the command too, and may end it before we have heard
            self._context.stopped.wait(CTRL_C_SECONDS)
        self._stop_if_interrupted()
        with_retries(
            lambda: claims.record(self._client, drainage, self._claim_id, code), self._report
        )
        command.check(code)

    def _finish(self, before: Situation) -> None:
        assert before.claim  # its command has ended well
        is_ours_to_release = before.maintenance.spec.then is Then.AWAIT_RELEASE
        if is_ours_to_release:
            self.remark = "waiting for the node to be Ready"
        self._context.command.await_return(
            self._client, self.entry.name, before.claim.boot_id, lambda: self.is_due
        )
        if is_ours_to_release and self.is_due:
            with_retries(lambda: self._release(before), self._report)

    def _release(self, before: Situation) -> None:
        now = self._look(set())
        if now is None or self.ruling.step is not Step.FINISH:
            return
        if now.claim != before.claim:  # it has been run again, so the wait starts over
            self.ruling = Ruling(Step.HOLD)
            return
        self._stop_if_interrupted()
        is_schedulable, words = lift_cordon(self._client, now.drainage)
        if not is_schedulable:
            raise Problem(words)

    def _pause(self) -> None:
        if self._context.stopped.is_set():
            return

        def pause() -> None:
            now = finding.again(self._client, self._context.maintenance)
            if not (now.status.phase.ended or now.cancel):
                maintenances.pause(self._client, now)
                self._report(f"paused Maintenance {now.name}")

        try:
            with_retries(pause, self._report)
        except (ApiError, Problem) as error:
            self._report(f"cannot pause the Maintenance: {explain(error)}")

    def _stop_if_interrupted(self) -> None:
        if self._context.stopped.is_set():
            raise Problem("interrupted; the node stays cordoned")
