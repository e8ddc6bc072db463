"""The kubeconfig of a server that runs outside a pod."""

import ipaddress
import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from webhook.kube.client import Client
from webhook.kube.errors import ConfigError, Unreachable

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


@pytest.mark.parametrize("content", [None, "", "{", "[]"])
def test_a_file_that_cannot_be_used_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "config").write_text(content)
    with pytest.raises(ConfigError, match=f"cannot use the kubeconfig {tmp_path}/config"):
        Client.from_kubeconfig("test", str(tmp_path / "config"))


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
