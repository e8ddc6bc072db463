"""Our selector's verdicts, held against the API server's."""

import random

from tests.support.selectors import LABEL_SETS, mangled, selector
from webhook.kube import paths
from webhook.kube.errors import ApiError
from webhook.model.selector import SelectorError, parse_selector


def test_selectors_parse_and_match_as_the_api_server_has_it(scene):
    for number, labels in enumerate(LABEL_SETS):
        metadata = {"name": f"c{number}", "labels": labels}
        scene.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})

    def theirs(text):
        try:
            found = scene.admin.items(paths.within(scene.name, "secrets"), {"labelSelector": text})
        except ApiError as error:
            assert error.code == 400  # noqa: PT017
            return None
        return {each["metadata"]["name"] for each in found}

    def ours(text):
        try:
            parsed = parse_selector(text)
        except SelectorError:
            return None
        return {f"c{n}" for n, labels in enumerate(LABEL_SETS) if parsed.matches(labels)}

    dice = random.Random(1)
    texts = [selector(dice) for _ in range(400)] + [mangled(dice) for _ in range(1600)]
    verdicts = {text: (ours(text), theirs(text)) for text in texts}
    assert {text: pair for text, pair in verdicts.items() if pair[0] != pair[1]} == {}
    assert 300 < sum(pair[0] is None for pair in verdicts.values()) < len(verdicts) - 300
