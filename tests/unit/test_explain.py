"""What `kubectl explain` says of each field is complete, and agrees with the code."""

import json
import re

import yaml

from tests.support.servers import ROOT
from webhook.model.roll_spec import ROLL_DEFAULTS, ROLL_FIELDS, RollKind, drain_defaults
from webhook.model.roll_status import WhyLeft
from webhook.model.spec import DEFAULTS, DRAIN_FIELDS, FIELDS
from webhook.model.task import NO_TASKS, TaskPhase


def schemas():
    """The schema of each of the three kinds, by its name."""
    drainage = yaml.safe_load((ROOT / "manifests/base/crd.yaml").read_text())
    rolls = yaml.safe_load((ROOT / "manifests/base/maintenance-crd.yaml").read_text())["items"]
    specs = (each["spec"] for each in (drainage, *rolls))
    return {s["names"]["kind"]: s["versions"][0]["schema"]["openAPIV3Schema"] for s in specs}


def fields_under(schema, path):
    """Each field with its path, as `kubectl explain` takes it."""
    yield path, schema
    for name, field in schema.get("items", schema).get("properties", {}).items():
        if name != "metadata":  # the API server allows no description of it
            yield from fields_under(field, f"{path}.{name}")


EXPLAINED = {path: f for kind, s in schemas().items() for path, f in fields_under(s, kind)}


def test_each_field_of_each_kind_has_a_description_with_the_meaning_of_each_value():
    assert [path for path, field in EXPLAINED.items() if not field.get("description")] == []
    choices = {path: field.get("items", field).get("enum", ()) for path, field in EXPLAINED.items()}
    for kind, fields in ROLL_FIELDS.items():  # the webhook checks a roll's values, not the schema
        choices |= {f"{kind}.spec.{name}": field.values for name, field in fields.items()}
    choices["Drainage.status.outage.tasks.phase"] = list(TaskPhase)
    choices["Maintenance.status.lastWindow.reason"] = list(WhyLeft)
    unexplained = [
        (path, value)
        for path, values in choices.items()
        for value in values
        if f"\n- {value}: " not in EXPLAINED[path]["description"]
    ]
    assert unexplained == []


def test_each_description_gives_the_default_that_the_code_has():
    kinds = [("Drainage", FIELDS, DEFAULTS)]
    kinds += [(kind, fields, ROLL_DEFAULTS) for kind, fields in ROLL_FIELDS.items()]
    for kind, fields, defaults in kinds:
        for name in (each for each in fields if defaults[each] not in (None, "", (), NO_TASKS)):
            if (kind, name) != (RollKind.POLICY, "awaitCommand"):  # a policy may not set it
                text = EXPLAINED[f"{kind}.spec.{name}"]["description"]
                assert re.search(rf"(?i)Defaults to {defaults[name]}[.,]", text), (kind, name)
    of_drain = EXPLAINED["Maintenance.spec.drain"]["description"]
    assert set(DRAIN_FIELDS) <= set(re.findall(r"\w+", of_drain))
    for name, value in drain_defaults(has_surge=False).items():
        assert f"- {name}: " + json.dumps(value).replace('"', "") in of_drain
