"""A round of the fault test with a Maintenance, and what must hold after it."""

import contextlib
import time
from collections import Counter

from tests.support.faults import PACE, Faults
from tests.support.maintenances import ENDED, Roll
from tests.support.scene import until
from webhook.kube import paths
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.sandbox import objects

BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
RIGHTS = [
    {"apiGroups": [names.GROUP], "resources": ["maintenances"], "verbs": ["create"]},
    {"apiGroups": [""], "resources": ["nodes"], "verbs": ["drain"]},
]


class RollRound(Faults):
    """Each mishap strikes in turn while someone goes on doing the work on the drained nodes."""

    def play(self):
        scene, dice = self.scene, self.dice
        self.pool = [scene.node(labels={"zone": f"z{n % 2}", "pool": scene.name}) for n in range(5)]
        scene.create(objects.workload("Deployment", scene.template("web", PACE), replicas=5))
        scene.ready("web", 5)
        scene.budget("web", maxUnavailable=2)
        self.bystanders, self.dead, self.revoked_at = [scene.node()], set(), None
        self.spec = {
            "nodeSelector": f"pool={scene.name}",
            "topologyKey": "zone",
            "maxUnavailable": dice.randint(1, 2),
            "then": dice.choice(["AwaitRelease", "AwaitReboot", "StayCordoned"]),
            "onFailure": dice.choice(["Pause", "Continue"]),
            "drain": {"strategy": dice.choice(["Parallel", "Rolling"]), "gracePeriodSeconds": 1},
        }
        self.story.append(str(self.spec))
        self.user = scene.user("requester", RIGHTS)
        self.node_states, self.roll_states = (
            scene.states(paths.NODES),
            scene.states(paths.MAINTENANCES),
        )
        self.make_noise()
        self.roll = Roll(scene, scene.client(self.user), **self.spec)
        self.roll.client, self.deleted = scene.editor, False
        acts = {
            self.kill_leader: 4,
            self.silence_watches: 0.3,
            self._pause: 3,
            self._resume: 2,
            self._cancel: 1,
            self._delete: 1,
            self._kill_node: 2,
            self._delete_node: 1,
            self._add_node: 1,
            self._revoke: 1,
        }
        for act in dice.choices(list(acts), list(acts.values()), k=4):
            strikes_at = time.monotonic() + dice.random() * 1.5
            until("the next mishap", lambda at=strikes_at: self._work() or time.monotonic() > at)
            self.story.append(act.__name__)
            act(dice.choice(self.pool))
        self.proxy.heal()
        until(f"the end of {self.story}", self._finish, 180)
        until(
            "its drains to end", lambda: all(each.status.phase.ended for each in self._drainages())
        )

    def violations(self):
        yield from self._over_the_limit()
        drainages = self._drainages()
        drained = Counter(
            d.spec.node_name
            for d in drainages
            if d.status.outcome == "Succeeded" and not d.status.left_behind
        )
        yield from (f"{node} was drained twice" for node, times in drained.items() if times > 1)
        for each in drainages:
            if each.spec.node_name not in self.pool or "requester" not in each.requested_by:
                yield f"{each.name} is not what was asked for"
            if self.revoked_at and each.created > self.revoked_at + 1:
                yield f"{each.name} was made after the right was revoked"
        yield from (
            f"{node} was cordoned" for node in self.bystanders if self.scene.is_cordoned(node)
        )
        until("every taint to go", lambda: not any(node.retiring_for for node in self._nodes()), 60)
        status = {} if self.deleted else self.roll.status()
        there = {node.name for node in self._nodes()}
        for name, state in self.roll.states(status).items() if status else ():
            if state == "Done" and name in there and not drained[name]:
                yield f"{name} is Done, and was never drained"

    def _over_the_limit(self):
        """By the revisions of the Maintenance, and by those of the nodes that it cordons."""
        limit = self.spec["maxUnavailable"]
        for obj in (
            each for each in self.roll_states if each["metadata"]["name"] == self.roll.name
        ):
            entries = obj.get("status", {}).get("nodes", ())
            active = [e for e in entries if e["state"] in ("Draining", "Drained", "Recovering")]
            if len(active) > limit or len({each["zone"] for each in active}) > 1:
                yield f"these were at work together: {active}"
        if self.spec["then"] != "StayCordoned":
            cordoned, last = set(), {node.name for node in self._nodes()}
            for node in (n for n in map(Node.parse, self.node_states) if n.name in last):
                (cordoned.add if node.unschedulable else cordoned.discard)(node.name)
                if len(cordoned) > limit:
                    yield f"these were cordoned together: {cordoned}"

    def _nodes(self):
        return list(
            map(
                Node.parse,
                self.scene.admin.items(paths.NODES, {"labelSelector": f"scene={self.scene.name}"}),
            )
        )

    def _drainages(self):
        return list(map(Drainage.parse, self.roll.drainages()))

    def _work(self):
        """What the people or the agent do for each drained node."""
        for node, state in ({} if self.deleted else self.roll.states()).items():
            if state == "Drained" and node not in self.dead:
                with contextlib.suppress(ApiError):  # it has been deleted
                    if self.spec["then"] == "AwaitReboot":
                        objects.boot(self.scene.admin, node)
                    elif self.spec["then"] == "AwaitRelease":
                        self.scene.cordon(node, False)

    def _finish(self):
        """A node that never returns is deleted. Then the roll must end, or be rightly stuck."""
        while self.dead:
            self._delete_node(self.dead.pop())
        self._work()
        phase = "Cancelled" if self.deleted else self.roll.status().get("phase")
        if phase == "Paused":
            (self._cancel if self.revoked_at else self._resume)(None)
        return phase in ENDED

    def _steer(self, act):
        with contextlib.suppress(ApiError):  # it has ended, or has been deleted
            act()

    def _pause(self, _):
        self._steer(self.roll.pause)

    def _resume(self, _):
        self._steer(self.roll.resume)

    def _cancel(self, _):
        self._steer(self.roll.cancel)

    def _delete(self, _):
        self._steer(lambda: self.scene.delete(self.roll.path))
        self.deleted = True

    def _kill_node(self, node):
        self.dead.add(node)
        self._steer(lambda: objects.set_ready(self.scene.admin, node, False))

    def _delete_node(self, node):
        self._steer(lambda: self.scene.delete(paths.named(paths.NODES, node)))
        for pod in self.scene.pods(on=node):  # as the pod garbage collector would, a minute later
            self._steer(
                lambda name=pod.name: self.scene.delete(
                    self.scene.path("pods", name), gracePeriodSeconds=0
                )
            )

    def _add_node(self, _):
        self.bystanders.append(self.scene.node(labels={"zone": "z0", "pool": self.scene.name}))

    def _revoke(self, _):
        self._steer(lambda: self.scene.delete(f"{BINDINGS}/{self.user}"))
        self.revoked_at = self.revoked_at or time.time()
