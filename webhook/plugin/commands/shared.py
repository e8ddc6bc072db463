"""What the commands have in common: the client, arguments that take names, and some flags."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from webhook.kube.errors import Unreachable
from webhook.model.meta import Json
from webhook.model.selector import is_subdomain
from webhook.plugin import flags, spec_flags
from webhook.plugin.errors import NO_SIDECAR, Problem
from webhook.plugin.parsing.name import ObjectKind, TypedName, parse_names
from webhook.plugin.spec_flags import Request

if TYPE_CHECKING:
    from webhook.kube.client import Client


Names = tuple[TypedName, ...]

# The parts of `--help` that several commands have.
DRAIN_SECTIONS = {
    "Which pods may be evicted": "--ignore-daemonsets --delete-scratch-data --disposable-volumes "
    "--delete-emptydir-data --force --pod-selector --on-harm --accept",
    "How a node is drained": "--strategy --min-ready-seconds --wait-for --wait-seconds * --reason",
}
RUN_FLAGS = "--name --dry-run --no-wait --yes --output --verbose"


def open_client() -> "Client":
    """Connects to the cluster for as long as the command runs, and warns if no sidecar is up."""
    from webhook.plugin.cluster import connection, sidecar
    from webhook.plugin.show.screen import err, warning

    try:
        client = click.get_current_context().with_resource(connection.connect())
        connection.check_installed(client)
    except Unreachable as error:
        remedy = "check the network, your login and `kubectl config current-context`"
        raise Problem(f"{error}; {remedy}") from error
    if sidecar.is_absent(client):
        err.print(warning(NO_SIDECAR))
    return client


def complete_name(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    """Returns the names in the cluster that start with what was typed, for shell completion."""
    from webhook.kube import paths
    from webhook.plugin.cluster.connection import connect

    name = TypedName.parse(typed)
    takes_maintenance = param.name == "attach" or param.name == "roll"
    collection = {
        ObjectKind.NODE: paths.NODES,
        ObjectKind.DRAINAGE: paths.DRAINAGES,
        ObjectKind.MAINTENANCE: paths.MAINTENANCES,
        ObjectKind.POLICY: paths.POLICIES,
    }[name.kind or (ObjectKind.MAINTENANCE if takes_maintenance else ObjectKind.NODE)]
    with ctx.scope(cleanup=False), connect(may_prompt=False) as client:
        found = [each["metadata"]["name"] for each in client.items(collection)]
    prefix = typed.removesuffix(name.name)
    return [prefix + each for each in found if each.startswith(name.name)]


def name_option(*names: str, **settings: Any) -> flags.Decorator:
    """Declares an option that takes a name, as `NAME` or `KIND/NAME`."""
    settings.setdefault("metavar", "NAME")
    return click.option(*names, type=TypedName.parse, shell_complete=complete_name, **settings)


def name_argument(name: str, nargs: int = 1, required: bool = False) -> flags.Decorator:
    """Declares an argument that takes one name, or with `nargs=-1` any number of them."""

    def several(ctx: click.Context, param: click.Parameter, words: Sequence[str]) -> object:
        try:
            return parse_names(words)
        except ValueError as error:
            raise click.BadParameter(str(error)) from error

    read: Json = {"type": TypedName.parse} if nargs == 1 else {"callback": several}
    return click.argument(
        name, nargs=nargs, required=required, shell_complete=complete_name, **read
    )


def _object_name(text: str) -> str:
    if not is_subdomain(text.strip()):
        raise ValueError(f"{text!r} cannot be a name; use lower-case letters, digits, - and .")
    return text.strip()


request_options = flags.together(
    click.option(
        "--name",
        type=_object_name,
        metavar="NAME",
        help="A name for the new Drainage or Maintenance.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing."),
    click.option("--no-wait", is_flag=True, help="Exit once it is created, and show no progress."),
    flags.yes,
    flags.output,
    flags.verbose,
)


def given_request(**given: Any) -> Request:
    """Returns the request, from the values of `request_options` and the flags of the spec."""
    spec = spec_flags.with_window(spec_flags.given_spec())
    return Request({name: value for name, value in spec.items() if value is not None}, **given)
