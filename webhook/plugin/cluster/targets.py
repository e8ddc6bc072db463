"""Finds what the names or the selector on a command line stand for.

A wrong name stops the command before it has done anything.
"""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.roll_spec import RollKind
from webhook.model.selector import is_subdomain
from webhook.plugin.cluster import lookups
from webhook.plugin.errors import Problem
from webhook.plugin.parsing.name import ObjectKind, TypedName
from webhook.policy.admission.naming import probably_meant

_ROLL_KINDS = {ObjectKind(each.short): each for each in RollKind}


class Target(NamedTuple):
    """A node with all its Drainages, or just one of them."""

    node: str
    drainage: str = ""

    def covers(self, drainage: Drainage) -> bool:
        return drainage.spec.node_name == self.node and self.drainage in ("", drainage.name)


def choose(
    client: Client, typed: Sequence[TypedName], selector: str | None, known: Sequence[Drainage]
) -> list[Target]:
    """Returns the nodes or Drainages that the names or the selector stand for."""
    if selected := _selected(client, typed, selector):
        return [Target(node) for node in selected]
    return list(dict.fromkeys(resolve(client, each, known) for each in typed))


def choose_nodes(client: Client, typed: Sequence[TypedName], selector: str | None) -> list[str]:
    """Returns the nodes for a new drain.

    This needs no right to list, as the webhook checks names.
    """
    if selected := _selected(client, typed, selector):
        return selected
    return list(dict.fromkeys(_node_to_drain(client, each) for each in typed))


def resolve(client: Client, typed: TypedName, known: Sequence[Drainage]) -> Target:
    """Returns what a name stands for.

    `known` has all Drainages, whose records may name a node that has been deleted.
    """
    _refuse_roll(typed)
    name = typed.name
    named = next((d for d in known if d.name == name and typed.may_be(ObjectKind.DRAINAGE)), None)
    is_node = typed.may_be(ObjectKind.NODE) and (
        any(each.spec.node_name == name for each in known)
        or lookups.visible_node(client, name) is not None
    )
    if is_node and named and named.spec.node_name != name:
        raise Problem(
            f"{name} is a node, and also a Drainage of {named.spec.node_name}; "
            f"write node/{name} or drainage/{name}"
        )
    if is_node:
        return Target(name)
    if named:
        return Target(named.spec.node_name, name)
    if typed.kind is ObjectKind.DRAINAGE:
        raise _no_such_drainage(name)
    policy = lookups.unless_forbidden(lambda: lookups.find(client, paths.POLICIES, name))
    if policy and not typed.kind:
        raise Problem(f"{name} is a MaintenancePolicy; write policy/{name}")
    nodes = lookups.visible_nodes(client)
    if nodes is None and is_subdomain(name):  # for all that this user can tell, it is a node
        return Target(name)
    meant = probably_meant(name, nodes or ())
    remedy = (
        f"did you mean {meant!r}?" if meant else "use a name from `kubectl get nodes,drainages`"
    )
    raise Problem(f"there is no {typed.kind or 'node or Drainage'} {name!r}; {remedy}")


def roll(client: Client, typed: TypedName) -> Json:
    """Returns the named roll, for a command that takes only rolls.

    A bare name is a Maintenance's.
    """
    if (kind := _ROLL_KINDS.get(typed.kind or ObjectKind.MAINTENANCE)) is None:
        raise Problem(f"this does not take a {typed.kind}; write maintenance/NAME or policy/NAME")
    if found := lookups.find(client, paths.rolls(kind), typed.name):
        return found
    is_policy = not typed.kind and lookups.find(client, paths.POLICIES, typed.name)
    remedy = f"write policy/{typed.name}" if is_policy else f"see `kubectl get {kind.plural}`"
    raise Problem(f"there is no {kind} {typed.name!r}; {remedy}")


def roll_if_meant(client: Client, typed: TypedName | None) -> Json | None:
    """Returns the named roll, or None if the name stands for a node or a Drainage."""
    if typed is None or typed.kind:
        return roll(client, typed) if typed and typed.kind in _ROLL_KINDS else None
    name = typed.name
    found = lookups.unless_forbidden(lambda: lookups.find(client, paths.MAINTENANCES, name))
    if found and (
        lookups.visible_node(client, name) or lookups.find(client, paths.DRAINAGES, name)
    ):
        raise Problem(
            f"{name} is a Maintenance, and also a node or a Drainage; "
            f"write maintenance/{name}, node/{name} or drainage/{name}"
        )
    return found


def _selected(client: Client, typed: Sequence[TypedName], selector: str | None) -> list[str]:
    """Returns the nodes that the selector matches, or none if nodes are named instead."""
    if bool(typed) == bool(selector):
        raise Problem(f"name the nodes or give -l SELECTOR{', but not both' if typed else ''}")
    if not selector:
        return []
    found = client.items(paths.NODES, {"labelSelector": selector})
    if not found:
        raise Problem(f"no node matches {selector!r}; see `kubectl get nodes --show-labels`")
    return sorted(each["metadata"]["name"] for each in found)


def _node_to_drain(client: Client, typed: TypedName) -> str:
    _refuse_roll(typed)
    if typed.kind is ObjectKind.NODE:
        return typed.name
    try:
        if typed.may_be(ObjectKind.NODE) and lookups.read_node(client, typed.name):
            return typed.name
        drainage = lookups.find(client, paths.DRAINAGES, typed.name)
    except ApiError as error:
        if error.code != 403 or typed.kind:
            raise
        return typed.name
    if drainage:
        return Drainage.parse(drainage).spec.node_name
    if typed.kind:
        raise _no_such_drainage(typed.name)
    if typed.name.lower() in ("true", "false"):
        raise Problem(
            f"there is no node {typed.name!r}; to give a switch a value, write it as --force=false"
        )
    return typed.name


def _refuse_roll(typed: TypedName) -> None:
    if typed.kind in _ROLL_KINDS:
        raise Problem(
            f"this takes nodes, not a {_ROLL_KINDS[typed.kind]}; "
            f"`kubectl drainage status {typed.kind}/{typed.name}` lists its nodes"
        )


def _no_such_drainage(name: str) -> Problem:
    return Problem(f"there is no Drainage {name!r}; use a name from `kubectl get drainages`")
