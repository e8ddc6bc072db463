"""A round of the fault test in which several policies and some people reboot one pool.

The policies are edited, paused, deleted and created again. Meanwhile leaders are killed, replies
are lost, and writes of a status fail for a while. Some nodes hold a lock on shutdown, so that a
request to reboot stands long enough for a mishap to strike it.
"""

import time

from tests.support.crew import Crew, if_still_there
from tests.support.faults import PACE, Faults
from tests.support.history import History
from tests.support.maintenances import submit
from tests.support.scene import until
from webhook.kube import drainages, paths, rolls
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind
from webhook.model.wait import WaitReason
from webhook.sandbox import agents, objects
from webhook.sandbox.kubelets import SimulatedPod

POLICIES = paths.rolls(RollKind.POLICY)
CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}
NODES, MISHAPS = 5, 6


class PolicyRound(Faults):
    """Each mishap strikes in turn. Then the policies are restored, and must finish the pool."""

    def play(self):
        scene = self.scene
        self.rebooter = scene.client("rebooter")
        self._build()
        self.history = History(scene, **self.collections())
        self.crew = Crew(scene, self.history, self.dice)
        self._unlock_at = {}  # by node
        self._failing = {}  # until when the writes of a status fail, and how, by resource
        self.make_noise()
        self._fail_writes_on_request()
        scene.defer(self._delete_policies)
        for name in self.specs:
            self._create(name)
        try:
            self._strike()
            self.proxy.heal()
            until("stopped policies to withdraw their requests", self._are_withdrawn, 90)
            until("the pool to be done", self._finish, 150)
        except Exception as error:
            error.add_note(self.account())
            raise

    def collections(self):
        """Returns what the history records."""
        return {
            "nodes": (paths.NODES, Node.parse),
            "pods": (paths.within(self.scene.name, "pods"), SimulatedPod.parse),
            "drainages": (paths.DRAINAGES, Drainage.parse),
            "policies": (POLICIES, Roll.parse),
        }

    def account(self):
        """Returns what was done and how it ended, for the message of a failure."""
        policies = (f"{each.name}: {each.status.to_json()}" for each in self.policies())
        outages = (
            f"{each.name} of {each.roll}: {each.outage and each.outage.to_json()}"
            for each in self.crew.drainages()
        )
        return "\n".join([*self.story, *policies, *outages])

    def policies(self):
        return [each for each in self.history.now("policies").values() if each.name in self.specs]

    def spec(self):
        """Returns a policy's spec, by the dice."""
        dice = self.dice
        return {
            "nodeSelector": f"scene={self.scene.name},pool",
            "when": [{"condition": names.REBOOT_REQUIRED}],
            "then": "Reboot",
            "forSeconds": 0,
            "maxUnavailable": dice.choice([1, 1, 2]),
            "onFailure": dice.choice(["Pause", "Continue"]),
            "drain": {
                "strategy": dice.choice(["Parallel", "Rolling"]),
                "gracePeriodSeconds": 1,
                "onHarm": "Warn",
            },
        }

    def own_spec(self):
        """Returns the spec of a person's Drainage, but for its node and its `then`."""
        return {"ignoreDaemonSets": True, "gracePeriodSeconds": 1}

    def mishaps(self):
        """Returns each mishap with its weight. A mishap takes a policy's name and a node."""
        return {
            self._kill_leader: 3,
            self._fail_status_writes: 3,
            self._pause: 1,
            self._resume: 2,
            self._edit: 2,
            self._delete: 1,
            self._create_again: 3,
            self._drain: 3,
            self._signal_again: 2,
            self._leave_selector: 1,
            self._add_pod: 1,
        }

    def _build(self):
        scene, dice = self.scene, self.dice
        self.specs = {
            f"{scene.name}-{letter}": self.spec() for letter in "abc"[dice.randint(0, 1) :]
        }
        self.pool = [f"{scene.name}-{number}" for number in range(NODES)]
        self.control_plane = dice.sample(self.pool, dice.choice([0, 3]))
        self._locked = set(dice.sample(self.pool, 3))
        self.story.append(f"{self.specs}; {self.control_plane=}; {self._locked=}")
        for node in self.pool:
            role = CONTROL_PLANE if node in self.control_plane else {}
            scene.node(node, {**objects.WITH_AGENT, "pool": "a", **role})
        scene.create(objects.workload("Deployment", scene.template("web", PACE), replicas=NODES))
        scene.ready("web", NODES)
        scene.budget("web", maxUnavailable=2)
        self.bystander = scene.node()
        self.signalled = set()  # each node with a boot in which it has asked for a reboot
        for node in self._locked:
            agents.hold_lock(scene.admin, node)
        for node in self.pool:
            self._signal(node)
        until("the agents", lambda: all(Node.parse(scene.get_node(n)).has_agent for n in self.pool))

    def choose_mishaps(self):
        dice, mishaps = self.dice, self.mishaps()
        chosen = dice.choices(list(mishaps), list(mishaps.values()), k=MISHAPS - 1)
        chosen.insert(dice.randint(0, 2), self._pause_before_reboot)
        return chosen

    def _strike(self):
        dice = self.dice
        for mishap in self.choose_mishaps():
            self._work_until(time.monotonic() + 0.3 + dice.random() * 2)
            name, node = self._aim()
            self.story.append(f"{time.strftime('%T')} {mishap.__name__} {name} {node}")
            with if_still_there():
                mishap(name, node)
        self._work_until(max((at for at, _ in self._failing.values()), default=0))

    def _aim(self):
        """Returns a policy and a node. Most mishaps strike an outage that is under way."""
        name, node = self.dice.choice(list(self.specs)), self.dice.choice(self.pool)
        is_aimed = self.dice.random() < 0.75
        for each in self.crew.drainages():
            if is_aimed and each.roll and each.outage and each.outage.state.active:
                return each.roll.name, each.spec.node_name
        return name, node

    def _work_until(self, at):
        until("the next mishap", lambda: self._work() or time.monotonic() > at)

    def _work(self):
        """Has the crew do its work, and each lock end a little after it began to hold a reboot."""
        self.crew.work()
        for each in self.crew.drainages():
            node = each.spec.node_name
            is_held = node in self._locked and is_requested(each) and not self._is_stopped(each)
            now = time.monotonic()
            if is_held and now > self._unlock_at.setdefault(node, now + 2):
                self._locked.remove(node)
                agents.release_lock(self.scene.admin, node)

    def _is_stopped(self, drainage):
        return is_stopped(drainage, self.history.now("policies"))

    def _are_withdrawn(self):
        self._work()
        self.history.catch_up("policies")
        return not any(is_requested(d) and self._is_stopped(d) for d in self.crew.drainages())

    def _finish(self):
        """Does what a person would until every node has rebooted, and no outage is open."""
        self._work()
        found = {name: self._read(name) or self._create(name) for name in self.specs}
        live = {each.uid: each for each in found.values()}
        live |= {d.roll.uid: found[d.roll.name] for d in self.crew.drainages() if d.roll}
        self.crew.mend(live)
        for each in found.values():
            if each.is_current and (each.paused or _waits_for_resume(each)):
                with if_still_there():
                    rolls.resume(self.rebooter, each)
        nodes = self.history.now("nodes")
        have_rebooted = all(nodes[name].boot_id != objects.FIRST_BOOT for name in self.pool)
        are_idle = all(each.is_current and each.status.holds("Ready") for each in found.values())
        return have_rebooted and are_idle and not any(d.is_open for d in self.crew.drainages())

    def _read(self, name):
        found = self.scene.admin.find(paths.named(POLICIES, name))
        return found and Roll.parse(found)

    def _create(self, name):
        return Roll.parse(submit(self.rebooter, self.specs[name], name, RollKind.POLICY))

    def _delete_policies(self):
        for name in self.specs:
            self._delete(name, None)

    def _signal(self, node):
        boot_id = Node.parse(self.scene.get_node(node)).boot_id
        self.signalled.add((node, boot_id))
        self._patch_node(node, annotations={objects.WANTS_REBOOT: boot_id})

    def _patch_node(self, node, **metadata):
        self.scene.admin.patch(paths.named(paths.NODES, node), {"metadata": metadata})

    def _fail_writes_on_request(self):
        """Adds to the noise the faults that `_fail_status_writes` asks for."""
        noise = self.proxy.fault

        def fault(method, path):
            for plural, (ends_at, how) in list(self._failing.items()):
                is_status = f"/{plural}/" in path and path.partition("?")[0].endswith("/status")
                if is_status and time.monotonic() < ends_at:
                    return how
            return noise(method, path)

        self.proxy.fault = fault

    # The mishaps

    def _kill_leader(self, _, node):
        self.kill_leader(node)

    def _fail_status_writes(self, *_):
        """Some of these outlast a permit of the gate."""
        plural = self.dice.choice(["drainages", RollKind.POLICY.plural])
        seconds, how = self.dice.choice([2, 4, 7]), self.dice.choice(["503", "503", "lose reply"])
        self.story.append(f"  {plural}: {how} for {seconds} s")
        self._failing[plural] = time.monotonic() + seconds, how

    def _pause(self, name, _):
        if policy := self._read(name):
            rolls.pause(self.rebooter, policy)

    def _pause_before_reboot(self, *_):
        """Pauses a policy whose node is about to reboot, and waits for that node to stand still.

        A lock holds the reboot up meanwhile, so that no race can excuse one. Half of these policies
        are resumed at once, so that later mishaps find work under way.
        """

        def about_to_reboot():
            self._work()
            running = (d for d in self.crew.drainages() if d.roll and not self._is_stopped(d))
            return next(filter(self._may_yet_reboot, running), None)

        resumes, gives_up_at = self.dice.random() < 0.5, time.monotonic() + 10
        until("an outage", lambda: about_to_reboot() or time.monotonic() > gives_up_at)
        if (found := about_to_reboot()) is None:  # an earlier mishap has stopped every policy
            return
        node = found.spec.node_name
        self.story.append(f"  {found.name}, {resumes=}")
        agents.hold_lock(self.scene.admin, node)
        self._pause(found.roll.name, node)
        self.history.catch_up("policies")
        self._locked.add(node)
        self._unlock_at.pop(node, None)

        def stands_still():
            drainage = self.history.now("drainages")[found.name]
            return drainage.outage.state is not State.DRAINING and not is_requested(drainage)

        until(f"{found.name} to heed the pause", lambda: self._work() or stands_still(), 60)
        if resumes:
            self._resume()

    def _may_yet_reboot(self, drainage):
        is_draining = drainage.outage and drainage.outage.state is State.DRAINING
        return is_draining or (is_requested(drainage) and drainage.spec.node_name in self._locked)

    def _resume(self, *_):
        for policy in filter(None, map(self._read, self.specs)):
            if policy.paused:
                rolls.resume(self.rebooter, policy)

    def _edit(self, name, _):
        edit = {"maxUnavailable": self.dice.randint(1, 2), "drain": {"reason": self.story[-1]}}
        if policy := self._read(name):
            rolls.change(self.rebooter, policy, edit)

    def _delete(self, name, _):
        with if_still_there():
            self.scene.delete(paths.named(POLICIES, name))

    def _create_again(self, name, node):
        self._delete(name, node)
        self._create(name)

    def _drain(self, _, node):
        """A person takes the node out, unless another person has it out already."""
        then = self.dice.choice(["Reboot", "Reboot", "AwaitRelease"])
        self.story.append(f"  then: {then}")
        self.history.catch_up("drainages")
        of_people = (each for each in self.crew.drainages() if each.is_open and not each.roll)
        if not any(each.spec.node_name == node for each in of_people):
            drainages.create(self.rebooter, {**self.own_spec(), "nodeName": node, "then": then})

    def _signal_again(self, *_):
        """The nodes that are done ask for another reboot, inside their cooldown."""
        busy = {each.spec.node_name for each in self.crew.drainages() if each.is_open}
        for each in self.crew.drainages():
            if each.outage and each.outage.state is State.DONE and each.spec.node_name not in busy:
                self._signal(each.spec.node_name)

    def _leave_selector(self, *_):
        """The nodes that are done leave the pool for a moment, and signal again."""
        done = {
            each.spec.node_name
            for each in self.crew.drainages()
            if each.outage and each.outage.state is State.DONE
        }
        self._signal_again()
        for node in done:
            self._patch_node(node, labels={"pool": None})
        self._work_until(time.monotonic() + 1)
        for node in done:
            self._patch_node(node, labels={"pool": "a"})

    def _add_pod(self, _, node):
        # An owner of its own: one that kept another pod would be awaited, and makes no more.
        name = f"late-{len(self.story)}"
        self.scene.pod(name, node, (f"{name}.example.com/v1", "Job"), wait=False)


def is_requested(drainage, at=None):
    """Whether the Drainage asks the agent for a reboot at this time, which is now by default."""
    outage = drainage.outage
    is_due = outage and outage.reboot and outage.state in (State.DRAINED, State.RETURNING)
    return bool(is_due) and (at or time.time()) < outage.reboot.not_after


def policy_uid(drainage):
    """Returns the UID of the policy that made the Drainage, or that took it over when it failed."""
    return (drainage.outage and drainage.outage.checkpoint.resumes_of) or drainage.roll.uid


def is_stopped(drainage, policies):
    """Whether the Drainage's policy is paused or deleted. `policies` are by name."""
    if not drainage.roll:
        return False
    policy = policies.get(drainage.roll.name)
    return not policy or policy.uid != policy_uid(drainage) or policy.paused


def _waits_for_resume(policy):
    reasons = {each.reason for each in policy.status.waiting_for}
    return not reasons.isdisjoint({WaitReason.FAILED, WaitReason.BACKOFF})
