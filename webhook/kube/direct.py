"""A connection of our own, over the `kubernetes` package's configuration and connection pool.

Its generated models cost seven times the CPU and half as much memory again, and its calls
have no timeout and retry unseen, so the product leaves them alone.
"""

import ssl
from typing import Self

import urllib3
from kubernetes import config
from kubernetes.client.configuration import Configuration
from kubernetes.client.rest import RESTClientObject
from urllib3.util import create_urllib3_context

from webhook.kube.errors import ConfigError
from webhook.kube.transport import POOL_SIZE, Request, unreachable


class Direct:
    def __init__(self, configuration: Configuration) -> None:
        configuration.connection_pool_maxsize = POOL_SIZE
        self.host: str = configuration.host.rstrip("/")
        self._configuration = configuration
        self._pool = RESTClientObject(configuration).pool_manager
        # The context has the client's certificate, which is not safe to load from two threads.
        self._pool.connection_pool_kw.update(
            ssl_context=_tls_context(configuration), cert_file=None, key_file=None
        )

    @classmethod
    def in_cluster(cls) -> Self:
        configuration = Configuration()
        try:
            config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
        except config.ConfigException as error:
            raise ConfigError(f"not in a cluster ({error}) and KUBECONFIG is not set") from error
        return cls(configuration)

    @classmethod
    def from_kubeconfig(cls, path: str) -> Self:
        """For a server outside a pod. A person's kubeconfig is for kubectl to read."""
        configuration = Configuration()
        try:
            config.load_kube_config(path, None, configuration, persist_config=False)  # type: ignore[no-untyped-call]
        except Exception as error:  # a malformed file raises whatever the loader trips over
            raise ConfigError(f"cannot use the kubeconfig {path}: {error}") from error
        return cls(configuration)

    def send(self, request: Request) -> urllib3.BaseHTTPResponse:
        headers = request.headers.copy()
        # Asked each time, because tokens rotate.
        if token := self._configuration.get_api_key_with_prefix("BearerToken"):
            headers["Authorization"] = token
        try:
            return request._replace(headers=headers).send(self._pool, self.host)
        except urllib3.exceptions.HTTPError as error:
            # What killed one connection has probably killed the idle ones, each worth a timeout.
            self._pool.clear()
            raise unreachable(error) from error


def _tls_context(configuration: Configuration) -> ssl.SSLContext:
    """Verifies the chain and the name, as kubectl does.

    From Python 3.13 the default adds VERIFY_X509_STRICT, which refuses the certificates without key
    identifiers that many long-lived clusters have.
    """
    context = create_urllib3_context(
        cert_reqs=ssl.CERT_REQUIRED if configuration.verify_ssl else ssl.CERT_NONE,
        verify_flags=ssl.VERIFY_X509_PARTIAL_CHAIN,
    )
    if not configuration.ssl_ca_cert:
        context.load_default_certs()
    if configuration.cert_file:
        context.load_cert_chain(configuration.cert_file, configuration.key_file)
    return context
