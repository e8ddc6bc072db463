import threading

import urllib3

from tests.support.scene import until
from webhook.runtime import probes
from webhook.sidecar.work import WorkQueue


def test_healthz_fails_while_a_pass_is_wedged_and_other_nodes_go_on():
    release, done = threading.Event(), []
    work = WorkQueue(lambda node: release.wait() if node == "wedged" else done.append(node))
    server = probes.serve(("127.0.0.1", 0), lambda: work.stall(0.2), lambda: None)

    def healthz():
        return urllib3.request(
            "GET", f"http://127.0.0.1:{server.server_port}/healthz", retries=False
        ).status

    try:
        work.start()
        assert healthz() == 200
        work.wake("wedged")
        until("the probe to fail", lambda: healthz() == 503)
        work.wake("other")
        until("the other pass", lambda: done == ["other"])
        release.set()
        until("the probe to pass", lambda: healthz() == 200)
    finally:
        release.set()
        work.stop()
        server.shutdown()


def test_a_pass_that_crashes_is_tried_again():
    passes = []

    def crash_twice(node):
        passes.append(node)
        if len(passes) < 3:
            raise KeyError(node)

    work = WorkQueue(crash_twice)
    work.start()
    work.wake("a")
    until("the third pass", lambda: passes == ["a"] * 3)
    work.stop()
