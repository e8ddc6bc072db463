import random

import pytest

from tests.support import values
from webhook.model.selector import is_subdomain
from webhook.policy.admission.naming import drainage_name, next_millis, probably_meant


def test_a_name_has_the_form_that_cce_uses():
    assert drainage_name("192.168.1.67", 1721616409999) == "192.168.1.67-1721616409999"


def test_any_node_name_gives_a_valid_name():
    dice = random.Random(0)
    for _ in range(3000):
        typed = "".join(dice.choices("ab1.-_ /Éİ", k=dice.choice([0, 1, 5, 238, 239, 240, 253])))
        assert is_subdomain(drainage_name(typed, 1721616409999)), typed


def test_replicas_never_pick_the_same_millisecond():
    dice, now, last, picked = random.Random(0), 1000, [0, 0, 0], []
    for _ in range(3000):
        now, rank = now + dice.choice([0, 0, 0, 1, -1, 7]), dice.randrange(3)
        last[rank] = next_millis(now, last[rank], rank, 3)
        assert last[rank] >= now
        picked.append(last[rank])
    assert len(set(picked)) == len(picked)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Worker-1", "worker-1"),
        ("worker-1.example.com", "worker-1"),
        ("wroker-1", "worker-1"),
        ("10.0.0.7", "ip-7.ec2.internal"),
        ("ip-7", "ip-7.ec2.internal"),
        ("RACK-3", "ip-7.ec2.internal"),
        ("database", None),
    ],
)
def test_the_node_that_was_probably_meant(typed, meant):
    cloud = values.node(
        "ip-7.ec2.internal", {"kubernetes.io/hostname": "rack-3"}, addresses=["10.0.0.7"]
    )
    assert probably_meant(typed, [values.node("worker-1"), cloud]) == meant
