"""helm and promtool, fetched into the user's cache when a test first needs them."""

import functools
import os
import shutil
import subprocess

import pytest

from webhook.sandbox import binaries


def helm(*args, env=None):
    """Without an environment it is given no cluster. HELM_MAJOR=3 tests the older Helm."""
    major = os.environ.get("HELM_MAJOR", "4")
    folder = binaries.fetch_packages(f"helm-{major}", [f"kubernetes-helm {major}.*"])
    env = env or {**os.environ, "KUBECONFIG": os.devnull}
    return subprocess.run([folder / "helm", *args], env=env, capture_output=True, text=True)


@functools.cache
def promtool():
    """conda-forge's prometheus has no promtool, so this unpacks Debian's. It needs no root."""
    folder = binaries.cache() / "promtool"
    program = folder / "usr/bin/promtool"
    if found := shutil.which("promtool") or shutil.which(program):
        return found
    if not shutil.which("apt-get"):
        pytest.skip("put promtool on PATH")
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    private = ["-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]

    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    run("apt-get", *private, "update")
    # Newer releases have split it off.
    is_apart = run("apt-cache", *private, "search", "--names-only", "^promtool$")
    run("apt-get", *private, "download", "promtool" if is_apart else "prometheus")
    run("dpkg-deb", "--extract", next(folder.glob("*.deb")), ".")
    return program
