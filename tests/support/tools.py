"""helm, promtool and a newer etcd, fetched into the user's cache when a test first needs them."""

import os
import shutil
import subprocess

from tests.support import debian
from webhook.sandbox import binaries


def helm(*args, env=None):
    """Without an environment it is given no cluster. HELM_MAJOR=3 tests the older Helm."""
    major = os.environ.get("HELM_MAJOR", "4")
    folder = binaries.fetch_packages(f"helm-{major}", [f"kubernetes-helm {major}.*"])
    env = env or {**os.environ, "KUBECONFIG": os.devnull}
    return subprocess.run([folder / "helm", *args], env=env, capture_output=True, text=True)


def promtool():
    """conda-forge's prometheus has none. Newer releases of Debian give it a package of its own."""
    return shutil.which("promtool") or debian.program("promtool", ["promtool", "prometheus"])


def lua():
    """5.1, the version that Argo CD's interpreter implements."""
    return debian.program("lua5.1", ["lua5.1"])


def newer_etcd():
    """3.5.16. With conda-forge's 3.4, an API server cannot serve consistent lists from cache."""
    return debian.program("etcd", ["etcd-server"], suite="trixie")
