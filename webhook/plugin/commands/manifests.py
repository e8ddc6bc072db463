"""`manifests`: the install of this version."""

from typing import BinaryIO

import click

from webhook import shipped
from webhook.model import names
from webhook.plugin import flags
from webhook.plugin.errors import Problem


@click.command(cls=flags.Command)
@click.option("--image", help="The image that you pushed, as NAME:TAG or NAME@DIGEST.")
@click.option(
    "--certificates", type=click.Choice(list(shipped.CERTIFICATES)), default="self-managed"
)
@click.option("--ca-file", type=click.File("rb"), help="With own-secret: its CA, as PEM.")
@click.option("--surge", is_flag=True, help="Add the overlay that --strategy Surge needs.")
@click.option("--fence", is_flag=True, help="Confine the ServiceAccount. Needs Kubernetes 1.30.")
@click.option(
    "--flow-control",
    is_flag=True,
    help="Keep the Lease and admission from queueing behind drains. Needs Kubernetes 1.29.",
)
@click.option("--namespace", "-n", default=names.DEFAULT_NAMESPACE, help="Where the servers run.")
@flags.cluster
def manifests(
    image: str | None,
    certificates: str,
    ca_file: BinaryIO | None,
    surge: bool,
    fence: bool,
    flow_control: bool,
    namespace: str,
) -> None:
    """Print the install for this version. Needs no cluster."""
    if (certificates == "own-secret") != bool(ca_file):
        raise Problem("--certificates own-secret and --ca-file go together; give both or neither")
    bundle = ca_file.read() if ca_file else None
    if bundle is not None and (b"BEGIN CERTIFICATE" not in bundle or b"PRIVATE KEY" in bundle):
        raise Problem("--ca-file must hold PEM certificates and no key; give the CA's certificate")
    install = shipped.render(
        image, certificates, bundle, surge, fence, namespace, flow_control=flow_control
    )
    click.echo(install, nl=False)
