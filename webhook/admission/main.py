"""The `drainage-webhook` command."""

import threading
from datetime import timedelta
from pathlib import Path

import click
from flask import Flask
from prometheus_client import Gauge

from webhook import __version__
from webhook.admission.app import create_app
from webhook.admission.gatekeeper import Gatekeeper
from webhook.admission.server import Server
from webhook.kube.cluster import Cluster
from webhook.runtime import logs, options, probes
from webhook.tls.keeper import Keeper
from webhook.tls.serving import Serving

EXPIRY = Gauge("drainage_certificate_expiry_timestamp_seconds", "When the served one expires")


@click.command(context_settings={"show_default": True})
@click.option("--bind", type=options.Address(), default=":9443", help="Where to serve admission.")
@click.option(
    "--metrics-bind",
    type=options.Address(),
    default=":8080",
    help="Where to serve /healthz, /readyz and /metrics.",
)
@click.option(
    "--version-gate",
    type=click.Choice(["enforce", "warn"]),
    default="enforce",
    help="Whether a cluster below CCE's versions is refused or only warned about.",
)
@click.option(
    "--tls-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Serve tls.crt and tls.key from this folder, and manage no certificate.",
)
@click.option(
    "--certificate-lifetime",
    type=click.IntRange(15, 10 * 365 * 86400),
    default=365 * 86400,
    help="Seconds that a self-managed certificate and its CA last.",
)
@click.option(
    "--shutdown-delay",
    type=click.FloatRange(0, 300),
    default=5,
    help="Seconds to go on serving after SIGTERM.",
)
@click.version_option(__version__)
def main(
    bind: tuple[str, int],
    metrics_bind: tuple[str, int],
    version_gate: str,
    tls_dir: Path | None,
    certificate_lifetime: int,
    shutdown_delay: float,
) -> None:
    """Check and name each Drainage as it is created or changed."""
    logs.configure()
    client = options.connect("drainage-webhook")
    serving, stopping = Serving(), threading.Event()

    def readiness() -> str | None:
        if stopping.is_set():
            return "shutting down"
        return None if serving.context else "no trusted certificate yet"

    def make_app() -> Flask:
        if tls_dir:
            serving.follow(tls_dir)
        else:
            Keeper(client, serving, timedelta(seconds=certificate_lifetime)).start()
        EXPIRY.set_function(lambda: serving.expires)
        # gunicorn restarts a wedged worker, and with it this server.
        probes.serve(metrics_bind, lambda: None, readiness)
        cluster = Cluster(client).start()
        return create_app(
            Gatekeeper(client, cluster, options.pod_name(), version_gate == "enforce")
        )

    Server(bind, make_app, serving, stopping, shutdown_delay).run()


if __name__ == "__main__":
    main()
