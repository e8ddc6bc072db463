"""Finding Maintenances, in a cluster that may be too old to have them."""

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_names import MAINTENANCE_UID
from webhook.model.meta import Json
from webhook.plugin.cluster import lookups
from webhook.plugin.errors import Problem
from webhook.plugin.typed.name import ObjectKind, TypedName


def named(client: Client, typed: TypedName) -> Json:
    """For a command that takes nothing but a Maintenance."""
    if not typed.may_be(ObjectKind.MAINTENANCE):
        raise Problem(f"this takes a Maintenance, not a {typed.kind}; write maintenance/NAME")
    if found := lookups.find(client, paths.MAINTENANCES, typed.name):
        return found
    raise Problem(
        f"there is no Maintenance {typed.name!r}; use a name from `kubectl get maintenances`"
    )


def if_meant(client: Client, typed: TypedName | None) -> Json | None:
    """For a command that also takes nodes and Drainages."""
    if typed is None or not typed.may_be(ObjectKind.MAINTENANCE):
        return None
    if typed.kind:
        return named(client, typed)
    name = typed.name
    try:
        found = lookups.find(client, paths.MAINTENANCES, name)
    except ApiError as error:
        if error.code != 403:
            raise
        return None
    if found and (
        lookups.visible_node(client, name) or lookups.find(client, paths.DRAINAGES, name)
    ):
        raise Problem(
            f"{name} is a Maintenance, and also a node or a Drainage; "
            f"write maintenance/{name}, node/{name} or drainage/{name}"
        )
    return found


def again(client: Client, seen: Maintenance) -> Maintenance:
    """As it is now."""
    body = client.find(paths.named(paths.MAINTENANCES, seen.name))
    if body is None or (now := Maintenance.parse(body)).uid != seen.uid:
        raise deleted(seen)
    return now


def deleted(seen: Maintenance) -> Problem:
    return Problem(
        f"Maintenance {seen.name} was deleted, which stops its drains; "
        "see `kubectl get nodes` for those that are still cordoned"
    )


def unfinished(client: Client) -> list[Maintenance]:
    """Oldest first."""
    try:
        found = map(Maintenance.parse, client.items(paths.MAINTENANCES))
    except ApiError as error:
        if error.code != 404:
            raise
        return []
    return sorted((m for m in found if not m.status.phase.ended), key=lambda m: m.created)


def its_drainages(maintenance: Maintenance) -> dict[str, str]:
    """The parameters of a list or a watch."""
    return {"labelSelector": f"{MAINTENANCE_UID}={maintenance.uid}"}
