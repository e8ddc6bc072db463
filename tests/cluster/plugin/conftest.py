import subprocess

import pytest

from tests.cluster.plugin.terminal import Terminal, hear_ctrl_c


@pytest.fixture
def run(sandbox):
    return lambda *args, user="editor": sandbox.kubectl("drainage", *args, user=user, check=False)


@pytest.fixture
def begin(scene, sandbox):
    """Starts a command, and returns it once it has printed the words."""

    def begin(*args, until, user="editor"):
        process = subprocess.Popen(
            [sandbox.binaries / "kubectl", "drainage", *args],
            env=sandbox.environment(user),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=hear_ctrl_c,
        )
        scene.defer(process.stdout.close)
        scene.defer(process.wait)
        scene.defer(process.kill)
        assert any(until in line for line in process.stdout)
        return process

    return begin


@pytest.fixture
def terminal(scene, sandbox):
    """Runs a shell's command line in a terminal."""

    def terminal(line, user="editor", lines=45):
        opened = Terminal(line, sandbox.environment(user), lines)
        scene.defer(opened.close)
        return opened

    return terminal
