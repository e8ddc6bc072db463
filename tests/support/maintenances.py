"""Creating and following Maintenances in a scene."""

from tests.support.scene import ENDED, until_status
from webhook.kube import maintenances, paths
from webhook.model.maintenance import Maintenance
from webhook.sandbox import objects


class Roll:
    """A Maintenance, by default the editor's over all the scene's nodes."""

    def __init__(self, scene, client=None, **spec):
        self.scene, self.client = scene, client or scene.editor
        if "nodeNames" not in spec:
            spec.setdefault("nodeSelector", f"scene={scene.name}")
        self.created = maintenances.create(self.client, spec)
        self.seen = Maintenance.parse(self.created)
        self.name, self.path = self.seen.name, paths.named(paths.MAINTENANCES, self.seen.name)
        scene.defer(lambda: scene.admin.find(self.path) and scene.delete(self.path))

    def status(self):
        return self.scene.admin.get(self.path).get("status", {})

    def states(self, status=None):
        return {each["name"]: each["state"] for each in (status or self.status()).get("nodes", ())}

    def when(self, what, test, seconds=30):
        return until_status(self.status, what, test, seconds)

    def says(self, words):
        return self.when(repr(words), lambda status: words in status.get("message", ""))

    def reaches(self, phase, seconds=30):
        """Fails at once if it ends otherwise."""
        status = self.when(phase, lambda s: s.get("phase") in (phase, *ENDED), seconds)
        assert status["phase"] == phase, status
        return status

    def node_is(self, node, state):
        """Returns the node's entry."""
        status = self.when(f"{node} to be {state}", lambda s: self.states(s).get(node) == state)
        return next(each for each in status["nodes"] if each["name"] == node)

    def release(self, node):
        self.scene.uncordon(self.node_is(node, "Drained")["drainage"])

    def reboot(self, node):
        self.node_is(node, "Drained")
        objects.set_ready(self.scene.admin, node, False)
        objects.boot(self.scene.admin, node)

    def drainages(self):
        mine = {"labelSelector": f"node.cce.io/maintenance-uid={self.seen.uid}"}
        return self.scene.admin.items(paths.DRAINAGES, mine)

    def pause(self):
        maintenances.pause(self.client, self.seen)

    def resume(self):
        maintenances.resume(self.client, self.seen)

    def cancel(self):
        maintenances.cancel(self.client, self.seen)
