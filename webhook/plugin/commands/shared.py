"""What the commands have in common: the client, and the arguments that are names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from webhook.model.meta import Json
from webhook.plugin import flags
from webhook.plugin.typed.name import ObjectKind, TypedName, parse_names

if TYPE_CHECKING:
    from webhook.kube.client import Client


def open_client() -> "Client":
    """It is closed when the command ends."""
    from webhook.plugin.cluster import connection

    client = click.get_current_context().with_resource(connection.connect())
    connection.check_installed(client)
    return client


def complete_name(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from webhook.kube import paths
    from webhook.plugin.cluster.connection import connect

    name = TypedName.parse(typed)
    takes_maintenance = param.name == "attach" or ctx.command.name in ("pause", "resume")
    collection = {
        ObjectKind.NODE: paths.NODES,
        ObjectKind.DRAINAGE: paths.DRAINAGES,
        ObjectKind.MAINTENANCE: paths.MAINTENANCES,
    }[name.kind or (ObjectKind.MAINTENANCE if takes_maintenance else ObjectKind.NODE)]
    with ctx.scope(cleanup=False), connect(may_prompt=False) as client:
        found = [each["metadata"]["name"] for each in client.items(collection)]
    prefix = typed.removesuffix(name.name)
    return [prefix + each for each in found if each.startswith(name.name)]


def name_argument(name: str, nargs: int = 1, required: bool = False) -> flags.Decorator:
    def several(ctx: click.Context, param: click.Parameter, words: Sequence[str]) -> object:
        try:
            return parse_names(words)
        except ValueError as error:
            raise click.BadParameter(str(error)) from error

    read: Json = {"type": TypedName.parse} if nargs == 1 else {"callback": several}
    return click.argument(
        name, nargs=nargs, required=required, shell_complete=complete_name, **read
    )
