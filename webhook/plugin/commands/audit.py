from webhook.plugin import flags
from webhook.plugin.commands.shared import open_client


@flags.command
@flags.output
def audit(output: str | None) -> int:
    """Show who can drain and reboot, which policies stand, and who has drained what."""
    from webhook.plugin.records.audit import run

    return run(open_client(), output)
