"""Reaching the cluster: through kubectl where there is one."""

import contextlib
import shutil
import socket
from collections.abc import Iterator

import click

from webhook.kube import kubectl_proxy, paths
from webhook.kube.client import Client
from webhook.plugin.errors import Problem
from webhook.plugin.flags import cluster_flags

AGENT = "kubectl-drainage"
# How long a request waits while the API server says to come back later.
THROTTLE_SECONDS = 60
# The first request may wait for someone to type a password, or to log in with a browser.
LOGIN_SECONDS = 300
_DISCOVERY = paths.DRAINAGES.rpartition("/")[0]


@contextlib.contextmanager
def connect(may_prompt: bool = True) -> Iterator[Client]:
    given = click.get_current_context().meta
    if given.get("as_group") and not given.get("as"):
        raise Problem("--as-group needs a user; add --as")
    kubectl = shutil.which("kubectl")
    if kubectl and hasattr(socket, "AF_UNIX"):
        with kubectl_proxy.start(kubectl, cluster_flags(), may_prompt) as proxy:
            client = Client(proxy, AGENT, THROTTLE_SECONDS)
            if proxy.runs_login and may_prompt:
                client.send("GET", _DISCOVERY, timeout=LOGIN_SECONDS)
            yield client
    else:
        from webhook.kube.kubeconfig import load_as_kubectl_would

        direct = load_as_kubectl_would(
            given.get("kubeconfig"),
            given.get("context"),
            given.get("as"),
            given.get("as_group", ()),
        )
        yield Client(direct, AGENT, THROTTLE_SECONDS)


def check_installed(client: Client) -> None:
    """By discovery, which needs no role."""
    if client.find(_DISCOVERY) is None:
        raise Problem(
            "Drainage is not installed in this cluster; an admin can run "
            "`kubectl drainage manifests --image IMAGE | kubectl apply -f -`"
        )
