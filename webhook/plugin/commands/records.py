"""The commands about the record: `history`, `prune` and `audit`."""

from pathlib import Path
from typing import Any

import click

from webhook.plugin import flags
from webhook.plugin.commands.shared import name_argument, name_option, open_client
from webhook.plugin.parsing.name import TypedName
from webhook.plugin.parsing.times import Moment


@flags.command
@name_argument("name")
@click.option(
    "--since",
    type=Moment.parse,
    metavar="DATE",
    help="Hide records that ended before this date, such as 2025-01-31. 7d means 7 days ago.",
)
@click.option(
    "--until", type=Moment.parse, metavar="DATE", help="Hide records that began after this date."
)
@name_option("--node", help="Show only this node.")
@name_option(
    "--maintenance",
    "roll",
    help="Show only this Maintenance, or policy/NAME, and who paused or changed it.",
)
@click.option(
    "--user",
    type=str.strip,
    metavar="USER",
    help="Show only drains that this user requested, cancelled or uncordoned, or ran --exec for.",
)
@click.option(
    "--signal",
    type=str.strip,
    metavar="TEXT",
    help="Show only drains that a policy started for this signal, such as RebootRequired.",
)
@click.option(
    "-o",
    "--output",
    type=click.Choice(["json", "yaml", "csv"]),
    help="Export the history in this format.",
)
def history(name: TypedName | None, output: str | None, **given: Any) -> int:
    """Show past and current drains.

    Each row says when a node was out of service, who asked for that and why, and the result.

    NAME is a node, a Drainage, maintenance/NAME or policy/NAME.
    """
    from webhook.plugin.records import history as record

    return record.run(open_client(), name, record.Query(**given), output)


@flags.command
@click.option(
    "--before",
    type=Moment.parse_for_deletion,
    metavar="DATE",
    required=True,
    help="Prune records that ended before this date, such as 2025-01-31. 90d means 90 days ago.",
)
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to save them in. It must not exist.  [default: drainages-TIME.json]",
)
@click.option("--dry-run", is_flag=True, help="List the records, and change nothing.")
@flags.yes
def prune(before: Moment, file: Path | None, dry_run: bool, yes: bool) -> int:
    """Move old history to a file.

    It saves old Drainages and Maintenances as JSON, and then deletes them from the cluster.
    """
    from webhook.plugin.records.prune import run

    return run(open_client(), before, file and file.expanduser(), dry_run, yes)


@flags.command
@flags.output
def audit(output: str | None) -> int:
    """Show who may drain and reboot nodes.

    It also shows how the roles differ from the shipped ones, which policies exist, and who has
    drained which node.
    """
    from webhook.plugin.records.audit import run

    return run(open_client(), output)
