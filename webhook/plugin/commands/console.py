"""The command that serves the web console."""

import contextlib

import click

from webhook.plugin import flags
from webhook.plugin.commands.shared import open_client
from webhook.plugin.errors import Problem


@click.command(cls=flags.Subcommand)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@flags.cluster
def console(port: int, no_browser: bool) -> None:
    """Serve the web console on this machine until Ctrl-C."""
    from webhook.console.server import serve

    client = open_client()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            serve(client, port, not no_browser)
    except OSError as error:
        raise Problem(f"cannot listen on port {port} ({error}); choose another --port") from error
