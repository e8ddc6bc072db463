"""Reading what is typed into the form for a Maintenance."""

import pytest

from webhook.console import maintenance_form

NODES = {"nodeNames": ["a", "b"]}
MISTAKES = [
    ({"nodeNames": []}, {"nodeNames": "noNodes"}),
    ({"nodeNames": "a"}, {"nodeNames": "invalid"}),
    ({"nodeNames": ["a"] * 1001}, {"nodeNames": "TooManyNodes"}),
    ({"nodeSelector": "pool=web"}, {"nodeSelector": "nodesTwice"}),
    ({"nodeNames": [], "nodeSelector": "pool in ("}, {"nodeSelector": "selector"}),
    *(({"maxUnavailable": text}, {"maxUnavailable": "limit"}) for text in ("0", "101%", "two")),
    ({"start": "01:00"}, {"end": "timeOfDay"}),
    ({"days": ["Sat"]}, {"start": "timeOfDay", "end": "timeOfDay"}),
    ({"start": "1:00", "end": "5:00", "timeZone": "Berlin"}, {"timeZone": "timeZone"}),
    ({"soakSeconds": "soon", "timeout": "5mm"}, {"soakSeconds": "duration", "timeout": "duration"}),
]


def test_the_fields_become_a_spec():
    window = {"days": ["Sat"], "start": "22:00", "end": "05:00", "timeZone": "Asia/Shanghai"}
    typed = {"maxUnavailable": " 2 ", "recoverSeconds": "0", "soakSeconds": "5m", "force": True}
    answer = maintenance_form.read({**NODES, **window, **typed, "start": "22\uff1a00"})
    numbers = {"maxUnavailable": 2, "recoverSeconds": 0, "soakSeconds": 300}
    assert answer["options"] == {**NODES, **numbers, "window": window, "drain": {"force": True}}


def test_what_is_empty_stays_out_and_a_share_stays_one():
    typed = {"nodeSelector": "pool=web", "nodeNames": [], "days": [], "maxUnavailable": "10%"}
    spec = {"nodeSelector": "pool=web", "maxUnavailable": "10%", "drain": {}}
    assert maintenance_form.read(typed)["options"] == spec


@pytest.mark.parametrize(("typed", "keys"), MISTAKES)
def test_a_mistake_is_put_at_its_field_and_gives_no_spec(typed, keys):
    answer = maintenance_form.read({**NODES, **typed})
    assert answer["options"] is None
    assert {field: each["key"] for field, each in answer["mistakes"].items()} == keys
