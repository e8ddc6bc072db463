import click

from webhook.model.spec import FIELDS
from webhook.plugin import flags, spec_flags
from webhook.plugin.commands.shared import Names, name_argument, open_client


@flags.command
@name_argument("nodes", -1)
@flags.selector
@spec_flags.options(FIELDS.values())
@click.option("--strict", is_flag=True, help="Exit with 1 unless it is safe, for each and for all.")
@flags.output
def plan(nodes: Names, selector: str | None, strict: bool, output: str | None) -> int:
    """Show what a drain would do, and create nothing.

    Exits with 0 if it is clear, 1 if it would be blocked, abandoned or refused, and 2 on an error.
    """
    from webhook.plugin.cluster import previews, targets

    client = open_client()
    chosen = targets.choose_nodes(client, nodes, selector)
    return previews.run(client, chosen, spec_flags.given_spec(), strict, output)
