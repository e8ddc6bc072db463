"""The `drainage-pre-delete` command, which the chart runs before an uninstall."""

from collections.abc import Iterator

import click

from webhook import __version__
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.roll import Roll
from webhook.runtime import environment

_SHOWN = 20


@click.command()
@click.version_option(__version__)
def main() -> None:
    """Exit with 1 while an outage is open, since only the servers could end it."""
    try:
        found = list(_unfinished(environment.connect("drainage-pre-delete")))
    except ApiError as error:
        found = [f"cannot tell whether an outage is open: {error}"]
    if found:
        more = [f"and {len(found) - _SHOWN} more"] if found[_SHOWN:] else []
        raise click.ClickException(
            "\n  ".join(
                ["an uninstall now could leave nodes out of service", *found[:_SHOWN], *more]
            )
            + "\nTo uninstall all the same, add --no-hooks."
        )


def _unfinished(client: Client) -> Iterator[str]:
    for roll in client.values(paths.MAINTENANCES, Roll.parse):
        if not (roll.status.phase.ended or roll.restored):
            remedy = f"kubectl drainage cancel maintenance/{roll.name} --uncordon"
            yield f"Maintenance {roll.name} has not ended; wait, or run {remedy}"
    cordoned = client.items(paths.NODES, {"labelSelector": names.CORDONED_BY})
    held = [node["metadata"]["name"] for node in cordoned]
    for node in held:
        yield f"node {node} is cordoned by Drainage; run kubectl drainage uncordon {node}"
    for drainage in client.values(paths.DRAINAGES, Drainage.parse):
        if drainage.is_open and drainage.spec.node_name not in held:
            remedy = f"kubectl drainage cancel {drainage.name}"
            yield f"the outage of Drainage {drainage.name} is open; wait, or run {remedy}"


if __name__ == "__main__":
    main()
