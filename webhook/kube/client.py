"""Plain JSON over the `kubernetes` package's configuration and connection pool.

Its generated models cost seven times the CPU and half as much memory again, and its calls
have no timeout and retry unseen, so the product leaves them alone.
"""

import contextlib
import copy
import email.utils
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self
from urllib.parse import urlencode

import urllib3
from kubernetes import config
from kubernetes.client.configuration import Configuration
from kubernetes.client.rest import RESTClientObject

from webhook import __version__
from webhook.kube.clock import Clock
from webhook.kube.errors import ApiError, ConfigError, Unreachable
from webhook.model.meta import Json

MERGE = "application/merge-patch+json"
STRATEGIC = "application/strategic-merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY = "application/apply-patch+yaml"

Params = Mapping[str, str | int]

TIMEOUT = 10.0
# Objects in a page. Real nodes take some 100 KiB each once decoded.
PAGE = 200
# The server ends each watch after this long, so a longer silence means a dead connection.
WATCH_SECONDS = 15
WATCH_SILENCE = WATCH_SECONDS + 5


class Client:
    def __init__(
        self, configuration: Configuration, agent: str, headers: Sequence[tuple[str, str]] = ()
    ) -> None:
        configuration.connection_pool_maxsize = 128
        self.host: str = configuration.host.rstrip("/")
        self.clock = Clock()
        self._configuration, self._agent = configuration, agent
        self._pool = RESTClientObject(configuration).pool_manager
        self._headers = [("User-Agent", f"{agent}/{__version__}"), *headers]
        self._allowance: Callable[[], float] | None = None

    @classmethod
    def from_kubeconfig(
        cls,
        agent: str,
        path: str | None = None,
        context: str | None = None,
        as_user: str | None = None,
        as_groups: Sequence[str] = (),
    ) -> Self:
        path = path or os.environ.get("KUBECONFIG") or "~/.kube/config"
        configuration = Configuration()
        try:
            config.load_kube_config(path, context, configuration, persist_config=False)  # type: ignore[no-untyped-call]
        except Exception as error:  # a malformed file raises whatever the loader trips over
            raise ConfigError(f"cannot use the kubeconfig {path}: {error}") from error
        headers = [("Impersonate-User", as_user)] if as_user else []
        return cls(configuration, agent, headers + [("Impersonate-Group", g) for g in as_groups])

    @classmethod
    def for_server(cls, agent: str) -> Self:
        """`KUBECONFIG` when it is set, else the pod's own ServiceAccount."""
        if os.environ.get("KUBECONFIG"):
            return cls.from_kubeconfig(agent)
        configuration = Configuration()
        try:
            config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
        except config.ConfigException as error:
            raise ConfigError(f"not in a cluster ({error}) and KUBECONFIG is not set") from error
        return cls(configuration, agent)

    def fenced(self, allowance: Callable[[], float]) -> Self:
        """A client whose writes ask `allowance` how long they may take. It may raise instead."""
        other = copy.copy(self)
        other._allowance = allowance
        return other

    def get(self, path: str, params: Params | None = None, timeout: float = TIMEOUT) -> Json:
        return self.call("GET", path, params=params, timeout=timeout)

    def find(self, path: str, timeout: float = TIMEOUT) -> Json | None:
        try:
            return self.get(path, timeout=timeout)
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def post(
        self, path: str, body: Json, params: Params | None = None, timeout: float = TIMEOUT
    ) -> Json:
        return self.call("POST", path, body, params=params, timeout=timeout)

    def patch(self, path: str, body: Json | list[Json], kind: str = MERGE) -> Json:
        return self.call("PATCH", path, body, kind, {"fieldManager": self._agent})

    def pages(self, path: str, params: Params | None = None, limit: int = PAGE) -> Iterator[Json]:
        """One consistent list, page by page. A limit of 0 asks for it whole."""
        query = {**(params or {}), **({"limit": limit} if limit else {})}
        while True:
            page = self.get(path, query, timeout=30)
            yield page
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    def items(self, path: str, params: Params | None = None) -> list[Json]:
        return [item for page in self.pages(path, params) for item in page["items"]]

    def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        content_type: str = "application/json",
        params: Params | None = None,
        timeout: float = TIMEOUT,
        warn: Callable[[str], None] = lambda warning: None,
    ) -> Json:
        data = None if body is None else json.dumps(body).encode()
        response = self.send(method, path, data, content_type, params, timeout)
        for header in response.headers.getlist("Warning"):  # 299 - "the text"
            warn(
                email.utils.unquote(header.split(" ", 2)[-1])
                .encode("latin-1")
                .decode(errors="replace")
            )
        _check(response)
        try:
            reply: Json = json.loads(response.data)
        except ValueError as error:
            raise Unreachable(f"{self.host} does not answer as an API server") from error
        return reply

    def send(
        self,
        method: str,
        path: str,
        data: bytes | None = None,
        content_type: str = "application/json",
        params: Params | None = None,
        timeout: float = TIMEOUT,
    ) -> urllib3.BaseHTTPResponse:
        """One request, with the reply as it came. It raises only if there is none."""
        if self._allowance and method != "GET":
            timeout = min(timeout, self._allowance())
        # The server is told too, so that it does not finish a write that we have given up on.
        query = {**(params or {}), "timeout": f"{round(timeout * 1000)}ms"}
        return self._request(
            method, path, query, data, content_type, urllib3.Timeout(total=timeout)
        )

    def watch(self, path: str, params: Params, version: str) -> "Watch":
        query = {
            **params,
            "watch": "true",
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": WATCH_SECONDS,
        }
        timeout = urllib3.Timeout(connect=TIMEOUT, read=WATCH_SILENCE)
        return Watch(self._request("GET", path, query, None, "", timeout, stream=True))

    def _request(
        self,
        method: str,
        path: str,
        query: Params,
        data: bytes | None,
        content_type: str,
        timeout: urllib3.Timeout,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        headers = urllib3.HTTPHeaderDict([("Accept", "application/json"), *self._headers])
        if data is not None:
            headers["Content-Type"] = content_type
        # Asked each time, because tokens rotate.
        if token := self._configuration.get_api_key_with_prefix("BearerToken"):
            headers["Authorization"] = token
        sent = time.monotonic()
        try:
            response = self._pool.urlopen(
                method,
                f"{self.host}{path}?{urlencode(query)}",
                body=data,
                headers=headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=not stream,
            )
        except urllib3.exceptions.HTTPError as error:
            # What killed one connection has probably killed the idle ones, each worth a timeout.
            self._pool.clear()
            raise _unreachable(error) from error
        self.clock.observe(response.headers.get("Date", ""), sent, time.monotonic())
        return response


class Watch:
    """The events of one watch request. It ends quietly when the server ends it."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        self._response = response
        self.accepted = response.status == 200

    def __iter__(self) -> Iterator[tuple[str, Json]]:
        try:
            _check(self._response)
            for line in self._response:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError.from_status(event["object"])
                yield event["type"], event["object"]
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise _unreachable(error) from error
        finally:
            self._response.close()

    def interrupt(self) -> None:
        """Wakes the thread that is reading."""
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # it has ended already
            self._response.shutdown()


def _check(response: urllib3.BaseHTTPResponse) -> None:
    if response.status >= 300:
        retry_after = response.headers.get("Retry-After", "")
        raise ApiError.from_reply(response.status, response.data, retry_after)


def _unreachable(error: Exception) -> Unreachable:
    """Worded without addresses of objects, so that the same fault gives the same status."""
    if isinstance(error, urllib3.exceptions.NewConnectionError):
        return Unreachable(f"cannot connect to the API server ({error.__cause__})")
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return Unreachable("the API server did not answer in time")
    if isinstance(error, urllib3.exceptions.SSLError):
        return Unreachable(f"TLS with the API server failed ({error})")
    return Unreachable("the connection to the API server was lost")
