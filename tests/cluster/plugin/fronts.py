"""What may stand between a user and the API server, on loopback."""

import base64
import contextlib
import json
import select
import socket
import socketserver
import ssl
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.proxy import FaultProxy

PEM = serialization.Encoding.PEM


def self_signed(name):
    """A certificate and its key, as PEM."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    certificate = builder.sign(key, hashes.SHA256())
    return certificate.public_bytes(PEM).decode(), key.private_bytes(PEM, *plain).decode()


class Authenticator(FaultProxy):
    """Lets the holder of `accepted`, a token or a certificate's name, in as the editor."""

    def __init__(self, scene, accepted, certificates=""):
        plane = scene.sandbox.plane
        self.accepted = accepted
        super().__init__(plane)
        scene.defer(self.close)
        if certificates:
            self.socket.context.verify_mode = ssl.CERT_OPTIONAL
            self.socket.context.load_verify_locations(cadata=certificates)

        class Handler(self.RequestHandlerClass):
            def check(self):
                token = self.headers.get("Authorization", "").removeprefix("Bearer ")
                certificate = self.connection.getpeercert()
                shown = certificate["subject"][0][0][1] if certificate else token
                if shown != self.server.accepted:
                    self.body()
                    return self.reply(401, b"")
                del self.headers["Authorization"]
                self.headers["Authorization"] = f"Bearer {plane.tokens['editor']}"
                self.forward()

            do_GET = do_POST = do_PATCH = check

        self.RequestHandlerClass = Handler


class _Plain(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, scene, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        scene.defer(self.server_close)
        scene.defer(self.shutdown)


class Issuer(_Plain):
    """An OpenID provider whose refresh token works once."""

    def __init__(self, scene):
        self.refresh_token, self.id_token = "first", jwt(time.time() + 3600)
        super().__init__(scene, _Issuing)


def jwt(expiry):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(expiry)}).encode())
    return f"e30.{claims.decode().rstrip('=')}.c2ln"


class _Issuing(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.answer({"token_endpoint": f"http://{self.server.address}/token"})

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if form["refresh_token"] != [self.server.refresh_token]:
            return self.send_error(400)
        self.server.refresh_token += "-rotated"
        tokens = {"refresh_token": self.server.refresh_token, "id_token": self.server.id_token}
        self.answer({"access_token": "unused", **tokens})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


class Tunnel(_Plain):
    """A SOCKS5 proxy, and an HTTP one for `me:secret`. It leads only to the sandbox."""

    def __init__(self, scene):
        self.port, self.used = scene.sandbox.plane.port, False
        super().__init__(scene, _Tunnelling)


class _Tunnelling(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        greeting = client.recv(4096)
        if greeting.startswith(b"\x05"):
            client.sendall(b"\x05\x00")
            client.recv(4096)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        elif base64.b64encode(b"me:secret") in greeting:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            return
        self.server.used = True
        upstream = socket.create_connection(("127.0.0.1", self.server.port))
        other = {client: upstream, upstream: client}
        with upstream, contextlib.suppress(OSError):
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
