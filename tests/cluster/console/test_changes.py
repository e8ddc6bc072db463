"""What the page is told about the cluster."""

from tests.support.maintenances import Roll
from tests.support.scene import until
from webhook.kube import paths


def test_a_page_is_sent_only_what_changed_and_told_what_has_gone(scene, console):
    quiet, doomed = scene.node(), scene.node()

    def changes(since, test):
        def look():
            reply = console.request("GET", f"/api/changes?since={since}").json()
            return test(reply["nodes"]) and reply

        return until("the change", look)

    first = changes(0, lambda nodes: doomed in nodes)
    assert first["nodes"][quiet]["state"] == "schedulable"
    scene.delete(paths.named(paths.NODES, doomed))
    later = changes(first["revision"], lambda nodes: nodes.get(doomed, "absent") is None)
    assert quiet not in later["nodes"]


def test_the_pages_cancel_rewrites_neither_an_ended_drainage_nor_a_namesake(scene, console):
    name = scene.drain(scene.node())
    scene.reaches(name, "Succeeded")
    stored = scene.drainage(name)
    until("the row", lambda: name in console.request("GET", "/api/changes").json()["drainages"])
    for uid, words in ((stored["metadata"]["uid"], "already ended"), ("another", "deleted")):
        reply = console.request("POST", f"/api/drainages/{name}/cancel", json={"uid": uid})
        assert reply.status == 409
        assert words in reply.json()["message"]
    assert scene.drainage(name) == stored


def test_the_page_steers_neither_an_ended_maintenance_nor_a_namesake(scene, console):
    scene.node()
    roll = Roll(scene, then="StayCordoned")
    roll.reaches("Succeeded")
    stored, path = scene.admin.get(roll.path), f"/api/maintenances/{roll.name}/cancel"
    until(
        "the row",
        lambda: roll.name in console.request("GET", "/api/changes").json()["maintenances"],
    )
    for uid, words in ((roll.seen.uid, "already ended"), ("another", "deleted")):
        reply = console.request("POST", path, json={"uid": uid})
        assert reply.status == 409
        assert words in reply.json()["message"]
    assert scene.admin.get(roll.path) == stored


def test_the_form_takes_a_thousand_nodes_with_the_longest_names(console):
    nodes = [f"{number:0253}" for number in range(1000)]
    reply = console.request("POST", "/api/maintenances/options", json={"nodeNames": nodes})
    assert reply.json()["options"]["nodeNames"] == nodes
