"""The policies in examples/policies, applied as they are shipped."""

import pytest

from tests.support.maintenances import Roll
from tests.support.scene import refusal, until
from tests.support.servers import ROOT
from webhook.kube.errors import ApiError

GOOD = {"reason": "kernel upgrade", "onHarm": "Refuse"}
CASES = {
    "require-reason": ("requires a reason", [{}, {"reason": ""}, {"reason": " \n"}]),
    "forbid-force": ("forbids force", [{"force": True}]),
    "refuse-harm": ("set onHarm to Refuse", [{}, {"onHarm": "Warn"}]),
}


def test_every_example_is_tested():
    assert {file.stem for file in (ROOT / "examples/policies").iterdir()} == CASES.keys()


@pytest.mark.parametrize("example", CASES)
def test_an_example_refuses_what_it_says_and_no_more(sandbox, scene, node, example):
    words, bad_specs = CASES[example]
    file = ROOT / f"examples/policies/{example}.yaml"

    def is_refused():
        try:
            scene.drain(node, **bad_specs[0])
        except ApiError as error:
            return words in error.message
        return False

    older_node = scene.node()
    older = scene.drain(older_node, **bad_specs[0])
    scene.reaches(older, "Succeeded")
    scene.defer(until, "the policy to go", lambda: not is_refused())
    scene.defer(sandbox.kubectl, "delete", "-f", file)
    sandbox.kubectl("apply", "-f", file)
    until("the policy to take effect", is_refused)

    for spec in bad_specs:
        assert words in refusal(scene.drain, node, **spec).message
    assert words in refusal(Roll, scene, nodeNames=[scene.node()], drain=bad_specs[-1]).message
    assert scene.plan(node, **bad_specs[0])["outcome"] == "Clear"
    assert scene.uncordon(older)["reason"] == "Uncordoned"
    scene.reaches(scene.drain(older_node, force=False, **GOOD), "Succeeded")
    roll = Roll(scene, nodeNames=[scene.node()], drain=GOOD)
    change = {"spec": {"drain": bad_specs[-1]}}
    assert words in refusal(scene.editor.patch, roll.path, change).message
