"""The commands' names, flags and help. Each imports its work only when it runs."""

import click

from webhook import __version__
from webhook.plugin import flags
from webhook.plugin.commands import console, draining, following, records, rolling
from webhook.plugin.commands.manifests import manifests


@click.group(
    commands=[
        *draining.COMMANDS,
        *rolling.COMMANDS,
        *following.COMMANDS,
        *records.COMMANDS,
        console.console,
        manifests,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@flags.cluster
@click.version_option(__version__)
def cli() -> None:
    """Plan, start and follow node drains that run in the cluster."""
