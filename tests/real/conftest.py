import os

import pytest

from tests.real import isolate
from tests.real.cluster import RealCluster
from tests.real.scene import RealScene


@pytest.fixture(scope="session")
def cluster():
    if isolate.VARIABLE not in os.environ:
        pytest.skip("real nodes need namespaces of their own; run `make test-real`")
    with RealCluster() as running:
        yield running


@pytest.fixture
def scene(cluster):
    with RealScene(cluster) as fresh:
        yield fresh


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The cluster's files vanish with it, so a failure takes the product's logs along."""
    report = yield
    if report.failed and (cluster := item.funcargs.get("cluster")):
        pods = cluster.kubectl("get", "pods", "--all-namespaces", "--output=wide", check=False)
        report.sections.append(("Pods", pods.stdout))
        for log in cluster.processes.folder.glob("node-*/log/pods/drainage-*/*/*.log"):
            last_lines = log.read_text().splitlines()[-30:]
            report.sections.append(("/".join(log.parts[-3:]), "\n".join(last_lines)))
    return report
