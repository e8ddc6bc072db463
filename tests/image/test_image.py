"""Drains with what the Dockerfile builds: `make test-image`. It needs root."""

import shutil
import subprocess
from dataclasses import replace

from tests.image.building import PRODUCT, Builder
from tests.support.servers import log_lines


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def test_both_commands_drain_from_the_image_as_its_own_user(sandbox, scene, tmp_path):
    builder = Builder()
    builder.product()

    kubeconfig = tmp_path / "kubeconfig"
    shutil.copy(sandbox.plane.kubeconfig("product"), kubeconfig)
    kubeconfig.chmod(0o644)
    servers = []
    for local, command in (
        (sandbox.webhooks[0], "drainage-webhook"),
        (sandbox.sidecars[0], "drainage-sidecar"),
    ):
        local.stop(gently=True)
        container = builder.container(PRODUCT)
        scene.defer(builder.run, *builder.buildah, "rm", container)
        inside = [
            *(*builder.contained, *builder.buildah, "run", "--isolation=chroot"),
            *("--env=KUBECONFIG=/kubeconfig", f"--volume={kubeconfig}:/kubeconfig:ro"),
            *(container, "--"),
        ]
        assert run(*inside, "id", "-u") == "65532"
        assert run(
            *inside, "find", "/opt/drainage", "-path", "*/webhook/sidecar/*", "-name", "main.*.pyc"
        )
        servers.append(
            server := replace(local, name=f"image-{local.name}", command=[*inside, command])
        )
        scene.defer(server.stop)
        server.start()
        server.wait_ready()
    sandbox.wait_for_admission()

    node = scene.node()
    scene.deploy("web", 3)
    drainage = scene.drain(node)
    assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 3
    assert all(log_lines(server, drainage=drainage) for server in servers)
