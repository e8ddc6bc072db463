"""Debian's programs, unpacked into the user's cache, so that the machine gets no new service."""

import os
import subprocess
import sysconfig

from webhook.sandbox import binaries


def unpack(name, packages):
    """The root of these packages, and of those that they need and this machine lacks."""
    folder = binaries.cache() / name
    root, complete = folder / "root", folder / "complete"
    if complete.exists():
        return root
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    private = [f"Dir::State::Lists={folder}/lists", f"Dir::Cache={folder}", "Debug::NoLocking=1"]
    private.append("APT::Sandbox::User=root")  # apt's own user cannot write to the cache
    apt = ["apt-get", "-qq", *(f"--option={each}" for each in private)]
    fetch = ["install", "--download-only", "--reinstall", "--no-install-recommends"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, *fetch, *packages], check=True)
    for package in folder.glob("archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    complete.touch()
    return root


def libraries(root):
    return root / "usr/lib" / sysconfig.get_config_var("MULTIARCH")


def environment(root):
    """For a command that is to find the programs and libraries under this root."""
    programs = [f"{root}/{each}" for each in ("usr/sbin", "usr/bin", "sbin", "bin")]
    return {
        **os.environ,
        "PATH": os.pathsep.join([*programs, os.environ["PATH"]]),
        "LD_LIBRARY_PATH": str(libraries(root)),
    }
