"""Pods that only a real kubelet can run."""

import json

from tests.real import traffic
from webhook.sandbox import objects


def test_a_static_pod_serves_on_through_a_drain(cluster, scene):
    node = scene.spare_node()
    manifest = cluster.nodes[node].static_pods / "agent.json"
    pod = objects.pod("agent", scene.template("agent"), namespace=scene.name)
    manifest.write_text(json.dumps(pod))
    scene.defer(manifest.unlink)
    (mirror,) = scene.ready("agent", 1)
    (web,) = scene.deploy("web", on=node)
    address = scene.address_of(mirror.name)

    with traffic.steadily(lambda: traffic.get(address), per_second=10) as requests:
        status = scene.reaches(scene.drain(node), "Succeeded")

    assert status["pods"] == {"total": 2, "removed": 1, "remaining": 0, "ignored": 1}
    assert scene.evictions() == [web.name]
    assert [pod.uid for pod in scene.pods(on=node)] == [mirror.uid]
    assert requests.failures == []
    assert scene.marks(node)["Drained"] == "True"


def test_a_job_is_left_to_finish_while_other_pods_leave(scene):
    (worker,) = scene.job("report", backoffLimit=0)
    (web,) = scene.deploy("web", on=worker.node)

    drainage = scene.drain(worker.node, waitFor=["Jobs"])
    assert scene.blocker(drainage, "Protected")["name"] == worker.name
    scene.wait_for("the other pod to leave", lambda: not scene.get_pod(web.name))
    assert scene.status(drainage)["phase"] == "Running"
    assert scene.evictions() == [web.name]

    traffic.get(scene.address_of(worker.name), "/finish")
    scene.reaches(drainage, "Succeeded")
    path = scene.path("jobs", "report", "batch/v1")
    scene.wait_for("the Job's end", lambda: scene.admin.get(path)["status"].get("conditions"))
    job = scene.admin.get(path)["status"]
    assert (job.get("succeeded"), job.get("failed")) == (1, None)
    assert scene.pods(on=worker.node) == []
