"""The direct connection to the API server that the webhook, the sidecar and the agent use.

The `kubernetes` package takes 42 MB to import, so it is used only to read a kubeconfig, outside a
pod.
"""

import os
import ssl
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Self

import urllib3
from urllib3.util import create_urllib3_context

from webhook.kube.errors import ConfigError
from webhook.kube.transport import POOL_SIZE, Request, unreachable

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class Direct:
    """A transport that makes its own HTTPS connections."""

    def __init__(
        self, host: str, pool: urllib3.PoolManager, authorization: Callable[[], str | None]
    ) -> None:
        """Takes `authorization` as a function, called once a second, because tokens rotate."""
        self.host, self._pool = host.rstrip("/"), pool
        # The argument is only the cache's key, so each new second fetches the token again.
        self._authorization_at = lru_cache(maxsize=1)(lambda second: authorization())

    @classmethod
    def in_cluster(cls) -> Self:
        """Connects with the pod's ServiceAccount."""
        host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
        if not (host and port and (_ACCOUNT / "token").exists()):
            raise ConfigError("not in a pod with a ServiceAccount token, and KUBECONFIG is not set")
        return cls.with_token(
            f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
            _ACCOUNT / "ca.crt",
            lambda: (_ACCOUNT / "token").read_text().strip(),
        )

    @classmethod
    def with_token(cls, host: str, ca_file: Path, token: Callable[[], str]) -> Self:
        context = _tls_context()
        context.load_verify_locations(ca_file)
        pool = urllib3.PoolManager(maxsize=POOL_SIZE, ssl_context=context)
        return cls(host, pool, lambda: f"Bearer {token()}")

    @classmethod
    def from_kubeconfig(cls, path: str) -> Self:
        """Connects a server that runs outside a pod. The plugin uses `kubectl_proxy` instead."""
        from kubernetes import config
        from kubernetes.client.configuration import Configuration
        from kubernetes.client.rest import RESTClientObject

        settings = Configuration()
        try:
            config.load_kube_config(path, None, settings, persist_config=False)  # type: ignore[no-untyped-call]
        except Exception as error:  # a malformed file raises whatever the loader trips over
            raise ConfigError(f"cannot use the kubeconfig {path}: {error}") from error
        settings.connection_pool_maxsize = POOL_SIZE
        context = _tls_context(settings.verify_ssl)
        if not settings.ssl_ca_cert:
            context.load_default_certs()
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
        pool = RESTClientObject(settings).pool_manager
        # The context has the client's certificate, which is not safe to load from two threads.
        pool.connection_pool_kw.update(ssl_context=context, cert_file=None, key_file=None)
        return cls(settings.host, pool, lambda: settings.get_api_key_with_prefix("BearerToken"))

    def send(self, request: Request) -> urllib3.BaseHTTPResponse:
        headers = request.headers.copy()
        if authorization := self._authorization_at(int(time.monotonic())):
            headers["Authorization"] = authorization
        try:
            return request._replace(headers=headers).send(self._pool, self.host)
        except urllib3.exceptions.HTTPError as error:
            # The idle connections are probably dead too, and each would cost a timeout.
            self._pool.clear()
            raise unreachable(error) from error


def _tls_context(verify: bool = True) -> ssl.SSLContext:
    """Returns a TLS context that verifies the chain and the name, as kubectl does.

    From Python 3.13 the default adds VERIFY_X509_STRICT, which refuses the certificates without key
    identifiers that many long-lived clusters have.
    """
    return create_urllib3_context(
        cert_reqs=ssl.CERT_REQUIRED if verify else ssl.CERT_NONE,
        verify_flags=ssl.VERIFY_X509_PARTIAL_CHAIN,
    )
