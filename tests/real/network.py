"""The cluster's network. This process's namespace holds the API server, and is the router."""

import subprocess
from pathlib import Path

from webhook.sandbox.waiting import SandboxError

API_SERVER = "10.77.0.1"
PODS = "10.78.0.0/16"
SERVICES = "10.79.0.0/24"
API_SERVICE = "10.79.0.1"


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


def set_up():
    if subprocess.check_output(["ip", "-oneline", "address"]):
        raise SandboxError("this network is in use; start real nodes through tests.real.isolate")
    ip("link", "set", "lo", "up")
    ip("address", "add", API_SERVER, "dev", "lo")
    # A packet needs some route before kube-proxy's rules can give it its real destination.
    ip("route", "add", SERVICES, "dev", "lo", "src", API_SERVER)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


class Link:
    """The addresses of one node, and the veth pair that joins it to the others."""

    def __init__(self, number):
        self.gateway, self.address = f"10.77.{number}.1", f"10.77.{number}.2"
        self.pods = f"10.78.{number}.0/24"
        self._device = f"node{number}"

    def connect(self, pid):
        """To the network namespace of this process."""
        ip("link", "add", self._device, "type", "veth", "peer", "eth0", "netns", str(pid))
        ip("address", "add", f"{self.gateway}/24", "dev", self._device)
        ip("link", "set", self._device, "up")
        ip("route", "add", self.pods, "via", self.address)

    def disconnect(self):
        ip("link", "delete", self._device)
