import pytest

from tests.cluster.console.running import Console


@pytest.fixture(scope="module")
def console(sandbox):
    with Console(sandbox, "editor") as running:
        yield running
