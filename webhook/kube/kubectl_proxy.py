"""A connection that kubectl makes for us, so that the cluster and the user are kubectl's own."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import urllib3
from urllib3.connection import HTTPConnection

from webhook.kube.errors import ConfigError, Unreachable
from webhook.kube.transport import POOL_SIZE, Request, unreachable
from webhook.model.meta import Json
from webhook.model.text import one_line

_GUARD = Path(__file__).with_name("kubectl_guard.py")
# A socket's whole path must fit in about 100 bytes.
_LONGEST_TEMP_DIR = 60
# kubectl's greeting, and its log of failures that reach us as replies anyway.
_NOISE = re.compile(
    r"Starting to serve on .*\n"
    r"|[IWE]\d{4} [\d:.]+ +\d+ (proxy_server|upgradeaware)\.go:.*\n"
    r"|\d{4}/\d\d/\d\d [\d:]+ http(util)?: .*\n"
)


class KubectlProxy:
    """A transport that sends requests to the Unix socket of a running `kubectl proxy`."""

    def __init__(self, host: str, socket_path: str, runs_login: bool) -> None:
        self.host = host
        self.runs_login = runs_login  # a credential plugin, which may wait for a person
        self._pool = _UnixPool("localhost", maxsize=POOL_SIZE, socket_path=socket_path)

    def send(self, request: Request) -> urllib3.BaseHTTPResponse:
        response = self._send_once(request)
        if response.status == 401 and self.runs_login:
            # kubectl renews credentials when they are refused, but does not send the request again.
            response.drain_conn()
            response = self._send_once(request)
        return response

    def _send_once(self, request: Request) -> urllib3.BaseHTTPResponse:
        try:
            response = request.send(self._pool)
            if _is_proxy_error(response):
                message = one_line(response.data.decode(errors="replace"))
                raise Unreachable(f"no answer from the API server ({message})")
        except urllib3.exceptions.HTTPError as error:
            raise unreachable(error) from error
        return response


@contextlib.contextmanager
def start(kubectl: str, flags: Sequence[str], may_prompt: bool) -> Iterator[KubectlProxy]:
    """Runs `kubectl proxy` for a `with` block. `flags` are kubectl's, such as `--context=NAME`."""
    config = _chosen_config(kubectl, flags)
    host = config["clusters"][0]["cluster"]["server"].rstrip("/")
    runs_login = any("exec" in each["user"] for each in config.get("users") or ())
    is_too_long = len(os.fsencode(tempfile.gettempdir())) > _LONGEST_TEMP_DIR
    folder = tempfile.mkdtemp(prefix="kubectl-drainage-", dir="/tmp" if is_too_long else None)
    socket_path = os.path.join(folder, "socket")
    # The context is named, in case `kubectl config use-context` has run since it was read.
    command = [kubectl, "proxy", *flags, f"--context={config['current-context']}"]
    command.append(f"--unix-socket={socket_path}")
    if "://" in host and urlsplit(host).path:
        command.append("--append-server-path")
    with _guarded(command, folder, may_prompt) as guard:
        while not _is_listening(socket_path):
            if guard.poll() is not None:
                raise ConfigError("`kubectl proxy` did not start")
            time.sleep(0.01)
        yield KubectlProxy(host, socket_path, runs_login)


def _chosen_config(kubectl: str, flags: Sequence[str]) -> Json:
    """Returns the part of the kubeconfig that kubectl would use with these flags."""
    command = [kubectl, "config", "view", "--minify", "--output=json", *flags]
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        raise ConfigError(f"kubectl cannot use the kubeconfig ({result.stderr.strip()})")
    config: Json = json.loads(result.stdout)
    if not config["clusters"][0]["cluster"]["server"]:  # kubectl would try localhost:8080
        raise ConfigError(f"the context {config['current-context']!r} has no server")
    return config


@contextlib.contextmanager
def _guarded(
    command: list[str], folder: str, may_prompt: bool
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a command under `kubectl_guard.py`, which ends it when this process ends."""
    read_end, write_end = os.pipe()
    guard = subprocess.Popen(
        [sys.executable, "-I", "-S", _GUARD, str(read_end), folder, *command],
        stdin=None if may_prompt else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        pass_fds=[read_end],
    )
    os.close(read_end)
    relay = threading.Thread(target=_relay_prompts, args=(guard.stdout,), daemon=True)
    relay.start()
    try:
        yield guard
    finally:
        os.close(write_end)
        guard.wait()
        relay.join(0.5)  # a browser that a login opened may hold the pipe for good


def _relay_prompts(output: IO[bytes]) -> None:
    """Copies kubectl's output to stderr in chunks, because a prompt does not end its line."""
    with output:
        while chunk := output.read(65536):
            if message := _NOISE.sub("", chunk.decode(errors="replace")):
                print(message, end="", file=sys.stderr, flush=True)


def _is_listening(socket_path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(socket_path) == 0


def _is_proxy_error(response: urllib3.BaseHTTPResponse) -> bool:
    """Returns whether kubectl made up this reply, as it does when the API server gives none."""
    is_plain = response.headers.get("Content-Type", "").startswith("text/plain")
    return response.status == 500 and is_plain and "Audit-Id" not in response.headers


class _UnixConnection(HTTPConnection):
    def __init__(self, *, socket_path: str, **settings: object) -> None:
        super().__init__("localhost")
        self._socket_path = socket_path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        if self.sock.connect_ex(self._socket_path):
            self.close()
            raise Unreachable("`kubectl proxy` has stopped, so this command must be run again")
        self.sock.settimeout(self.timeout)


class _UnixPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _UnixConnection
