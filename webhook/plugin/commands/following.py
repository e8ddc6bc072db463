"""The commands that follow drains."""

import click

from webhook.model.duration import parse_duration
from webhook.plugin import flags
from webhook.plugin.commands.shared import name_argument, open_client
from webhook.plugin.typed.name import TypedName


@click.command(cls=flags.Command)
@name_argument("name")
@click.option("-w", "--watch", is_flag=True, help="Follow changes until Ctrl-C.")
@flags.output
@flags.cluster
def status(name: TypedName | None, watch: bool, output: str | None) -> int:
    """Show drains and Maintenances, their progress and what blocks them."""
    from webhook.plugin.rolls import finding
    from webhook.plugin.rolls import status as rolls
    from webhook.plugin.show import status as drains

    client = open_client()
    if maintenance := finding.if_meant(client, name):
        return (rolls.watch if watch else rolls.show)(client, maintenance, output)
    if not (name or output):
        rolls.list_unfinished(client)
    return (drains.watch if watch else drains.show)(client, name, output)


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
    """Wait for a drain or a Maintenance. Exits with 0 only if every node was fully drained."""
    from webhook.plugin.cluster.wait import for_drainage
    from webhook.plugin.rolls import finding
    from webhook.plugin.rolls import status as rolls

    client = open_client()
    if maintenance := finding.if_meant(client, name):
        return rolls.wait(client, maintenance, timeout, output)
    return for_drainage(client, name, timeout, output)


COMMANDS = [status, wait]
