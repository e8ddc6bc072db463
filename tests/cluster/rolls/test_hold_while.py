"""`holdWhile`, against a real Prometheus that serves TLS."""

import json
import os
import signal
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import urllib3
from click.testing import CliRunner

from tests.support import debian
from tests.support.maintenances import PLAIN, Roll
from tests.support.servers import restart_for
from webhook.model.roll_spec import RollKind
from webhook.sandbox.processes import Processes, free_port
from webhook.sidecar.main import main
from webhook.sidecar.prometheus import Prometheus
from webhook.tls.issuing import issue

FIRING = 'ALERTS{alertname=~"DiskFull|Slow"}'


class Server:
    def __init__(self, processes):
        self._processes, self.folder = processes, processes.folder
        address = f"127.0.0.1:{free_port()}"
        self.url, self.ca_file = f"https://{address}", self.folder / "ca.crt"
        for name, pem in issue("127.0.0.1", datetime.now(UTC), timedelta(days=1)).files().items():
            (self.folder / name).write_bytes(pem)
        self._write("web", tls_server_config={"cert_file": "tls.crt", "key_file": "tls.key"})
        self._write("main", rule_files=["rules"], **{"global": {"evaluation_interval": "200ms"}})
        self._alert("DiskFull", "DiskFull", "Slow", "Other")
        flags = ["--config.file=main", "--web.config.file=web", "--storage.tsdb.path=data"]
        program = debian.program("prometheus", ["prometheus"])
        processes.start("prometheus", [program, f"--web.listen-address={address}", *flags])
        self.client = Prometheus(self.url, None, self.ca_file)
        processes.wait_for("the alerts", lambda: not self.client.held(0, "absent(ALERTS)"))

    def add_alert(self, *names):
        self._alert("DiskFull", "DiskFull", "Slow", "Other", *names)
        os.kill(self._processes.pid("prometheus"), signal.SIGHUP)

    def _alert(self, *names):
        rules = [
            {"alert": name, "expr": "vector(1)", "labels": {"tenant": f"secret-{number}"}}
            for number, name in enumerate(names)
        ]
        self._write("rules", groups=[{"name": "all", "rules": rules}])

    def _write(self, name, **content):
        (self.folder / name).write_text(json.dumps(content))


@pytest.fixture(scope="module")
def prometheus():
    processes = Processes()
    try:
        yield Server(processes)
    finally:
        processes.close()


@pytest.mark.parametrize(
    ("query", "words", "stuck"),
    [
        (FIRING, "has 3 answers (DiskFull, Slow)", False),
        ("sum by (tenant) (ALERTS)", "has 4 answers", False),
        ("ALERTS[1m]", "has 4 answers (DiskFull, Other, Slow)", False),
        ("0", "has 1 answer", False),
        ("up{", "parse error", True),
        # Prometheus quotes the labels of the series in this error.
        ("ALERTS * on (alertstate) ALERTS", "duplicate series", True),
    ],
)
def test_an_answer_or_an_error_holds_and_shows_no_label(prometheus, query, words, stuck):
    wait = prometheus.client.held(0, query)
    assert (wait.reason, wait.stuck, words in wait.message) == ("Held", stuck, True), wait
    assert "secret" not in wait.message


def test_whatever_keeps_it_from_asking_holds(prometheus, tmp_path):
    url, ca_file = prometheus.url, prometheus.ca_file
    assert prometheus.client.held(0, "nothing") is None
    for client, words, stuck in (
        (Prometheus("", None, None), "no --prometheus-url", True),
        (Prometheus(f"http://127.0.0.1:{free_port()}", None, None), "cannot be reached", False),
        (Prometheus(url, None, None), "--prometheus-ca-file", True),
        (Prometheus(f"{url}/wrong", None, ca_file), "(HTTP 404)", True),
        (Prometheus(url, tmp_path / "gone", ca_file), "--prometheus-token-file", True),
    ):
        wait = client.held(0, "nothing")
        assert (wait.stuck, words in wait.message) == (stuck, True), wait


def test_the_token_is_read_for_each_query(prometheus, tmp_path):
    """Prometheus checks no token itself, so this stands before it as an authorizing proxy does."""
    behind = urllib3.PoolManager(ca_certs=prometheus.ca_file)

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            allowed = self.headers["Authorization"] == "Bearer new"
            self.send_response(200 if allowed else 401)
            self.end_headers()
            if allowed:
                url = prometheus.url + self.path
                self.wfile.write(behind.request("POST", url, body, headers=dict(self.headers)).data)

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        (token := tmp_path / "token").write_text("old")
        client = Prometheus(f"http://127.0.0.1:{proxy.server_port}/", token, None)
        refused = client.held(0, "nothing")
        token.write_text("\ufeffnew\r\n")
        assert client.held(0, "nothing") is None
        proxy.shutdown()
    assert (refused.stuck, "--prometheus-token-file" in refused.message) == (True, True)


@pytest.mark.parametrize(
    "url", ["prometheus:9090", "ftp://a", "http://", "http://a:b@c", "http://a?b"]
)
def test_a_bad_url_keeps_the_sidecar_from_starting(url):
    result = CliRunner().invoke(main, [f"--prometheus-url={url}"], env={"KUBECONFIG": os.devnull})
    assert (result.exit_code, "such as http://" in result.output) == (2, True)


def test_both_kinds_of_roll_wait_until_the_query_has_no_answer(sandbox, scene, prometheus):
    flags = (f"--prometheus-url={prometheus.url}", f"--prometheus-ca-file={prometheus.ca_file}")
    restart_for(scene, sandbox.sidecars, *flags)
    listed, signalling = scene.node(), scene.node(labels={"due": "yes"})
    shared = {"holdWhile": ["nothing", f'{FIRING} unless on () ALERTS{{alertname="Go"}}']}
    policy = {"kind": RollKind.POLICY, "when": [{"label": "due"}], "forSeconds": 0}
    rolls = {
        listed: Roll(scene, nodeNames=[listed], drain=PLAIN, **shared),
        signalling: Roll(scene, maxUnavailable=2, drain=PLAIN, **policy, **shared),
    }
    for roll in rolls.values():
        assert roll.waits("Held")["message"] == "holdWhile[1] has 3 answers (DiskFull, Slow)"
        assert roll.taken() == []
    prometheus.add_alert("Go")
    for node, roll in rolls.items():
        roll.node_is(node, "Drained")
