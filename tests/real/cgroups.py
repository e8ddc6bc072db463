"""The nodes' control groups, in each cgroup v1 hierarchy, under those of this process.

As a program, it removes the group that its argument names once its input closes.
"""

import contextlib
import os
import sys
from pathlib import Path

from webhook.sandbox.waiting import wait_for


def own():
    """The folder of this process's group in each hierarchy."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return [
        Path("/sys/fs/cgroup", controllers.removeprefix("name="), path.lstrip("/"))
        for _, controllers, path in lines
        if controllers
    ]


def create(name):
    """Returns its folders."""
    groups = [parent / name for parent in own()]
    for group in groups:
        group.mkdir(exist_ok=True)
        # A cpuset starts with no processor and no memory, and takes no process until it has some.
        for setting in ("cpuset.cpus", "cpuset.mems"):
            if (group / setting).exists():
                (group / setting).write_text((group.parent / setting).read_text())
    return groups


def remove(name):
    """Waits for the processes in it to end."""
    groups = [parent / name for parent in own()]

    def are_gone():
        for group in groups:
            for folder, _, files in os.walk(group, topdown=False):
                with contextlib.suppress(OSError):
                    # runc freezes a container for a moment, and a frozen process cannot die.
                    if "freezer.state" in files:
                        Path(folder, "freezer.state").write_text("THAWED")
                    os.rmdir(folder)
        return not any(group.exists() for group in groups)

    wait_for(f"the processes of the cgroup {name} to end", are_gone, seconds=300, every=0.2)


if __name__ == "__main__":
    sys.stdin.read()
    remove(sys.argv[1])
