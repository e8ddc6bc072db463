"""The command that prints the manifests that install this version."""

import contextlib
import re
from typing import BinaryIO

import click

from webhook import shipped
from webhook.model import names
from webhook.model.version import Version
from webhook.plugin import flags
from webhook.plugin.errors import Problem


def _version(context: click.Context, parameter: click.Parameter, text: str) -> Version:
    match = re.match(r"v?1\.(\d{1,3})(?:\.(\d{1,3}))?(?:$|[-+])", text.strip(), re.ASCII)
    if not match:
        raise click.BadParameter(
            f"{text!r} is not a Kubernetes version; write it as 1.29, or as `kubectl version` does"
        )
    return Version(1, int(match[1]), int(match[2] or 0))


def ca_bundle(given: bytes) -> bytes:
    """Returns the certificates of `--ca-file` as clean PEM.

    The API server stores a damaged bundle without a word, and then cannot call the webhook.
    """
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    if b"PRIVATE KEY" in given:
        raise Problem("--ca-file holds a private key; give only the CA's certificate")
    with contextlib.suppress(ValueError):
        certificates = x509.load_pem_x509_certificates(given)
        if len(certificates) == given.count(b"BEGIN CERTIFICATE"):
            return b"".join(each.public_bytes(Encoding.PEM) for each in certificates)
    raise Problem(
        "--ca-file is not a complete PEM certificate; give the CA's certificate as plain text, "
        "from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----"
    )


@click.command(cls=flags.Subcommand)
@click.option(
    "--image", metavar="IMAGE", help="The image that you pushed, as NAME:TAG or NAME@DIGEST."
)
@click.option(
    "--certificates",
    type=click.Choice(list(shipped.CERTIFICATES)),
    default="self-managed",
    show_default=True,
    help="Who issues the webhook's certificate: Drainage, cert-manager, or you.",
)
@click.option(
    "--ca-file",
    type=click.File("rb"),
    metavar="FILE",
    help="With own-secret: the CA's certificate, as PEM.",
)
@click.option("--surge", is_flag=True, help="Add the rights that --strategy Surge needs.")
@click.option("--agent", is_flag=True, help="Add the DaemonSet that reboots nodes.")
@click.option(
    "--tasks", is_flag=True, help="Allow tasks. Drainage can then run pods as root on every node."
)
@click.option(
    "--kube-version",
    default="1.30",
    callback=_version,
    metavar="VERSION",
    help="The cluster's version, if it is older than 1.30. Objects that it does not support "
    "are left out.",
)
@click.option(
    "--fence/--no-fence",
    default=True,
    help="Add an admission policy that limits what Drainage's ServiceAccount may change. "
    "On by default, from Kubernetes 1.30.",
)
@click.option(
    "--flow-control/--no-flow-control",
    default=True,
    help="Add API Priority and Fairness rules, so that large drains do not delay leader "
    "election or the webhook. On by default, from Kubernetes 1.29.",
)
@click.option(
    "--namespace",
    "-n",
    default=names.DEFAULT_NAMESPACE,
    metavar="NAME",
    show_default=True,
    help="The namespace to install Drainage in.",
)
@flags.cluster
def manifests(
    image: str | None,
    certificates: str,
    ca_file: BinaryIO | None,
    surge: bool,
    agent: bool,
    tasks: bool,
    kube_version: Version,
    fence: bool,
    flow_control: bool,
    namespace: str,
) -> None:
    """Print the manifests that install Drainage.

    \b
      kubectl drainage manifests --image IMAGE | kubectl apply -f -

    The command itself needs no cluster.
    """
    if (certificates == "own-secret") != bool(ca_file):
        raise Problem("--certificates own-secret and --ca-file go together; give both or neither")
    bundle = ca_bundle(ca_file.read()) if ca_file else None
    install = shipped.render(
        image,
        certificates,
        bundle,
        surge,
        fence,
        namespace,
        flow_control=flow_control,
        version=kube_version,
        agent=agent,
        tasks=tasks,
    )
    click.echo(install, nl=False)
