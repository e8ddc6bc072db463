"""The node under the agent's pod: one file to look for, and one signal to send.

Only root may signal systemd, but root could also open the container runtime's socket in /run. So a
child keeps root, and can do nothing but send that signal once. The rest runs as an ordinary user.
"""

import os
from pathlib import Path

# Where the DaemonSet mounts the node's /run, and the file from which the kubelet has its boot ID.
RUN, BOOT_ID = Path("/host/run"), Path("/host/boot_id")
USER = 65532
# SIGRTMIN+5 as systemd counts, whatever this image's C library does: reboot in good order.
_REBOOT = 39


class Unfit(Exception):
    """This is no place for the agent."""


class SystemdHost:
    def __init__(self) -> None:
        """Forks and gives up root, so it must come before any thread."""
        _check()
        self.boot_id = BOOT_ID.read_text().strip()
        asked, self._ask = os.pipe()
        self._child = os.fork()
        if not self._child:
            os.close(self._ask)
            _reboot_when(asked)
        os.close(asked)
        os.setgroups([])
        os.setresgid(USER, USER, USER)
        os.setresuid(USER, USER, USER)

    def wants_reboot(self) -> bool:
        return os.path.lexists(RUN / "reboot-required")

    def reboot(self) -> None:
        os.write(self._ask, b"!")
        if os.waitpid(self._child, 0)[1]:
            raise Unfit("systemd could not be asked to reboot; see the node's audit log")


def _check() -> None:
    if not (RUN.is_dir() and BOOT_ID.is_file()):
        raise Unfit(f"{RUN} and {BOOT_ID} are not mounted; run it only as the shipped DaemonSet")
    if (first := Path("/proc/1/comm").read_text().strip()) != "systemd":
        raise Unfit(f"the first process is {first}; it needs hostPID, on a node that runs systemd")
    try:
        os.kill(1, 0)  # sends nothing
    except PermissionError as error:
        raise Unfit("it may not signal systemd; it needs root, and no AppArmor profile") from error


def _reboot_when(asked: int) -> None:
    """The child's whole life. The pipe closes when the agent ends."""
    try:
        if os.read(asked, 1):
            os.kill(1, _REBOOT)
        os._exit(0)
    finally:
        os._exit(1)
