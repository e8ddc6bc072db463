"""The command that serves the web console."""

import contextlib

import click

from webhook.plugin import flags
from webhook.plugin.commands.shared import open_client
from webhook.plugin.errors import Problem


@click.command(cls=flags.Subcommand)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="PORT",
    help="The port on localhost. By default, any free port.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and do not open a browser.")
@flags.cluster
def console(port: int, no_browser: bool) -> None:
    """Open the web console.

    It runs on this machine, with your rights in the cluster, until you press Ctrl-C.
    """
    from webhook.console.server import serve

    client = open_client()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            serve(client, port, not no_browser)
    except OSError as error:
        raise Problem(f"cannot listen on port {port} ({error}); choose another --port") from error
