"""Builds the Dockerfile with buildah and drains with what it built: `make test-image`.

It needs root. BASE_IMAGE names the base. Without it debootstrap makes one, and needs no registry.
"""

import os
import shutil
import ssl
import subprocess
from dataclasses import replace

import pytest

from tests.support.servers import ROOT, log_lines

TRUST = "/etc/ssl/certs/ca-certificates.crt"


@pytest.fixture
def buildah(tmp_path):
    """The command, with a store of its own."""
    store = tmp_path / "store"
    yield ["buildah", "--storage-driver=vfs", f"--root={store}/root", f"--runroot={store}/run"]
    shutil.rmtree(store, ignore_errors=True)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def debian_base(buildah):
    container = run(*buildah, "from", "scratch")
    folder = run(*buildah, "mount", container)
    run("debootstrap", "--variant=minbase", "--include=python3,python3-venv", "bookworm", folder)
    run(*buildah, "commit", "--rm", container, "base")
    return "localhost/base"


def test_both_commands_drain_from_the_image_as_its_own_user(sandbox, scene, buildah, tmp_path):
    base = os.environ.get("BASE_IMAGE") or debian_base(buildah)
    # pip trusts what this machine trusts, in case an index sits behind a private CA.
    pip_conf = tmp_path / "pip.conf"
    pip_conf.write_text("[global]\ncert = /etc/host-ca.crt\n")
    trust = ssl.get_default_verify_paths().cafile or TRUST
    mounts = [f"--volume={trust}:/etc/host-ca.crt:ro", f"--volume={pip_conf}:/etc/pip.conf:ro"]
    run(
        *buildah,
        "build",
        "--isolation=chroot",
        f"--build-arg=BASE_IMAGE={base}",
        *mounts,
        "-t",
        "drainage",
        ROOT,
    )

    kubeconfig = tmp_path / "kubeconfig"
    shutil.copy(sandbox.plane.kubeconfig("product"), kubeconfig)
    kubeconfig.chmod(0o644)
    servers = []
    for local, command in (
        (sandbox.webhooks[0], "drainage-webhook"),
        (sandbox.sidecars[0], "drainage-sidecar"),
    ):
        local.stop(gently=True)
        inside = [
            *(*buildah, "run", "--isolation=chroot", "--env=KUBECONFIG=/kubeconfig"),
            *(
                f"--volume={kubeconfig}:/kubeconfig:ro",
                run(*buildah, "from", "localhost/drainage"),
                "--",
            ),
        ]
        assert run(*inside, "id", "-u") == "65532"
        assert run(
            *inside, "find", "/opt/drainage", "-path", "*/webhook/sidecar/*", "-name", "main.*.pyc"
        )
        servers.append(
            server := replace(local, name=f"image-{local.name}", command=[*inside, command])
        )
        scene.defer(server.stop, gently=True)
        server.start()
        server.wait_ready()
    sandbox.wait_for_admission()

    node = scene.node()
    scene.deploy("web", 3)
    drainage = scene.drain(node)
    assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 3
    assert all(log_lines(server, drainage=drainage) for server in servers)
