"""Checks each request, so that no other web page or user of this machine acts as the user."""

import hmac
import re

from flask import Flask, Response, abort, request

# A Drainage's longest fields come to some 6 KiB.
MAX_BODY_BYTES = 64 * 1024
# With room for a thousand nodes with the longest names.
MAX_MAINTENANCE_BYTES = 320 * 1024
# Any port, so that the console can be reached through an SSH tunnel.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
# The page's own files hold nothing of the cluster's.
_PUBLIC_ENDPOINTS = ("page", "static")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, token: str) -> None:
    """Makes every route but the page's own files need the token, and sets the security headers."""

    @app.before_request
    def check() -> None:
        host = request.headers.get("Host", "")
        # Another site can point its own name at 127.0.0.1, but cannot send ours as the Host.
        if not _LOOPBACK_HOST.fullmatch(host):
            abort(403, "the console answers only as 127.0.0.1 or localhost; use one of those")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            abort(403, "the console takes no requests from other web pages")
        given = request.headers.get("X-Auth-Token", "")
        if request.endpoint not in _PUBLIC_ENDPOINTS and not hmac.compare_digest(
            given.encode(), token.encode()
        ):
            abort(401, "send the token that `kubectl drainage console` printed as X-Auth-Token")
        if "Transfer-Encoding" in request.headers:
            abort(411, "send the body with a Content-Length")
        most = MAX_MAINTENANCE_BYTES if request.blueprint == "rolls" else MAX_BODY_BYTES
        if (request.content_length or 0) > most:
            abort(413, f"the body is over {most // 1024} KiB; send a smaller one")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
