from webhook.plugin import flags
from webhook.plugin.commands.shared import Names, name_argument, open_client


@flags.command
@name_argument("names", -1)
@flags.selector
def uncordon(names: Names, selector: str | None) -> int:
    """Make nodes that a Drainage cordoned schedulable again."""
    from webhook.plugin.cluster import uncordoning

    return uncordoning.run(open_client(), names, selector)
