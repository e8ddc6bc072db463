"""The version gates on real older control planes: `make test-versions`."""

import contextlib

from tests.support.scene import Scene, refusal
from webhook.sandbox.cluster import Sandbox


@contextlib.contextmanager
def cluster(version, *flags):
    with Sandbox(version, 0.1, 0.1, webhook_flags=flags) as sandbox, Scene(sandbox) as scene:
        node = scene.node()
        scene.deploy("web", 2)
        scene.budget("web", maxUnavailable=1)
        scene.node()
        yield scene, node


def test_1_23_6_refuses_a_drain():
    with cluster("1.23.6") as (scene, node):
        assert "draining needs Kubernetes v1.23.8" in refusal(scene.drain, node).message


def test_1_25_3_drains_but_refuses_the_cancel():
    with cluster("1.25.3") as (scene, node):
        drainage = scene.drain(node)
        assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 2
        assert "cancelling needs Kubernetes v1.25.11" in refusal(scene.cancel, drainage).message
        assert scene.uncordon(drainage)["reason"] == "Uncordoned"


def test_1_21_2_drains_and_cancels_when_the_gate_only_warns():
    with cluster("1.21.2", "--version-gate=warn") as (scene, node):
        drainage = scene.drain(node)
        assert scene.reaches(drainage, "Succeeded")["pods"]["removed"] == 2
        scene.cancel(drainage)
        scene.reaches(drainage, "Cancelled")
        assert scene.uncordon(drainage)["reason"] == "Uncordoned"


def test_1_29_refuses_surge_and_rolls():
    with cluster("1.29.4") as (scene, node):
        assert (
            "Surge needs Kubernetes v1.30.0" in refusal(scene.drain, node, strategy="Surge").message
        )
        scene.reaches(scene.drain(node, strategy="Rolling"), "Succeeded")
