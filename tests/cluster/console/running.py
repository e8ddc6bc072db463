"""A console started as a user starts it."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import urllib3

from tests.support.scene import until


def command(sandbox, *flags):
    return [sandbox.binaries / "kubectl", "drainage", "console", *map(str, flags)]


class Console:
    def __init__(self, sandbox, user, port=0, browser=None):
        flags = ["--port", port, *([] if browser else ["--no-browser"])]
        self._command = command(sandbox, *flags)
        self._environment = {**sandbox.environment(user), "BROWSER": str(browser or "")}
        handle, name = tempfile.mkstemp(".log", "console-", sandbox.processes.folder)
        os.close(handle)
        self._log = Path(name)

    def __enter__(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                self._command,
                env=self._environment,
                stdout=log,
                stderr=log,
                # A test run in a shell's background ignores Ctrl-C, and would hand that down.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._process.kill)
            self.address, self.origin, self.port, self.token = until("its address", self._printed)
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def interrupt(self):
        """Ctrl-C. Returns the exit code."""
        self._process.send_signal(signal.SIGINT)
        return self._process.wait(10)

    @property
    def output(self):
        return self._log.read_text()

    def request(self, method, path, headers=None, **options):
        """With the token, unless `headers` has None for it."""
        given = {"X-Auth-Token": self.token, **(headers or {})}
        sent = {key: value for key, value in given.items() if value is not None}
        return urllib3.request(method, self.origin + path, headers=sent, retries=False, **options)

    def _printed(self):
        assert self._process.poll() is None, self.output
        found = re.search(r"((http://127\.0\.0\.1:(\d+))/#token=(\S+))\n", self.output)
        return found and found.groups()
