import copy

import pytest
import yaml

from webhook import shipped
from webhook.plugin.records.confinement import CONFINEMENTS, Installed, gap

OURS = "ServiceAccount ops/drainage"
NARROW = {"objectSelector": {"matchLabels": {"a": "b"}}}


@pytest.fixture(params=CONFINEMENTS[:2], ids=lambda each: each.name)
def files(request):
    return Installed(*yaml.safe_load_all((shipped.ROOT / request.param.file).read_text()))


@pytest.mark.parametrize(
    ("part", "change", "why"),
    [
        ("policy", {}, None),
        ("binding", {"validationActions": ["Audit", "Deny"]}, None),
        ("binding", {"matchResources": {"matchPolicy": "Equivalent", "objectSelector": {}}}, None),
        ("binding", {"validationActions": ["Warn"]}, "its binding does not deny"),
        ("binding", {"matchResources": NARROW}, "its binding is narrowed by matchResources"),
        ("binding", {"policyName": "other"}, "the policy has no binding of its name"),
        ("policy", {"validations": []}, "the policy differs from this version's in validations"),
        (
            "policy",
            {"matchConditions": [{"expression": "false"}], "failurePolicy": "Ignore"},
            "the policy differs from this version's in failurePolicy, matchConditions",
        ),
    ],
)
def test_a_weakened_policy_is_not_in_force(files, part, change, why):
    installed = copy.deepcopy(files)
    getattr(installed, part)["spec"].update(change)
    assert gap(installed, files.policy, OURS, [OURS]) == why


def test_an_expression_that_kustomize_has_folded_anew_is_the_same(files):
    installed = copy.deepcopy(files)
    for each in installed.policy["spec"]["validations"]:
        each["expression"] = each["expression"].replace("\n", "\n\n")
    assert installed != files
    assert gap(installed, files.policy, OURS, [OURS]) is None


def test_a_missing_part_is_named(files):
    policy, binding = files
    assert gap(Installed(None, binding), policy, OURS, [OURS]) == "the policy is not installed"
    assert "no binding" in gap(Installed(policy, None), policy, OURS, [OURS])


@pytest.mark.parametrize(
    "account", ["ServiceAccount ops/x-drainage", "User ops/drainage", "Group a"]
)
def test_another_holder_of_the_grant_is_not_confined(files, account):
    assert "only a ServiceAccount named drainage" in gap(files, files.policy, account, [account])


def test_an_account_without_the_telling_right_is_not_confined(files):
    assert "lacks the right" in gap(files, files.policy, OURS, [])
