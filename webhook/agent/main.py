"""The `drainage-agent` command."""

import os
import signal

import click

from webhook import __version__
from webhook.agent.agent import NAME, Agent
from webhook.agent.host import SystemdHost, Unfit
from webhook.kube.client import Client
from webhook.kube.direct import Direct
from webhook.kube.errors import ConfigError
from webhook.runtime import logs, options, probes


@click.command(context_settings={"show_default": True})
@options.metrics_bind(8082)
@click.version_option(__version__)
def main(metrics_bind: tuple[str, int]) -> None:
    """Report that this node wants a reboot, and reboot it once a Drainage has drained it for that.

    It runs only in the pods of its DaemonSet, and reads no kubeconfig.
    """
    logs.configure()
    try:
        if not (node := os.environ.get("NODE_NAME")):
            raise Unfit("NODE_NAME is not set; run it only as the shipped DaemonSet")
        agent = Agent(Client(Direct.in_cluster(), NAME), node, SystemdHost())
        signal.signal(signal.SIGTERM, lambda *_: agent.stop())
        probes.serve(metrics_bind, lambda: None, agent.readiness)
        try:
            agent.run()
        finally:
            agent.take_leave()
    except (ConfigError, Unfit) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
