import subprocess

import pytest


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
        )
        scene.defer(process.stdout.close)
        scene.defer(process.wait)
        scene.defer(process.kill)
        assert any(until in line for line in process.stdout)
        return process

    return begin
