"""The manifests, and the package as it is installed outside the checkout."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scene import until
from tests.support.servers import ROOT
from webhook.model import names
from webhook.sandbox import seed


def test_applying_again_changes_nothing(sandbox):
    result = sandbox.kubectl("apply", "-k", ROOT / "manifests")
    assert result.stderr == ""  # where a Pod Security warning would be
    assert sandbox.kubectl("diff", "-k", ROOT / "manifests").stdout == ""
    sandbox.wait_for_admission()


def test_the_pods_run_under_the_restricted_level(sandbox):
    namespace = sandbox.admin.get(f"/api/v1/namespaces/{names.NAMESPACE}")
    assert namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "restricted"
    pods = sandbox.admin.items(f"/api/v1/namespaces/{names.NAMESPACE}/pods")
    containers = [container for pod in pods for container in pod["spec"]["containers"]]
    assert len(containers) == 4
    for each in containers:
        assert each["securityContext"]["readOnlyRootFilesystem"]
        assert {"livenessProbe", "readinessProbe"} <= each.keys()
        assert each["resources"].keys() == {"requests", "limits"}


def processes_in(folder):
    def is_there(process):
        try:
            return (
                str(folder) in str((process / "cwd").readlink()) + (process / "cmdline").read_text()
            )
        except OSError:
            return False

    return [each.name for each in Path("/proc").glob("[0-9]*") if is_there(each)]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Empty at first. It is shared because fetching the dependencies is most of an install."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder


@pytest.mark.parametrize(("source", "ending"), [("wheel", signal.SIGINT), ("git", signal.SIGKILL)])
def test_an_installed_sandbox_drains_and_leaves_nothing_behind(tmp_path, venv, source, ending):
    def run(*command, **options):
        return subprocess.run(
            command, cwd=tmp_path, check=True, text=True, stdout=subprocess.PIPE, **options
        ).stdout

    pip = [sys.executable, "-m", "pip", "--quiet", "--python", venv / "bin/python"]
    wanted = f"drainage[sandbox] @ git+file://localhost{ROOT}"
    if source == "wheel":
        litter = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
        shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=litter)
        run(*pip, "wheel", "--no-deps", tmp_path / "source")
        shutil.rmtree(tmp_path / "source")
        wanted = f"{next(tmp_path.glob('*.whl'))}[sandbox]"
    run(*pip, "uninstall", "--yes", "drainage")
    run(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wanted)

    command = [venv / "bin/drainage-sandbox", "--start-seconds=0", "--stop-seconds=0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            greeting = "".join(
                itertools.takewhile(lambda line: "Ready." not in line, sandbox.stdout)
            )
            folder = Path(re.search(r"logs are in (\S+)\.", greeting)[1])
            exports = "".join(re.findall(r"^export .*\n", greeting, re.MULTILINE))
            script = f"""{exports}
                kubectl drainage start {seed.FIRST} --force
                kubectl drainage manifests --surge
                command -v kubectl-drainage"""
            output = run("sh", "-ec", script, env={**os.environ, "KUBECACHEDIR": str(tmp_path)})
            assert len(processes_in(folder)) >= 8
        finally:
            sandbox.send_signal(ending)
    assert "kind: ValidatingAdmissionPolicy" in output
    assert output.endswith(f"{venv}/bin/kubectl-drainage\n")
    assert sandbox.returncode == (0 if ending == signal.SIGINT else -ending)
    until("every process and file to go", lambda: not processes_in(folder) and not folder.exists())
