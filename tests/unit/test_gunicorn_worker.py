"""What webhook/admission/worker.py assumes of gunicorn's private parts."""

import contextlib
import inspect
import logging
import os
import re
import select
import signal
import socket
import ssl
import threading
import time
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from types import SimpleNamespace

import gunicorn
import pytest
from gunicorn import glogging, http, util
from gunicorn.config import Config
from gunicorn.workers.gthread import TConn, ThreadWorker

from tests.support.servers import ROOT
from webhook.admission.worker import Worker
from webhook.tls.issuing import issue
from webhook.tls.serving import Serving

ADVICE = f"fit webhook/admission/worker.py to gunicorn {gunicorn.__version__}, or pin an older one"
HOST = "127.0.0.1"
THREADS = 2
GUNICORN = SimpleNamespace(http=http, util=util, TConn=TConn, ThreadWorker=ThreadWorker)


def configuration():
    config = Config()
    for key, value in {"threads": THREADS, "keepalive": 120, "graceful_timeout": 120}.items():
        config.set(key, value)
    return config


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("ThreadWorker.accept", "self listener"),
        ("ThreadWorker.handle_exit", "self sig frame"),
        ("ThreadWorker.on_pending_socket_readable", "self conn client"),
        ("TConn.__init__", "self cfg sock client server"),
        ("TConn.close", "self graceful"),
        ("TConn.set_timeout", "self"),
        ("http.get_parser", "cfg source source_addr http2_connection"),
        ("util.close_graceful", "sock timeout max_drain"),
    ],
)
def test_what_it_overrides_or_calls_takes_the_same_arguments(name, parameters):
    try:
        function = attrgetter(name)(GUNICORN)
    except AttributeError:
        pytest.fail(f"{name} is gone; {ADVICE}")
    found = " ".join(inspect.signature(function).parameters)
    assert found == parameters, f"{name} has changed; {ADVICE}"


def test_the_attributes_that_it_uses_are_still_there():
    stock = ThreadWorker(0, 0, [], None, 30, configuration(), logging.getLogger())
    stock.tmp.close()
    used = set(re.findall(r"self\.([a-z]\w*)", inspect.getsource(Worker)))
    assert "pending_conns" in used
    gone = {name for name in used if not hasattr(stock, name)}
    assert not gone, f"ThreadWorker no longer has {gone}; {ADVICE}"


def test_no_other_file_reaches_into_gunicorn():
    imports = {
        (file.name, module)
        for file in (ROOT / "webhook").rglob("*.py")
        for module in re.findall(r"^\s*(?:from|import) (gunicorn\S*)", file.read_text(), re.M)
        if file != ROOT / "webhook/admission/worker.py"
    }
    assert {module for _, module in imports} == {"gunicorn.app.base"}, imports


@pytest.fixture
def running(monkeypatch):
    """The worker's own loop, in a thread, on a loopback port."""

    def hello(environ, start_response):
        start_response("200 OK", [("Content-Length", "0")])
        return []

    material, serving = issue(HOST, datetime.now(UTC), timedelta(days=1)), Serving()
    serving.use(material.key, material.files()["tls.crt"])
    trust = ssl.create_default_context(cadata=material.bundle.decode())
    app = SimpleNamespace(
        serving=serving, stopping=threading.Event(), shutdown_delay=0, wsgi=lambda: hello
    )
    monkeypatch.setattr(Worker, "init_signals", lambda self: None)  # only a main thread may
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server((HOST, 0)))
        address, config = listener.getsockname(), configuration()
        worker = Worker(0, os.getppid(), [listener], app, 30, config, glogging.Logger(config))
        stack.callback(worker.tmp.close)
        thread = threading.Thread(target=worker.init_process, daemon=True)
        thread.start()
        stack.callback(thread.join, 30)
        stack.callback(setattr, worker, "alive", False)

        def connect():
            plain = socket.create_connection(address, timeout=20)
            return stack.enter_context(trust.wrap_socket(plain, server_hostname=HOST))

        yield SimpleNamespace(worker=worker, thread=thread, connect=connect)


def ask(connection):
    try:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: test\r\n\r\n")
        return connection.recv(4096).decode()
    except OSError as error:
        pytest.fail(f"a request failed ({error!r}); {ADVICE}")


def test_silent_connections_hold_no_thread_and_stay_usable(running):
    silent = [running.connect() for _ in range(THREADS * 3)]
    for connection in (running.connect(), *silent, *silent):
        assert ask(connection).startswith("HTTP/1.1 200"), ADVICE


def test_a_request_that_drips_is_cut_off_though_it_never_stalls(running, monkeypatch):
    monkeypatch.setattr("webhook.admission.worker.STALL_SECONDS", 1)
    connection = running.connect()
    connection.sendall(b"GET / HTTP/1.1\r\nHost: ")
    for _ in range(200):
        connection.sendall(b"a")
        if select.select([connection], [], [], 0.1)[0] and has_ended(connection):
            return
    pytest.fail(f"it was still read after 20 s; {ADVICE}")


def has_ended(connection):
    """TLS's own records make a socket readable too."""
    connection.setblocking(False)
    try:
        return not connection.recv(1)
    except OSError as error:
        return not isinstance(error, ssl.SSLWantReadError)


def test_each_request_on_a_connection_has_its_own_time(running, monkeypatch):
    monkeypatch.setattr("webhook.admission.worker.STALL_SECONDS", 1)
    connection = running.connect()
    assert ask(connection).startswith("HTTP/1.1 200"), ADVICE
    time.sleep(1.1)
    assert ask(connection).startswith("HTTP/1.1 200"), ADVICE


def test_after_sigterm_it_serves_on_and_tells_clients_to_connect_anew(running):
    connection = running.connect()
    assert "Connection: keep-alive" in ask(connection), ADVICE
    running.worker.app.shutdown_delay = 60
    running.worker.handle_exit(signal.SIGTERM, None)
    assert "Connection: close" in ask(connection), ADVICE
    assert ask(running.connect()).startswith("HTTP/1.1 200"), ADVICE


def test_a_silent_connection_does_not_hold_up_its_exit(running):
    running.connect()
    running.worker.handle_exit(signal.SIGTERM, None)
    running.thread.join(30)
    assert not running.thread.is_alive(), ADVICE
