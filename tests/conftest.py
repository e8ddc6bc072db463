"""One control plane for the whole run. If it cannot start, the tests that need it fail."""

import pytest

from tests.support.scene import Scene
from webhook.sandbox.cluster import Sandbox


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox(start_seconds=0.1, stop_seconds=0.1, surge=True) as running:
        yield running


@pytest.fixture
def scene(sandbox):
    with Scene(sandbox) as fresh:
        yield fresh
