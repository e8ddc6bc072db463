"""The agent's loop: it reports that its node wants a reboot, and reboots it when that is due."""

import logging
import threading
from typing import Protocol

from webhook.agent.consent import objection
from webhook.kube import paths
from webhook.kube.client import STRATEGIC, Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import format_time
from webhook.model.node import Node

log = logging.getLogger(__name__)
NAME = "drainage-agent"
# The file is only looked at, and a reboot that an update wants is never a matter of seconds.
LOOK_SECONDS = 2.0
_READINGS = {
    "True": ("RebootRequired", "/run/reboot-required exists"),
    "False": ("NoRebootRequired", "/run/reboot-required does not exist"),
    "Unknown": ("AgentStopped", f"{NAME} has stopped"),
}


class Machine(Protocol):
    boot_id: str

    def wants_reboot(self) -> bool: ...

    def reboot(self) -> None: ...


class Agent:
    def __init__(
        self, client: Client, node_name: str, host: Machine, look_seconds: float = LOOK_SECONDS
    ) -> None:
        self._client, self._name, self._host = client, node_name, host
        self._look_seconds, self._wake = look_seconds, threading.Event()
        self._stopping = self._reported = self._rebooting = False
        self._said = ""
        own = {"fieldSelector": f"metadata.name={node_name}"}
        self._nodes = Informer(client, paths.NODES, Node.parse, own, lambda *_: self._wake.set())

    def run(self) -> None:
        """Until `stop`."""
        self._nodes.start()
        while not self._stopping:
            self._wake.clear()
            self._step()
            self._wake.wait(self._look_seconds)
        self._nodes.stop()

    def stop(self) -> None:
        """Safe in a signal handler, since it takes no lock."""
        self._stopping = True

    def take_leave(self) -> None:
        """No drain is to count on an agent that has gone."""
        try:
            self._report("Unknown")
        except ApiError as error:
            log.warning("cannot set %s to Unknown: %s", names.REBOOT_REQUIRED, error)

    def readiness(self) -> str | None:
        """A node is whole only with this pod Ready, so its condition is then of this boot."""
        return None if self._reported else f"has not set {names.REBOOT_REQUIRED} yet"

    def _step(self) -> None:
        if (node := self._nodes.get(self._name)) is None:
            return
        try:
            wanted = str(self._host.wants_reboot())
            if not any(each[:2] == (names.REBOOT_REQUIRED, wanted) for each in node.readings):
                self._report(wanted)
            self._reported = True
            if (drainage := node.annotations.get(names.REBOOT)) and not self._rebooting:
                self._answer(drainage)
        except ApiError as error:
            self._say(f"cannot go on for now: {error}")

    def _report(self, status: str) -> None:
        (reason, message), now = _READINGS[status], format_time(self._client.clock.now())
        condition = {
            "type": names.REBOOT_REQUIRED,
            "status": status,
            "reason": reason,
            "message": message,
            "lastHeartbeatTime": now,
            "lastTransitionTime": now,
        }
        path = f"{paths.named(paths.NODES, self._name)}/status"
        self._nodes.put(
            self._client.patch(path, {"status": {"conditions": [condition]}}, STRATEGIC)
        )
        log.info(message)

    def _answer(self, name: str) -> None:
        """Anyone who may annotate a Node can ring, so only fresh reads of both decide."""
        drainage = Drainage.parse(self._client.get(paths.named(paths.DRAINAGES, name)))
        node = Node.parse(self._client.get(paths.named(paths.NODES, self._name)))
        if why := objection(drainage, node, self._host.boot_id, self._client.clock.now()):
            self._say(f"no reboot for Drainage {name}: {why}")
            return
        self._say(f"rebooting for Drainage {name}, requested by {drainage.requested_by}")
        self._rebooting = True
        self._host.reboot()

    def _say(self, words: str) -> None:
        """Once, however many steps find the same."""
        if words != self._said:
            self._said = words
            log.info(words)
