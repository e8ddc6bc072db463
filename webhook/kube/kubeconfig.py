"""Reading a kubeconfig without kubectl, and knowing where that reading differs from kubectl's."""

import contextlib
import ipaddress
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import urlsplit

from kubernetes.client.configuration import Configuration
from kubernetes.client.rest import should_bypass_proxies
from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

from webhook.kube.direct import Direct
from webhook.kube.errors import ConfigError, CredentialsFailed, NeedsKubectl
from webhook.model.meta import Json

# The loader ignores impersonation, and drops the tokens that a provider renews.
_MISREAD_USER_KEYS = ("as", "as-uid", "as-groups", "as-user-extra", "auth-provider")


def load(path: str | None) -> Direct:
    kubeconfig = _Kubeconfig(path, None)
    with kubeconfig.reading():
        return Direct(kubeconfig.log_in())


def load_as_kubectl_would(
    path: str | None, context: str | None, as_user: str | None, as_groups: Sequence[str]
) -> Direct:
    """Refuses whatever could lead to another cluster or user than kubectl's, or end a login."""
    kubeconfig = _Kubeconfig(path, context)
    with kubeconfig.reading():
        kubeconfig.refuse(_misread_entries(kubeconfig))
        configuration = kubeconfig.log_in()
        kubeconfig.refuse(_misread_login(kubeconfig, configuration))
        return Direct(configuration, as_user, as_groups)


class _Kubeconfig:
    def __init__(self, path: str | None, context: str | None) -> None:
        self.path = path or os.environ.get("KUBECONFIG") or "~/.kube/config"
        self.chosen_context = context
        with self.reading():
            merged: Any = KubeConfigMerger(self.path)  # type: ignore[no-untyped-call]
            if merged.config is None:
                raise FileNotFoundError("there is no such file")
            self.files: list[Json] = list(merged.config_files.values())
            self.loader: Any = KubeConfigLoader(merged.config, context, config_base_path=None)  # type: ignore[no-untyped-call]
            entry = self.loader.current_context["context"]
            self.user = self._entry("user", entry.get("user"))
            self.cluster = self._entry("cluster", entry["cluster"])

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (ConfigError, CredentialsFailed):
            raise
        except Exception as error:  # a malformed file raises whatever the loader trips over
            raise ConfigError(f"cannot use the kubeconfig {self.path}: {error}") from error

    def log_in(self) -> Configuration:
        # The loader only logs a credential plugin's failure, and goes on with no credentials.
        failures = BufferingHandler(100)
        failures.setLevel(logging.ERROR)
        configuration = Configuration()
        logging.getLogger().addHandler(failures)
        try:
            self.loader.load_and_set(configuration)
        finally:
            logging.getLogger().removeHandler(failures)
        if failures.buffer and "exec" in self.user:
            raise CredentialsFailed(failures.buffer[0].getMessage())
        return configuration

    def refuse(self, misread: Iterator[str]) -> None:
        if found := "; ".join(misread):
            raise NeedsKubectl(f"only kubectl can use the kubeconfig {self.path}: it has {found}")

    def _entry(self, kind: str, name: str | None) -> Json:
        entries = (each for file in self.files for each in file.get(f"{kind}s") or ())
        return next((each[kind] for each in entries if each["name"] == name), None) or {}


def _misread_entries(kubeconfig: _Kubeconfig) -> Iterator[str]:
    user = kubeconfig.user
    # kubectl takes the first, and the loader the last.
    contexts = {file.get("current-context") for file in kubeconfig.files} - {None, ""}
    if len(contexts) > 1 and not kubeconfig.chosen_context:
        yield "a different `current-context` in several files (or choose one with --context)"
    yield from (f"`{key}`" for key in _MISREAD_USER_KEYS if user.get(key))
    if user.get("token") and user.get("tokenFile"):
        yield "both `token` and `tokenFile`"
    if "exec" in user and user["exec"].get("interactiveMode") != "Never":
        is_prompt_hidden = sys.stdin.isatty() and not sys.stdout.isatty()
        if is_prompt_hidden:
            yield "an `exec` plugin that may prompt while the output is piped"


def _misread_login(kubeconfig: _Kubeconfig, configuration: Configuration) -> Iterator[str]:
    user, loader = kubeconfig.user, kubeconfig.loader
    if "exec" in user and not (user.get("token") or user.get("tokenFile")):
        if not hasattr(loader, "token"):
            yield "an `exec` plugin that gives a client certificate, which would not be renewed"
        elif not hasattr(loader, "expiry"):
            yield "an `exec` plugin whose token has no expiry, and so would not be renewed"
    if configuration.proxy:
        yield from _misread_proxy(configuration, "proxy-url" in kubeconfig.cluster)


def _misread_proxy(configuration: Configuration, in_file: bool) -> Iterator[str]:
    source = "a `proxy-url`" if in_file else "a proxy from HTTPS_PROXY or HTTP_PROXY"
    proxy = urlsplit(configuration.proxy or "")
    if should_bypass_proxies(configuration.host, configuration.no_proxy or ""):
        if in_file:
            yield f"{source} for a server that NO_PROXY lists"
    elif not in_file and _is_loopback(urlsplit(configuration.host).hostname or ""):
        yield f"{source} for a loopback server"
    elif proxy.username:
        yield f"{source} with a password"
    elif proxy.scheme.startswith("socks"):
        yield f"{source} with {proxy.scheme}://"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
