"""A way to the API server that a test can cut."""

import sys

from tests.support.scene import until
from webhook.sandbox.processes import free_port

# In a process of its own, so that stopping it cuts the connections that are open.
RELAY = """
import signal, sys
from webhook.sandbox.relay import Relay
Relay(("127.0.0.1", int(sys.argv[1]))).endpoints.append(("127.0.0.1", int(sys.argv[2])))
signal.pause()
"""


class Link:
    """`user` is the editor, by way of this link."""

    def __init__(self, scene):
        self._scene, self._port, self.user = scene, free_port(), f"{scene.name}-relayed"
        plane = scene.sandbox.plane
        plane.kubeconfig(self.user, plane.tokens["editor"], f"https://127.0.0.1:{self._port}")
        scene.defer(self.cut)
        self.mend()

    def cut(self):
        self._scene.sandbox.processes.stop("relay")

    def mend(self):
        sandbox = self._scene.sandbox
        ports = str(self._port), str(sandbox.plane.port)
        sandbox.processes.start("relay", [sys.executable, "-c", RELAY, *ports])
        until("the relay", lambda: self._scene.client(self.user).get("/version"))
