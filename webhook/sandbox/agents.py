"""A stand-in for the agent: its real loop, with its pod's token, on a simulated host."""

import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from webhook.agent.agent import NAME, Agent
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.direct import Direct
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.runtime import logs
from webhook.sandbox import objects
from webhook.sandbox.kubelets import SimulatedNode, SimulatedPod

_LOOK_SECONDS = 0.2


class SimulatedHost:
    """One boot of one node."""

    def __init__(
        self, client: Client, nodes: Informer[SimulatedNode], node: SimulatedNode, down: float
    ) -> None:
        self.boot_id = node.boot_id
        self._client, self._nodes, self._name, self._down = client, nodes, node.name, down

    def wants_reboot(self) -> bool:
        node = self._nodes.get(self._name)
        return node is not None and node.wants_reboot in (self.boot_id, objects.EVERY_BOOT)

    def reboot(self) -> None:
        objects.shut_down(self._client, self._name)
        time.sleep(self._down)
        objects.boot(self._client, self._name)


def run(connect: Callable[[str], Client], kubelets: Client, down_seconds: float) -> None:
    """Keeps an agent running for each of its pods whose node is up."""
    changed = threading.Event()
    nodes = Informer(kubelets, paths.NODES, SimulatedNode.parse, None, lambda *_: changed.set())
    pods = Informer(
        kubelets, paths.within(NAME, "pods"), SimulatedPod.parse, None, lambda *_: changed.set()
    )
    nodes.start()
    pods.start()
    running: dict[tuple[str, str], Agent] = {}
    while changed.wait():
        changed.clear()
        wanted = {
            (pod.uid, node.boot_id): (pod, node)
            for pod in pods.values()
            if (node := nodes.get(pod.node)) and node.ready and pod.grace is None
        }
        terminating = {pod.uid for pod in pods.values() if pod.grace is not None}
        for key in running.keys() - wanted.keys():
            (agent := running.pop(key)).stop()
            if key[0] in terminating:
                agent.take_leave()
        for key in wanted.keys() - running.keys():
            pod, node = wanted[key]
            try:
                client = connect(objects.token_of(kubelets, NAME, NAME, pod.name))
            except ApiError:  # the pod has just gone
                continue
            host = SimulatedHost(kubelets, nodes, node, down_seconds)
            running[key] = Agent(client, node.name, host, _LOOK_SECONDS)
            threading.Thread(target=running[key].run, daemon=True).start()


def _connect(token: str) -> Client:
    return Client(Direct.with_token(sys.argv[1], Path(sys.argv[2]), lambda: token), NAME)


if __name__ == "__main__":
    logs.configure()
    run(_connect, _connect(os.environ["TOKEN"]), float(sys.argv[3]))
