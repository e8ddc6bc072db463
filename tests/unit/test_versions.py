import random

import pytest

from tests.support import values
from webhook.model.version import Version
from webhook.policy.admission import gates
from webhook.policy.admission.checks import check
from webhook.policy.admission.request import Change, Facts

# The first patch that passes, for a drain and for a cancel. None: no patch does.
TABLE = {
    20: (None, None), 21: (10, None), 22: (None, None), 23: (8, 16), 24: (None, None), 25: (3, 11),
    26: (0, 0), 27: (0, 8), 28: (0, 6), 29: (0, 2), 30: (0, 0), 100: (0, 0),
}  # fmt: skip


@pytest.mark.parametrize("minor", TABLE)
def test_the_gates_follow_the_table(minor):
    for gate, first in zip((gates.DRAIN, gates.CANCEL), TABLE[minor], strict=True):
        for patch in range(120):
            needed = gate.needed(Version(1, minor, patch))
            assert (needed is None) == (first is not None and patch >= first)
            assert needed is None or (needed > (1, minor, patch) and gate.needed(needed) is None)


def test_a_later_major_version_passes():
    assert gates.CANCEL.needed(Version(2, 0, 0)) is None


def test_any_suffix_is_ignored():
    dice = random.Random(0)
    for _ in range(1000):
        version = Version(*(dice.randrange(120) for _ in range(3)))
        suffix = dice.choice(["", "-r0-25.2.19", "-eks-a737599", "+k3s1", "-gke.100", "-alpha.1"])
        assert Version.parse(f"{version}{suffix}") == version


@pytest.mark.parametrize("text", ["", "v1.30", "latest", "v1.x.3", "v1.2." + "9" * 5000])
def test_what_is_no_version_is_not_read_as_one(text):
    assert Version.parse(text) is None


@pytest.mark.parametrize(
    ("version", "enforce", "refusals", "warnings"),
    [
        ("v1.34.3", True, [], []),
        ("v1.25.3-r0", True, [], ["cancelling needs Kubernetes v1.25.11"]),
        ("v1.23.6", True, ["draining needs Kubernetes v1.23.8"], ["v1.23.16"]),
        ("v1.22.9", False, [], ["draining needs Kubernetes v1.23.8", "kubectl uncordon"]),
        ("unknown", True, ["cannot be read"], []),
    ],
)
def test_a_create_is_refused_or_warned_by_the_version(version, enforce, refusals, warnings):
    change = Change("me", values.drainage_json(annotations={"node.cce.io/requested-by": "me"}))
    causes = check(change, Facts(values.node(), version=version), enforce)
    assert [each.refuses for each in causes] == [True] * len(refusals) + [False] * len(warnings)
    assert all(
        words in each.message for words, each in zip(refusals + warnings, causes, strict=True)
    )
