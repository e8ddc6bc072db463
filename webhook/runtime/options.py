"""What both servers take from their command line and environment."""

import os
import socket

import click

from webhook.kube.client import Client
from webhook.kube.errors import ConfigError


class Address(click.ParamType[tuple[str, int]]):
    """`HOST:PORT`. With no host, every address of the pod, whichever IP families it has."""

    name = "HOST:PORT"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, int]:
        host, colon, port = value.rpartition(":")
        if not (colon and port.isdecimal() and int(port) < 65536):
            self.fail(f"{value!r} is not HOST:PORT, such as 127.0.0.1:9443", param, ctx)
        every = "::" if socket.has_dualstack_ipv6() else "0.0.0.0"
        return host.strip("[]") or every, int(port)


def pod_name() -> str:
    return os.environ.get("POD_NAME") or socket.gethostname()


def connect(agent: str) -> Client:
    try:
        return Client.for_server(agent)
    except ConfigError as error:
        raise click.ClickException(str(error)) from error
