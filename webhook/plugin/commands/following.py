"""The commands that follow drains."""

import click

from webhook.model.duration import parse_duration
from webhook.plugin import flags
from webhook.plugin.commands.shared import name_argument, open_client
from webhook.plugin.typed_name import TypedName


@click.command(cls=flags.Command)
@name_argument("name")
@click.option("-w", "--watch", is_flag=True, help="Follow changes until Ctrl-C.")
@flags.output
@flags.cluster
def status(name: TypedName | None, watch: bool, output: str | None) -> int:
    """Show drains, their progress and what blocks them."""
    from webhook.plugin import status as work

    show = work.watch if watch else work.show
    return show(open_client(), name, output)


@click.command(cls=flags.Command)
@name_argument("name", required=True)
@click.option(
    "--timeout",
    type=parse_duration,
    metavar="DURATION",
    default="0",
    help="Stop waiting after this long. The drain goes on.",
)
@flags.output
@flags.cluster
def wait(name: TypedName, timeout: int, output: str | None) -> int:
    """Wait for a drain to end. Exits with 0 only if its node was fully drained."""
    from webhook.plugin.wait import for_drainage

    return for_drainage(open_client(), name, timeout, output)


COMMANDS = [status, wait]
