"""When the agent may reboot its node."""

import copy

import pytest

from webhook.agent.consent import objection
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import format_time
from webhook.model.node import Node
from webhook.model.node_marks import MarkedBy

NOW = 1_000_000
BORN = format_time(0)
DUE = {
    "boot": "this",
    "now": NOW,
    "drainage": {
        "metadata": {"name": "d", "uid": "d", "creationTimestamp": BORN, "annotations": {}},
        "spec": {"nodeName": "n", "then": "Reboot"},
        "status": {
            "phase": "Succeeded",
            "nodeUID": "n",
            "outage": {
                "state": "Drained",
                "reboot": {"bootID": "this", "askedAt": BORN, "notAfter": format_time(NOW + 1)},
            },
        },
    },
    "node": {
        "metadata": {
            "name": "n",
            "uid": "n",
            "creationTimestamp": BORN,
            "labels": {names.CORDONED_BY: "d"},
            "annotations": {names.MARKED_BY: MarkedBy("d", (names.DRAINED,)).annotation()},
        },
        "spec": {"unschedulable": True},
        # As just after a reboot, the Node's boot ID is not to be trusted.
        "status": {
            "nodeInfo": {"bootID": "this"},
            "conditions": [{"type": names.DRAINED, "status": "True"}],
        },
    },
}


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("now", NOW, None),
        ("drainage status outage state", "Returning", None),
        ("node status conditions", [], None),
        ("now", NOW + 1, "has passed"),
        ("boot", "next", "another boot"),
        ("drainage spec then", "AwaitReboot", "does not ask"),
        ("drainage spec nodeName", "other", "another node"),
        ("node metadata uid", "registered-again", "another node"),
        (f"drainage metadata annotations {names.CANCEL}", "true", "cancelled"),
        (f"drainage metadata annotations {names.RESTORED_BY}", "velero", "restored"),
        ("drainage status outage state", "Failed", "does not wait"),
        ("drainage status outage state", "Draining", "does not wait"),
        ("drainage status outage reboot", None, "does not wait"),
        ("node spec unschedulable", False, "not fully drained"),
        ("node status conditions", [{"type": "Drained", "status": "False"}], "not fully drained"),
    ],
)
def test_any_one_doubt_stops_the_reboot(path, value, words):
    case = parent = copy.deepcopy(DUE)
    *steps, last = path.split()
    for step in steps:
        parent = parent[step]
    parent[last] = value
    drainage, node = Drainage.parse(case["drainage"]), Node.parse(case["node"])
    why = objection(drainage, node, case["boot"], case["now"])
    assert words in why if words else why is None
