"""`--exec`: run the user's command for a drained node, see the node return, and uncordon it."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.text import count
from webhook.plugin.answers import ANSWER_SECONDS, POLL_SECONDS, lift_cordon
from webhook.plugin.connection import is_passing
from webhook.plugin.errors import Problem, explain

T = TypeVar("T")


class Sighting(NamedTuple):
    ready: bool
    boot: str
    cordoned: bool


@dataclass(frozen=True)
class NodeCommand:
    client: Client
    command: str
    reboots: bool
    settle: int
    timeout: int

    def run(self, drainage: Drainage, tell: Callable[[str], None]) -> str:
        """Returns the last word. A `Problem` leaves the node cordoned."""
        name = drainage.spec.node_name
        if left := drainage.status.left_behind:
            raise Problem(f"--exec was not run, with {count(len(left), 'pod')} left; see to them")
        before = _patiently(lambda: self._look(name), tell)
        if not before.cordoned:
            raise Problem("--exec was not run, as someone uncordoned the node; drain it again")
        tell("running the command")
        code = self._execute(name, tell)
        # ssh exits with 255 when the reboot cuts it off, and the boot ID will tell the truth.
        if code and not (self.reboots and code == 255):
            raise Problem(f"the command exited with {code}; the node stays cordoned")
        tell(f"waiting for the node to {'reboot and ' * self.reboots}be Ready")
        self._await_return(name, before.boot)
        done, words = _patiently(lambda: lift_cordon(self.client, drainage), tell)
        if not done:
            raise Problem(words)
        return words

    def _execute(self, node: str, tell: Callable[[str], None]) -> int:
        with subprocess.Popen(
            self.command,
            shell=True,
            env={**os.environ, "NODE": node},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            for line in process.stdout or ():
                tell(f"| {line}")
        return process.returncode

    def _await_return(self, name: str, boot: str) -> None:
        """A node that is going down looks Ready for a while, so Ready alone proves nothing."""
        began, went_down = time.monotonic(), False
        while (waited := time.monotonic() - began) < (self.timeout or float("inf")):
            try:
                now = self._look(name)
            except ApiError as error:
                if not is_passing(error):
                    raise
            else:
                went_down |= not now.ready
                unharmed = not self.reboots and (went_down or waited >= self.settle)
                if now.ready and (now.boot != boot or unharmed):
                    return
            time.sleep(min(POLL_SECONDS + waited / 10, 2))
        raise Problem(f"the node was not back after {self.timeout} s, and stays cordoned; check it")

    def _look(self, name: str) -> Sighting:
        obj = self.client.get(paths.named(paths.NODES, name))
        node, boot = Node.parse(obj), obj["status"].get("nodeInfo", {}).get("bootID", "")
        return Sighting(node.ready, boot, node.unschedulable)


def _patiently(call: Callable[[], T], tell: Callable[[str], None]) -> T:
    """The API server or the webhook may have been on the node that has just rebooted."""
    deadline, said = time.monotonic() + ANSWER_SECONDS, ""
    while True:
        try:
            return call()
        except ApiError as error:
            if not is_passing(error) or time.monotonic() > deadline:
                raise
            if (why := explain(error)) != said:
                tell(f"will try again: {why}")
            said = why
        time.sleep(1)
