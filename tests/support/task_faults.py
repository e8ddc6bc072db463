"""A round with several policies whose outages run tasks, and what must hold of those tasks."""

import random
from collections import Counter

from tests.support import policy_invariants, tasks
from tests.support.policy_faults import PolicyRound, if_still_there
from tests.support.policy_invariants import RACE_SECONDS, first_seen, while_stopped
from tests.support.scene import until
from webhook.kube import paths
from webhook.model.outage import State
from webhook.model.task import Step, TaskPod
from webhook.model.wait import WaitReason

# This share of the writes that create or bind a task's pod go through, and lose their reply.
LOST_REPLIES = 0.4


class TaskRound(PolicyRound):
    """Every outage has a `run` task before its `then`. Some have the other two tasks as well."""

    def play(self):
        seconds = {Step.BEFORE: 0, Step.RUN: 1, Step.AFTER: 0}
        self.templates = {
            step: tasks.define(self.scene, step, seconds=seconds[step], users=["rebooter"])
            for step in Step
        }
        super().play()

    def collections(self):
        return {**super().collections(), "tasks": (paths.TASK_PODS, TaskPod.parse)}

    def spec(self):
        return {**super().spec(), "tasks": self._tasks()}

    def own_spec(self):
        return {**super().own_spec(), "tasks": self._tasks()}

    def mishaps(self):
        return {**super().mishaps(), self._kill_leader: 8}

    def choose_mishaps(self):
        return [self._kill_leader_at_a_start, *super().choose_mishaps()]

    def _kill_leader_at_a_start(self, _, node):
        """Kills the leader once a `run` task has its go-ahead, so every round has such a kill."""

        def is_starting():
            self._work()
            runs = (each.outage and each.outage.task(Step.RUN) for each in self.crew.drainages())
            return any(run and run.is_open for run in runs)

        until("the go-ahead of a task", is_starting, 60)
        self.kill_leader(node)

    def _finish(self):
        """Also removes a pod that has landed between a task and its reboot, as the wait asks."""
        for each in self.crew.drainages():
            for wait in each.outage.waiting_for if each.outage else ():
                if wait.reason is WaitReason.PODS_ARRIVED and wait.object.kind == "Pod":
                    with if_still_there():
                        self.scene.delete(self.scene.path("pods", wait.object.name))
        return super()._finish()

    def make_noise(self):
        super().make_noise()
        noise, dice = self.proxy.fault, random.Random(self.dice.random())

        def fault(method, path):
            is_start = method == "POST" and path.startswith(paths.TASK_PODS)
            return (
                "lose reply" if is_start and dice.random() < LOST_REPLIES else noise(method, path)
            )

        self.proxy.fault = fault

    def _tasks(self):
        steps = [step for step in Step if step is Step.RUN or self.dice.random() < 0.3]
        return {step: self.templates[step] for step in steps}


def violations(played):
    yield from policy_invariants.violations(played)
    played.history.catch_up("tasks")
    for check in (_drained, _once, _pauses, _left_to_end):
        yield from dict.fromkeys(check(played))


def _runs(played):
    """Yields each revision of a `run` task's pod, with the one before and the cluster after it."""
    for change, before, world in played.history.replay():
        pod = change.value
        if change.kind == "tasks" and pod and pod.step == Step.RUN and pod.node in played.pool:
            yield pod, before, world


def _drained(played):
    """A pod is bound only with a stored go-ahead, and only to a node that is cordoned and empty."""
    landed = first_seen(played, "pods")
    for pod, before, world in _runs(played):
        if not pod.is_bound or (before and before.is_bound):
            continue
        owner = next(each for each in world["drainages"].values() if each.uid == pod.drainage_uid)
        run = owner.outage.task(Step.RUN)
        if not (run and run.is_open and run.pod_uid == pod.uid):
            yield f"{pod.name} was bound with no go-ahead"
            continue
        left = [
            each.name
            for each in world["pods"].values()
            if each.node == pod.node
            if not each.name.startswith("late") or landed[each.uid] < run.asked_at - RACE_SECONDS
        ]
        if left or not (world["nodes"][pod.node].unschedulable and owner.outage.drained_at):
            yield f"{pod.name} was bound to an undrained node, with the pods {left}"


def _once(played):
    """A Drainage starts its task once, and must have to be Done. A policy does so once a node.

    A policy that is created again counts as the same one. It may take a node anew once for each
    Drainage of a person's, which may have got in the way of its outage.
    """
    by_uid = {each.uid: each for each in played.crew.drainages()}
    started = {pod.uid: by_uid[pod.drainage_uid] for pod, _, _ in _runs(played) if pod.started_at}
    times = Counter(each.name for each in started.values())
    for each in by_uid.values():
        is_done = each.outage and each.outage.state is State.DONE
        if times[each.name] > 1 or (is_done and not times[each.name]):
            yield f"{each.name} started its task {times[each.name]} times"
    of_people = Counter(each.spec.node_name for each in by_uid.values() if not each.roll)
    by_policy = Counter((d.roll.name, d.spec.node_name) for d in started.values() if d.roll)
    for (policy, node), number in by_policy.items():
        if number > 1 + of_people[node]:
            yield f"{policy} ran its task on {node} {number} times"
    bound = Counter(tasks.starts(played.scene))  # by the audit log
    yield from (f"{name} was bound {n} times" for name, n in bound.items() if n > 1)
    if sum(bound.values()) < len(started):
        yield f"the audit log has {sum(bound.values())} bindings for {len(started)} starts"


def _pauses(played):
    """A policy that is paused or deleted gives no `run` the go-ahead."""
    for drainage, too_late in while_stopped(played):
        run = drainage.outage and drainage.outage.task(Step.RUN)
        if run and run.asked_at > too_late:
            yield f"{drainage.name} started its task while its policy was stopped"


def _left_to_end(played):
    """A node stays up and cordoned while a `run` task is at work on it."""
    for _, _, world in played.history.replay():
        for pod in world["tasks"].values():
            is_running = pod.step == Step.RUN and pod.started_at and not pod.end
            node = world["nodes"].get(pod.node) if pod.node in played.pool else None
            if is_running and node and not (node.ready and node.unschedulable):
                yield f"{node.name} was rebooted or uncordoned under {pod.name}"
