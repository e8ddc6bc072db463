"""`plan` says first whether each drain is safe."""

import pytest


@pytest.fixture
def nodes(scene):
    """One whose pod can move, and one whose pod cannot."""
    safe, unsafe = scene.node(), scene.node(labels={"gpu": scene.name})
    scene.deploy("web", on=unsafe, nodeSelector={"gpu": scene.name})
    scene.deploy("api", on=safe)
    scene.deploy("api-too", on=unsafe)
    return safe, unsafe


def test_each_node_gets_a_line_and_strict_fails_unless_all_are_safe(scene, nodes, run):
    safe, unsafe = nodes
    result = run("plan", *nodes, "--strategy=surge")
    first, second, *rest = result.stdout.splitlines()
    assert (result.returncode, first) == (1, f"Node {safe}: Clear, 1 pod; safe")
    assert second.startswith(f"Node {unsafe}: Blocked, 2 pods; not safe: NoPlaceToGo (")
    assert "node selector" in second
    assert any(line.split()[2:] == ["Deployment/api", "Evict", unsafe] for line in rest)
    harmful = run("plan", unsafe)
    assert (harmful.returncode, "\nHarms (NoPlaceToGo): " in harmful.stdout) == (0, True)
    assert run("plan", safe, "--strategy=surge", "--strict").returncode == 0
    assert run("plan", unsafe, "--strict").returncode == 1


def test_on_harm_refuse_starts_none_if_one_is_not_safe(scene, nodes, run):
    result = run("start", *nodes, "--strategy=surge", "--on-harm=refuse", "--yes")
    assert (result.returncode, "spec." in result.stderr) == (1, False), result
    assert result.stderr.endswith(f"these are not safe: {nodes[1]}\n")
    assert not any(map(scene.is_cordoned, nodes))
    assert run("plan", nodes[1], "--on-harm=refuse").returncode == 1
