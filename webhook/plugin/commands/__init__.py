"""One file a command: its flags, and a few lines that call the rest."""

import click

from webhook import __version__
from webhook.plugin import flags
from webhook.plugin.commands import (
    audit,
    cancel,
    console,
    history,
    manifests,
    pause,
    plan,
    prune,
    resume,
    roll,
    set_,
    skip,
    start,
    status,
    uncordon,
    wait,
)


@click.group(
    commands=[
        *(plan.plan, start.start, cancel.cancel, uncordon.uncordon, status.status, wait.wait),
        *(roll.roll, pause.pause, resume.resume, skip.skip, set_.set_command),
        *(history.history, prune.prune, audit.audit, console.console, manifests.manifests),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@flags.cluster
@click.version_option(__version__)
def cli() -> None:
    """Plan, start and follow node drains that run in the cluster."""
