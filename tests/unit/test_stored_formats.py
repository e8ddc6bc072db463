"""What this release stores. Later releases must read these exact forms."""

import json

from tests.support import values
from webhook.model.status import Checkpoint, Status

RUNNING = {
    "phase": "Running",
    "message": "removed 1 of 3 pods",
    "conditions": [
        {
            "type": "Started",
            "status": "True",
            "reason": "Started",
            "message": "start to drain node",
            "lastTransitionTime": "2024-07-22T03:12:56Z",
        }
    ],
    "pods": {"total": 4, "removed": 1, "remaining": 2, "ignored": 1},
    "progress": "1/3",
    "blockers": [
        {"namespace": "n", "name": "p", "reason": "MultipleBudgets", "message": "m", "stuck": True}
    ],
    "nodeUID": "node-a",
    "checkpoint": {
        "order": 7,
        "foundCordoned": True,
        "foundOwner": "earlier",
        "checked": True,
        "pods": "aa bb",
        "returned": "bb",
        "landings": "0f=4/1 1e=2/2",
        "expectsReturns": True,
    },
}


def test_a_stored_status_opens_whole():
    status = Status.parse(RUNNING)
    assert status.checkpoint == Checkpoint(
        7, True, "earlier", True, {"aa", "bb"}, {"bb"}, {"0f": (4, 1), "1e": (2, 2)}, True
    )
    assert status.to_json() == RUNNING


def released(mark):
    labels = {"app": "web", "node.cce.io/released-by": "d"}
    metadata = {"uid": "u", "labels": labels, "annotations": {"node.cce.io/released-from": mark}}
    return values.pod(owner=None, metadata=metadata)


def test_a_released_pod_is_judged_by_its_former_controller():
    mark = {"podUID": "u", "replicaSet": "web-h", "replicaSetUID": "r", "podTemplateHash": "h"}
    pod = released(json.dumps(mark))
    assert (pod.owner.name, str(pod.workload), pod.adopted) == ("web-h", "Deployment ns/web", False)
    assert json.loads(pod.release.annotation("u")) == mark
    for other in (json.dumps({**mark, "podUID": "the original of a copy"}), "[]", "{", "7"):
        assert released(other).owner is None
