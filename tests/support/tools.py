"""helm, promtool and a newer etcd, fetched into the user's cache when a test first needs them."""

import fcntl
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


def promtool():
    """conda-forge's prometheus has none. Newer releases of Debian give it a package of its own."""
    return shutil.which("promtool") or _from_debian("promtool", ["promtool", "prometheus"])


def newer_etcd():
    """3.5.16. With conda-forge's 3.4, an API server cannot serve consistent lists from cache."""
    return _from_debian("etcd", ["etcd-server"], suite="trixie")


def _from_debian(name, packages, suite=None):
    """A program from the first of these packages that exists. It needs no root."""
    folder = binaries.cache() / f"debian-{name}"
    program = folder / "usr/bin" / name
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            _unpack(folder, packages, suite)
            (folder / "complete").touch()
    return program


def _unpack(folder, packages, suite):
    if not shutil.which("apt-get"):
        pytest.skip(f"{packages[0]} comes from Debian, and this machine has no apt-get")

    def run(*command):
        return subprocess.check_output(command, cwd=folder, text=True)

    options = [f"Dir::State::Lists={folder}/lists", f"Dir::Cache={folder}"]
    if suite:
        # The machine's own mirror, in a source list that only these commands read.
        targets = ["indextargets", "--no-release-info", "--format=$(REPO_URI)", "Component: main"]
        mirrors = run("apt-get", *targets).split()
        mirror = next((each for each in mirrors if each.endswith("/debian/")), None)
        if mirror is None:
            pytest.skip(f"{packages[0]} comes from Debian, and apt has no mirror of it")
        (folder / "sources.list").write_text(f"deb {mirror} {suite} main\n")
        options += [f"Dir::Etc::SourceList={folder}/sources.list", "Dir::Etc::SourceParts=-"]
    private = [f"--option={each}" for each in options]
    run("apt-get", *private, "update")
    known = run("apt-cache", *private, "pkgnames").split()
    run("apt-get", *private, "download", next(each for each in packages if each in known))
    run("dpkg-deb", "--extract", next(folder.glob("*.deb")), ".")
