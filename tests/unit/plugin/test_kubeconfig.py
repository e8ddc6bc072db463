"""The loader that the servers use, and the plugin where there is no kubectl."""

import ipaddress
import json
import os
import ssl
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from webhook.kube.client import Client
from webhook.kube.errors import CredentialsFailed, NeedsKubectl, Unreachable
from webhook.kube.kubeconfig import load_as_kubectl_would

SERVER = "https://127.0.0.1:1"
PEM = serialization.Encoding.PEM


@pytest.fixture
def config(tmp_path, monkeypatch):
    for name in ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)

    def config(name="one", user=None, cluster=None):
        body = {
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": {"server": SERVER, **(cluster or {})}}],
            "users": [{"name": name, "user": user or {"token": "t"}}],
        }
        (tmp_path / name).write_text(json.dumps(body))
        return str(tmp_path / name)

    return config


def load(path, context=None):
    return load_as_kubectl_would(path, context, None, ())


def giving(**status):
    version = {"apiVersion": "client.authentication.k8s.io/v1"}
    answer = json.dumps({**version, "kind": "ExecCredential", "status": status})
    return {"exec": {**version, "command": "echo", "args": [answer]}}


EXPIRING = giving(token="t", expirationTimestamp="2999-01-01T00:00:00Z")


@pytest.mark.parametrize(
    ("user", "cluster", "named"),
    [
        ({"token": "t", "as": "viewer"}, {}, "`as`"),
        ({"token": "t", "as-groups": ["viewers"]}, {}, "`as-groups`"),
        ({"token": "t", "tokenFile": "t"}, {}, "`tokenFile`"),
        ({"auth-provider": {"name": "oidc"}}, {}, "`auth-provider`"),
        (giving(token="t"), {}, "no expiry"),
        (giving(clientCertificateData="c", clientKeyData="k"), {}, "client certificate"),
        (None, {"proxy-url": "http://me:secret@127.0.0.1:1"}, "`proxy-url` with a password$"),
        (None, {"proxy-url": "socks5://127.0.0.1:1"}, "`proxy-url` with socks5://"),
    ],
)
def test_what_it_would_misread_is_refused_by_name(config, user, cluster, named):
    with pytest.raises(NeedsKubectl, match=named):
        load(config(user=user, cluster=cluster))


def test_several_current_contexts_need_one_to_be_chosen(config):
    other = config("two", cluster={"server": "https://127.0.0.1:2"})
    both = os.pathsep.join([config(), other])
    with pytest.raises(NeedsKubectl, match="current-context"):
        load(both)
    assert load(both, "one").host == SERVER


def test_a_proxy_that_kubectl_would_not_use_is_refused(config, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:2")
    with pytest.raises(NeedsKubectl, match=r"HTTPS_PROXY .* for a loopback server"):
        load(config())


def test_a_credential_plugin_works_unless_it_fails_or_its_prompt_is_hidden(config, monkeypatch):
    assert load(config(user=EXPIRING)).host == SERVER
    with pytest.raises(CredentialsFailed):
        load(config(user={"exec": {**EXPIRING["exec"], "command": "false"}}))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: False)
    with pytest.raises(NeedsKubectl, match="may prompt"):
        load(config(user=EXPIRING))


def without_key_identifiers(address):
    """A CA's certificate, and a server's with its key."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca_name, now = x509.Name.from_rfc4514_string("CN=kubernetes"), datetime.now(UTC)

    def sign(subject, public, extension):
        life = now - timedelta(days=1), now + timedelta(days=1)
        builder = x509.CertificateBuilder(ca_name, subject, public, 1, *life)
        signed = builder.add_extension(extension, True).sign(ca_key, hashes.SHA256())
        return signed.public_bytes(PEM)

    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    leaf = sign(x509.Name.from_rfc4514_string("CN=server"), key.public_key(), host)
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return sign(ca_name, ca_key.public_key(), x509.BasicConstraints(True, None)), leaf + private


@pytest.mark.parametrize("fault", ["", "another name", "another CA"])
def test_a_ca_needs_no_key_identifiers_but_chain_and_name_are_verified(
    config, tmp_path, monkeypatch, fault
):
    ca, served = without_key_identifiers("127.0.0.2" if fault == "another name" else "127.0.0.1")
    if fault == "another CA":
        ca, _ = without_key_identifiers("127.0.0.1")
    (tmp_path / "ca").write_bytes(ca)
    (tmp_path / "served").write_bytes(served)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "served")
    # urllib3 picks its strict defaults by this, so any Python shows what 3.13 does.
    monkeypatch.setattr("urllib3.util.ssl_.sys", type("sys", (), {"version_info": (3, 13)}))
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"https://127.0.0.1:{server.server_address[1]}"
        path = config(cluster={"server": address, "certificate-authority": "ca"})
        client = Client.from_kubeconfig("test", path)
        if fault:
            with pytest.raises(Unreachable, match="TLS with the API server failed"):
                client.send("GET", "/")
        else:
            assert client.send("GET", "/").status == 501
