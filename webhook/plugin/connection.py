"""Reaching the cluster, and finding nodes and Drainages in it."""

import logging
from collections.abc import Mapping, Sequence
from logging.handlers import BufferingHandler
from typing import Any

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.plugin.errors import Problem

AGENT = "kubectl-drainage"


def connect(given: Mapping[str, Any]) -> Client:
    if given.get("as_group") and not given.get("as"):
        raise Problem("--as-group needs a user; add --as")
    # The loader only logs a credential plugin's failure, and goes on with no credentials.
    heard = BufferingHandler(100)
    heard.setLevel(logging.ERROR)
    logging.getLogger().addHandler(heard)
    try:
        settings = (given.get(key) for key in ("kubeconfig", "context", "as"))
        path, context, user = settings
        client = Client.from_kubeconfig(AGENT, path, context, user, given.get("as_group", ()))
    finally:
        logging.getLogger().removeHandler(heard)
    if heard.buffer:
        why = heard.buffer[0].getMessage()
        raise Problem(f"the kubeconfig's credential plugin failed ({why}); log in again")
    return client


def check_installed(client: Client) -> None:
    """By discovery, which needs no role."""
    client.get(paths.DRAINAGES.rpartition("/")[0])


def choose_nodes(client: Client, named: Sequence[str], selector: str | None) -> list[str]:
    if bool(named) == bool(selector):
        raise Problem("name the nodes or give -l SELECTOR, but not both")
    if not selector:
        return list(dict.fromkeys(named))
    found = client.items(paths.NODES, {"labelSelector": selector})
    if not found:
        raise Problem(f"no node matches {selector!r}; see `kubectl get nodes --show-labels`")
    return sorted(each["metadata"]["name"] for each in found)


def read_node(client: Client, name: str) -> Node | None:
    obj = client.find(paths.named(paths.NODES, name))
    return Node.parse(obj) if obj else None


def drainages_of(client: Client, node: str) -> list[Drainage]:
    """Oldest first."""
    found = (Drainage.parse(each) for each in client.items(paths.DRAINAGES))
    return sorted((d for d in found if d.spec.node_name == node), key=lambda d: d.age_order)


def is_passing(error: ApiError) -> bool:
    """An API server that is starting also says 401, 403 and 404 for a moment."""
    return error.code not in (400, 422) and "denied the request" not in error.message
