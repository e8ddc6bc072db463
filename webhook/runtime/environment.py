"""What both servers take from their environment."""

import os
import socket

import click

from webhook.kube.client import Client
from webhook.kube.errors import ConfigError


def pod_name() -> str:
    return os.environ.get("POD_NAME") or socket.gethostname()


def connect(agent: str) -> Client:
    try:
        return Client.for_server(agent)
    except ConfigError as error:
        raise click.ClickException(str(error)) from error
