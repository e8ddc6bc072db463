"""Declares the commands: their flags, their help, and a few lines that call the work."""

import click

from webhook import __version__
from webhook.plugin import flags
from webhook.plugin.commands import console, drains, manifests, records, rolls

_SECTIONS = {
    "Drain nodes": (drains.plan, drains.start, rolls.roll),
    "Follow and stop": (
        drains.status,
        drains.wait,
        drains.cancel,
        drains.uncordon,
        console.console,
    ),
    "Control a roll": (rolls.pause, rolls.resume, rolls.skip, rolls.set_command),
    "Administer": (records.history, records.prune, records.audit, manifests.manifests),
}


@click.group(
    cls=flags.Group,
    commands=[command for section in _SECTIONS.values() for command in section],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@flags.cluster
@click.version_option(__version__)
def cli() -> None:
    """Plan, start and follow node drains. Each drain runs in the cluster, not on this machine.

    A Drainage drains one node. A roll works through many nodes, a few at a time. It is either a
    Maintenance, which runs once, or a MaintenancePolicy, which acts whenever a node needs it.
    """


cli.sections = _SECTIONS
