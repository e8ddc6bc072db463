import pytest

from tests.support import values
from webhook.policy.placement import has_other_node

GPU = [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}]


def affinity(*terms):
    required = {"nodeSelectorTerms": list(terms)}
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    }


def term(key, operator, *choices, of="matchExpressions"):
    return {of: [{"key": key, "operator": operator, "values": list(choices)}]}


@pytest.mark.parametrize(
    ("pod", "other", "fits"),
    [
        ({}, {}, True),
        ({}, {"unschedulable": True}, False),
        ({}, {"ready": False}, False),
        ({"tolerations": [{"operator": "Exists"}]}, {"unschedulable": True}, True),
        ({"nodeSelector": {"disk": "ssd"}}, {}, False),
        ({"nodeSelector": {"disk": "ssd"}}, {"labels": {"disk": "ssd"}}, True),
        ({}, {"taints": GPU}, False),
        ({}, {"taints": [{"key": "gpu", "effect": "PreferNoSchedule"}]}, True),
        ({"tolerations": GPU}, {"taints": GPU}, True),
        ({"tolerations": [{"key": "gpu", "value": "no"}]}, {"taints": GPU}, False),
        ({"tolerations": [{**GPU[0], "effect": "NoExecute"}]}, {"taints": GPU}, False),
        (affinity(term("zone", "In", "x"), term("zone", "DoesNotExist")), {}, True),
        (affinity(term("cores", "Gt", "8")), {"labels": {"cores": "16"}}, True),
        (affinity(term("cores", "Lt", "8")), {"labels": {"cores": "16"}}, False),
        (affinity(term("metadata.name", "In", "a", of="matchFields")), {}, False),
        (affinity({}), {}, False),
    ],
)
def test_whether_another_node_suits(pod, other, fits):
    here = values.node("a")
    assert (
        has_other_node(values.pod(**pod).placement, here, [here, values.node("b", **other)]) == fits
    )
