import click

from webhook.plugin import flags
from webhook.plugin.commands.shared import Names, name_argument, open_client
from webhook.plugin.errors import Problem


@flags.command
@name_argument("names", -1)
@flags.selector
@click.option(
    "--uncordon", is_flag=True, help="Also give back the nodes that nobody can be at work on."
)
def cancel(names: Names, selector: str | None, uncordon: bool) -> int:
    """Stop nodes' drains, running or queued, or single Drainages, or Maintenances."""
    from webhook.plugin.cluster import cancelling, steering, targets

    client = open_client()
    rolls = [body for name in names if (body := targets.roll_if_meant(client, name))]
    if not rolls:
        return cancelling.run(client, names, selector, uncordon)
    if selector or len(rolls) < len(names):
        raise Problem("this names both Maintenances and drains; cancel them in two commands")
    return steering.cancel(client, rolls, uncordon)
