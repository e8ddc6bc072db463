"""The page has words for what the servers can say. A browser test holds zh.js to the same keys."""

import ast
import re
from pathlib import Path

import webhook
from webhook.policy import rules
from webhook.policy.cordons import Uncordon

SOURCE = Path(webhook.__file__).parent
GIVE_A_REASON = ("Wait", "Finding", "Blocker", "Fate", "Refusal", "note", "_block")


def reasons_in(path):
    for call in ast.walk(ast.parse(path.read_text())):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(GIVE_A_REASON):
            for argument in call.args[: 1 if ast.unparse(call.func) == "Wait" else None]:
                yield from re.findall(r"'([A-Z][a-z]\w+)'", ast.unparse(argument))


def test_every_reason_of_a_finding_a_blocker_or_an_uncordon_has_words():
    given = {reason for path in (SOURCE / "policy").rglob("*.py") for reason in reasons_in(path)}
    assert {"MistypedMark", "SlowToStop", "Returns", rules.EMPTY_DIR.reason} <= given
    english = (SOURCE / "console/static/text/en.js").read_text()
    worded = re.findall(r'(\w+): "', english.partition("  reasons: {")[2])
    assert given.union(Uncordon) - set(worded) == set()


def test_every_reason_of_a_finding_is_explained_in_chinese():
    given = {
        reason for path in (SOURCE / "policy/plan").rglob("*.py") for reason in reasons_in(path)
    }
    chinese = (SOURCE / "console/static/text/zh.js").read_text()
    assert "Downtime" in given
    assert given - set(re.findall(r'(\w+): "', chinese.partition("const meanings")[2])) == set()
