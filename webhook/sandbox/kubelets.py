"""A stand-in for every kubelet. It runs no container: it only reports as a kubelet would.

A pod's annotations steer it. It also plays the node lifecycle controller: a cordon brings its
taint, and on a node that is not Ready nothing starts or stops, and the pods are marked not Ready.

A new boot ID restarts the node's pods. As on a real node, their old status stands for a moment.
"""

import contextlib
import heapq
import sys
import threading
import time
from dataclasses import dataclass
from typing import Self

from webhook.kube import paths
from webhook.kube.client import STRATEGIC, Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model.meta import NEVER, Json, Resource, conditions_of, format_time, identity
from webhook.model.node import CORDON_TAINT
from webhook.sandbox.objects import REBOOTING, WANTS_REBOOT

START_SECONDS = "sandbox.node.cce.io/start-seconds"
STOP_SECONDS = "sandbox.node.cce.io/stop-seconds"
NEVER_READY = "sandbox.node.cce.io/never-ready"
NEVER_STOPS = "sandbox.node.cce.io/never-stops"
# After a reboot: how long the old status stands, and how long it then takes to be Ready. Either
# may be "inf", which holds until the annotation is changed.
STALE_SECONDS = "sandbox.node.cce.io/stale-seconds"
RESTART_SECONDS = "sandbox.node.cce.io/restart-seconds"
# Timestamps have whole seconds, and a restart must show as later than all that went before.
_STALE = 1.0
_CRASH = {"reason": "CrashLoopBackOff", "message": "back-off restarting failed container"}


@dataclass(frozen=True, slots=True)
class SimulatedNode(Resource):
    ready: bool
    rebooting: bool
    boot_id: str
    unschedulable: bool
    taints: list[Json]
    wants_reboot: str | None

    @classmethod
    def parse(cls, obj: Json) -> Self:
        ready = conditions_of(obj).get("Ready", {})
        return cls(
            *identity(obj),
            ready.get("status") == "True",
            ready.get("reason") == REBOOTING,
            obj["status"]["nodeInfo"]["bootID"],
            obj["spec"].get("unschedulable", False),
            obj["spec"].get("taints", []),
            obj["metadata"].get("annotations", {}).get(WANTS_REBOOT),
        )


@dataclass(frozen=True, slots=True)
class SimulatedPod(Resource):
    node: str
    phase: str
    ready: bool
    grace: int | None  # set once it is terminating
    annotations: dict[str, str]
    containers: list[str]
    boot_id: str | None  # of the boot in which its containers started, which their ID holds
    started_at: str | None
    restarts: int

    @classmethod
    def parse(cls, obj: Json) -> Self:
        meta, first = obj["metadata"], obj["status"].get("containerStatuses", [{}])[0]
        return cls(
            *identity(obj),
            obj["spec"].get("nodeName", ""),
            obj["status"].get("phase", "Pending"),
            conditions_of(obj).get("Ready", {}).get("status") == "True",
            meta.get("deletionGracePeriodSeconds"),
            meta.get("annotations", {}),
            [each["name"] for each in obj["spec"]["containers"]],
            first["containerID"].rpartition("/")[2] if "containerID" in first else None,
            first.get("state", {}).get("running", {}).get("startedAt"),
            first.get("restartCount", 0),
        )

    def seconds(self, annotation: str, default: float) -> float:
        with contextlib.suppress(KeyError, ValueError):
            return float(self.annotations[annotation])
        return default


class Kubelets:
    def __init__(self, client: Client, start_seconds: float, stop_seconds: float) -> None:
        self._client, self._start, self._stop = client, start_seconds, stop_seconds
        self._changed = threading.Condition()
        self._agenda: list[tuple[float, str, str, str]] = []  # when, key, UID, task
        self._planned: set[tuple[str, str]] = set()
        self._nodes = Informer(client, paths.NODES, SimulatedNode.parse, on_change=self._on_node)
        self._pods: Informer[SimulatedPod] = Informer(
            client,
            paths.PODS,
            SimulatedPod.parse,
            {"fieldSelector": "spec.nodeName!="},
            lambda old, new: self._plan(new),
            lambda pod: pod.node,
        )

    def run(self) -> None:
        self._nodes.start()
        self._pods.start()
        for _ in range(7):
            threading.Thread(target=self._work, daemon=True).start()
        self._work()

    def _on_node(self, old: SimulatedNode | None, new: SimulatedNode | None) -> None:
        self._plan(new)
        if new and (
            old is None
            or (old.ready, old.rebooting, old.boot_id) != (new.ready, new.rebooting, new.boot_id)
        ):
            for pod in self._pods.group(new.name):
                self._plan(pod)

    def _task(self, subject: SimulatedNode | SimulatedPod) -> tuple[str, float] | None:
        """What is to be done for it, and after how long."""
        if isinstance(subject, SimulatedNode):
            tainted = any(each["key"] == CORDON_TAINT.key for each in subject.taints)
            return ("taint", 0) if tainted != subject.unschedulable else None
        pod, node = subject, self._nodes.get(subject.node)
        if node is None:
            return None
        if not node.ready:
            return ("lose", 0) if pod.ready and not node.rebooting else None
        if pod.grace is not None:
            if not pod.grace or pod.annotations.get(NEVER_STOPS) == "true":
                return None
            return "stop", min(pod.seconds(STOP_SECONDS, self._stop), pod.grace)
        if pod.phase in ("Succeeded", "Failed"):
            return None
        if pod.boot_id not in (None, node.boot_id):
            return "restart", pod.seconds(STALE_SECONDS, _STALE)
        if pod.annotations.get(NEVER_READY) == "true":
            return ("crash", 0) if pod.ready or pod.phase == "Pending" else None
        start = pod.seconds(START_SECONDS, self._start)
        if pod.restarts:
            start = pod.seconds(RESTART_SECONDS, start)
        return None if pod.ready else ("start", start)

    def _plan(self, subject: SimulatedNode | SimulatedPod | None, retry: bool = False) -> None:
        if subject and (task := self._task(subject)) and task[1] != NEVER:
            with self._changed:
                if (subject.uid, task[0]) not in self._planned:
                    self._planned.add((subject.uid, task[0]))
                    at = time.monotonic() + (0.1 if retry else task[1])
                    heapq.heappush(self._agenda, (at, subject.key, subject.uid, task[0]))
                    self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                while (wait := self._agenda[0][0] - time.monotonic() if self._agenda else 60) > 0:
                    self._changed.wait(wait)
                _, key, uid, task = heapq.heappop(self._agenda)
                self._planned.remove((uid, task))
                self._changed.notify()
            subject = self._find(key)
            due = subject and subject.uid == uid and self._task(subject)
            if subject and due and due[0] == task and due[1] != NEVER:
                try:
                    if isinstance(subject, SimulatedNode):
                        self._taint(subject)
                    else:
                        self._do(subject, task)
                except ApiError:
                    self._plan(self._find(key), retry=True)

    def _find(self, key: str) -> SimulatedNode | SimulatedPod | None:
        return self._pods.get(key) or self._nodes.get(key)

    def _taint(self, node: SimulatedNode) -> None:
        taints = [each for each in node.taints if each["key"] != CORDON_TAINT.key]
        if node.unschedulable:
            taints.append({"key": CORDON_TAINT.key, "effect": CORDON_TAINT.effect})
        body = {"metadata": {"resourceVersion": str(node.version)}, "spec": {"taints": taints}}
        self._client.patch(paths.named(paths.NODES, node.name), body)

    def _do(self, pod: SimulatedPod, task: str) -> None:
        path = paths.named(paths.within(pod.namespace, "pods"), pod.name)
        if task == "stop":
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid}}
            self._client.call("DELETE", path, options)
            return
        ready, now = task == "start", format_time(time.time())
        status: Json = {
            "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": now}]
        }
        if task != "lose" and (node := self._nodes.get(pod.node)):
            running = {"startedAt": now if task == "restart" else pod.started_at or now}
            containers = [
                {
                    "name": name,
                    "containerID": f"sandbox://{name}/{node.boot_id}",
                    "ready": ready,
                    "restartCount": pod.restarts + (task == "restart"),
                    "state": {"waiting": _CRASH} if task == "crash" else {"running": running},
                }
                for name in pod.containers
            ]
            status |= {"phase": "Running", "containerStatuses": containers}
        body = {"metadata": {"resourceVersion": str(pod.version)}, "status": status}
        self._client.patch(f"{path}/status", body, STRATEGIC)


if __name__ == "__main__":
    Kubelets(Client.for_server("kubelets"), float(sys.argv[1]), float(sys.argv[2])).run()
