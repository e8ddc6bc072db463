"""`--exec`: run the user's command for a drained node, and see the node return."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.node import Node
from webhook.plugin.cluster.answers import ANSWER_SECONDS, POLL_SECONDS, is_transient
from webhook.plugin.errors import Problem, explain
from webhook.plugin.work import shell
from webhook.policy.marks import is_drained

T = TypeVar("T")
Report = Callable[[str], None]

# ssh exits with this when the reboot cuts it off. The boot ID will tell the truth.
SSH_CUT_OFF = 255
# A reboot takes minutes, so the polls slow down to this.
SLOWEST_POLL_SECONDS = 2


def has_ended_well(exit_code: int, reboots: bool) -> bool:
    return exit_code == 0 or (reboots and exit_code == SSH_CUT_OFF)


@dataclass(frozen=True)
class NodeCommand:
    command: str
    reboots: bool
    settle_seconds: int
    ready_timeout: int  # 0 waits for ever

    def run(self, client: Client, name: str, report: Report) -> None:
        """Returns once the node is back. It never uncordons."""
        before = with_retries(lambda: _read(client, name), report)
        if not is_drained(before):
            raise Problem(
                "--exec was not run, as the node is no longer drained (was it uncordoned?); "
                "drain it again"
            )
        self.check(self.execute(name, report))
        report(f"waiting for the node to {'reboot and be' if self.reboots else 'be'} Ready")
        self.await_return(client, name, before.boot_id)

    def check(self, exit_code: int) -> None:
        if not has_ended_well(exit_code, self.reboots):
            raise Problem(f"the command exited with {exit_code}; the node stays cordoned")

    def execute(self, node: str, report: Report) -> int:
        report("running the command")
        return shell.run(self.command, node, lambda line: report(f"| {line}"))

    def await_return(
        self,
        client: Client,
        name: str,
        old_boot_id: str,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        """A node that is going down looks Ready for a while, so Ready alone proves nothing."""
        began, was_down, has_rebooted = time.monotonic(), False, False
        while (waited := time.monotonic() - began) < (self.ready_timeout or float("inf")):
            if not is_wanted():
                return
            try:
                node = _read(client, name)
            except ApiError as error:
                if not is_transient(error):
                    raise
            else:
                was_down = was_down or not node.ready
                has_rebooted = node.boot_id != old_boot_id
                has_settled = not self.reboots and (was_down or waited >= self.settle_seconds)
                if node.ready and (has_rebooted or has_settled):
                    return
            time.sleep(min(POLL_SECONDS + waited / 10, SLOWEST_POLL_SECONDS))
        if self.reboots and not (was_down or has_rebooted):
            raise Problem(
                f"the node had not rebooted after {self.ready_timeout} s, and stays cordoned; "
                f"check the command, since ssh also exits with {SSH_CUT_OFF} when it cannot connect"
            )
        raise Problem(
            f"the node was not back after {self.ready_timeout} s, and stays cordoned; check it"
        )


def with_retries(call: Callable[[], T], report: Report) -> T:
    """The API server or the webhook may have been on the node that has just rebooted."""
    deadline, reported = time.monotonic() + ANSWER_SECONDS, ""
    while True:
        try:
            return call()
        except ApiError as error:
            if not is_transient(error) or time.monotonic() > deadline:
                raise
            if (why := explain(error)) != reported:
                report(f"will try again: {why}")
            reported = why
        time.sleep(1)


def _read(client: Client, name: str) -> Node:
    return Node.parse(client.get(paths.named(paths.NODES, name)))
