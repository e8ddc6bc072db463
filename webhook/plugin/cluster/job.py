"""One node's part in `start`: its Drainage, then the user's command, then the uncordon."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from rich.text import Text

from webhook.kube import drainages
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.status import Phase, Status
from webhook.plugin.cluster import lookups
from webhook.plugin.cluster.following import follow
from webhook.plugin.cluster.previews import Preview, preview_all
from webhook.plugin.cluster.uncordon import lift_cordon
from webhook.plugin.errors import Problem, explain
from webhook.plugin.flags import kubectl_line
from webhook.plugin.show.display import Row
from webhook.plugin.show.plan import finding_lines
from webhook.plugin.show.screen import text
from webhook.plugin.show.wording import why_not_drained
from webhook.plugin.work.node_command import NodeCommand, with_retries
from webhook.policy.outcome import Shortfall, shortfall


@dataclass(frozen=True)
class Options:
    """The flags of `start`."""

    spec: Json
    name: str | None
    by_selector: bool
    yes: bool
    follows: bool
    parallel: int
    command: NodeCommand | None
    output: str | None

    @property
    def skips_cordoned(self) -> bool:
        """Someone took such a node out of service, and the user did not pick it by name."""
        return self.by_selector and self.command is not None


class Job:
    """Once it has started, its thread writes the attributes and the main thread shows them."""

    def __init__(
        self, client: Client, preview: Preview, options: Options, body: Json | None = None
    ) -> None:
        """`body` is the Drainage, if an earlier run has made it."""
        self.node, self.body = preview.node, body
        self.row = Row(self.node, Status())
        self.exit_code: int | None = None
        self.skipped = False
        self.reports: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.interrupted = threading.Event()
        self._client, self._preview, self._options = client, preview, options
        self._was_cordoned = False

    def create(self, warn: Callable[[str], None]) -> None:
        """Leaves `body` empty if the node is skipped."""
        if self.body:
            return
        if self._options.command:
            node = lookups.read_node(self._client, self.node)
            self._was_cordoned = node is not None and node.unschedulable
        if self._was_cordoned and self._options.skips_cordoned:
            self.skipped = True
            warn(f"{self.node}: skipped, as someone has cordoned it meanwhile")
            return

        def warn_if_new(words: str) -> None:
            if words not in self._preview.warnings and not self._preview.repeats_plan(words):
                warn(f"{self.node}: {words}")

        spec = {**self._options.spec, "nodeName": self.node}
        self.body = drainages.create(self._client, spec, self._options.name, warn=warn_if_new)

    def refusal(self) -> Iterator[Text]:
        """Why the webhook has refused the drain as not safe. The first plan is out of date."""
        with contextlib.suppress(ApiError, Problem):  # the refusal stands without its findings
            (now,) = preview_all(self._client, [self.node], self._options.spec)
            yield from finding_lines(now)
        yield text(
            f"The drain of {self.node} was not started, as --on-harm is refuse and it is no longer "
            f"known to be safe; see `{kubectl_line('drainage', 'plan', self.node)}`, "
            "or use --on-harm warn"
        )

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        assert self.body  # it has been created
        try:
            for snapshot in follow(self._client, self.body):
                self.body, self.row = snapshot.body, snapshot.row
            succeeded = snapshot.drainage.status.phase is Phase.SUCCEEDED
            if succeeded and self._options.command:
                last_words = self._maintain(snapshot.drainage, self._options.command)
                self.row = self.row._replace(remark=last_words)
            elif succeeded:
                _check_detached(snapshot.drainage)
            self.exit_code = 0 if succeeded else 1
        except Exception as error:  # a thread has nobody to raise to
            status = replace(self.row.status, blockers=(), held=(), blockers_omitted=0)
            self.row = Row(self.node, status, explain(error), stopped=True)
            self.exit_code = 1 if isinstance(error, Problem) else 2

    def _maintain(self, drainage: Drainage, command: NodeCommand) -> str:
        """Returns the last words. A `Problem` leaves the node cordoned."""
        found_cordoned = drainage.status.found_cordoned or self._was_cordoned
        if found_cordoned and self._options.skips_cordoned:
            self.skipped = True
            return "--exec was skipped, as someone else had cordoned the node; it stays cordoned"
        if missing := shortfall(drainage.spec, drainage.status):
            why = why_not_drained(missing, drainage.status)
            raise Problem(f"--exec was not run, as the drain was not complete: {why}")
        self._stop_if_interrupted()
        command.run(self._client, self.node, self.reports.put)
        if found_cordoned:
            return "the command has run; the node stays cordoned, as it was before this drain"

        def uncordon() -> tuple[bool, str]:
            self._stop_if_interrupted()
            return lift_cordon(self._client, drainage)

        is_schedulable, words = with_retries(uncordon, self.reports.put)
        if not is_schedulable:
            raise Problem(words)
        return words

    def _stop_if_interrupted(self) -> None:
        if self.interrupted.is_set():
            raise Problem("interrupted; the node stays cordoned")


def _check_detached(drainage: Drainage) -> None:
    """A script may switch the machine off next, unless it asked for only some of the pods."""
    if drainage.status.attached_volumes and not drainage.spec.pod_selector:
        why = why_not_drained(Shortfall.VOLUMES_ATTACHED, drainage.status)
        raise Problem(f"the drain was not complete: {why}; drain the node again to check again")
