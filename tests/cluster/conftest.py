import pytest

from tests.support.proxy import FaultProxy


@pytest.fixture
def proxy(scene):
    server = FaultProxy(scene.sandbox.plane)
    scene.defer(server.close)
    return server


@pytest.fixture
def node(scene):
    """A node to drain."""
    return scene.node()
