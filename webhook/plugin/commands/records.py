"""The commands that read and prune the record."""

from pathlib import Path

import click

from webhook.plugin import flags
from webhook.plugin.commands.shared import complete_name, open_client
from webhook.plugin.typed.moment import Moment
from webhook.plugin.typed.name import TypedName


@click.command(cls=flags.Command)
@click.option(
    "--since",
    type=Moment.parse,
    metavar="DATE",
    help="Leave out drains that ended before this: 2025-01-31, or an age such as 7d.",
)
@click.option(
    "--node", type=TypedName.parse, metavar="NAME", shell_complete=complete_name, help="One node."
)
@click.option(
    "--user", type=str.strip, metavar="USER", help="Who asked, cancelled, uncordoned or ran --exec."
)
@click.option("-o", "--output", type=click.Choice(["json", "yaml", "csv"]), help="For an export.")
@flags.cluster
def history(
    since: Moment | None, node: TypedName | None, user: str | None, output: str | None
) -> int:
    """Show who drained what, why, and how it ended."""
    from webhook.plugin.records.history import run

    return run(open_client(), since, node, user, output)


@click.command(cls=flags.Command)
@click.option(
    "--before",
    type=Moment.parse_for_deletion,
    metavar="DATE",
    required=True,
    help="Take the drains that ended before this: 2025-01-31, or an age such as 90d.",
)
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file for the records.  [default: drainages-TIME.json]",
)
@click.option("--dry-run", is_flag=True, help="Only list them.")
@flags.yes
@flags.cluster
def prune(before: Moment, file: Path | None, dry_run: bool, yes: bool) -> int:
    """Write old records to a file, and then delete them."""
    from webhook.plugin.records.prune import run

    return run(open_client(), before, file and file.expanduser(), dry_run, yes)


@click.command(cls=flags.Command)
@flags.output
@flags.cluster
def audit(output: str | None) -> int:
    """Show who can drain, and who has."""
    from webhook.plugin.records.audit import run

    return run(open_client(), output)


COMMANDS = [history, prune, audit]
