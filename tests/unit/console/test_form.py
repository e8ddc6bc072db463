"""Reading what is typed into the console's form."""

import pytest

from webhook.console import form
from webhook.model.spec import FIELDS

READ = [
    ("timeout", "600", 600),
    ("timeout", " 5m ", 300),
    ("timeout", "1 hour", 3600),
    ("timeout", "1 Hour 30 mins", 5400),
    ("timeout", "1h 30m", 5400),
    ("timeout", "1.5 hours", 5400),
    ("timeout", "\uff15分钟", 300),
    ("timeout", "500ms", 1),
    ("gracePeriodSeconds", "2m", 120),
    ("waitSeconds", "0", 0),
    ("volumeDetachSeconds", "0", 0),
    ("disposableVolumes", "istio-*, tmp\uff0ccache,", ["istio-*", "tmp", "cache"]),
    ("waitFor", ["Jobs"], ["Jobs"]),
    ("reason", " disk\n", "disk"),
    ("reason", "盘" * 1024, "盘" * 1024),
]
MISTAKES = [
    *(("timeout", text, "duration") for text in ("thirty", "-5", "1 5", "5mm", "5M", "1 month")),
    *(("timeout", text, "durationTooLong") for text in (str(2**31), "999999h", "9" * 30)),
    ("timeout", "1.2.3h", "duration"),
    ("gracePeriodSeconds", "0", "tooShort"),
    ("reason", "x" * 1025, "invalid"),
    ("podSelector", "app in (", "selector"),
    ("disposableVolumes", "x" * 64, "nameTooLong"),
    ("disposableVolumes", "x," * 65, "tooMany"),
    ("strategy", "Fast", "invalid"),
    ("force", "false", "invalid"),
]


@pytest.mark.parametrize(("name", "typed", "value"), READ, ids=lambda each: str(each)[:20])
def test_a_value_is_read_as_it_was_meant(name, typed, value):
    assert form.read({name: typed}) == {"options": {name: value}, "mistakes": {}}


@pytest.mark.parametrize(("name", "typed", "key"), MISTAKES, ids=lambda each: str(each)[:20])
def test_a_mistake_is_put_at_its_field_and_gives_no_options(name, typed, key):
    answer = form.read({"deleteEmptyDirData": True, name: typed})
    assert answer["options"] is None
    assert {field: each["key"] for field, each in answer["mistakes"].items()} == {name: key}


def test_what_is_empty_or_the_default_stays_out_of_the_record():
    typed = {"timeout": "0", "force": False, "strategy": "Parallel", "reason": " ", "waitFor": []}
    assert form.read(typed)["options"] == {}


def test_the_form_has_every_field_but_the_node():
    assert {each["name"] for each in form.describe()} == FIELDS.keys() - {"nodeName"}
