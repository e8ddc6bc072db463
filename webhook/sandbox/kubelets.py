"""A stand-in for every kubelet. It runs no container: it only reports as a kubelet would.

A pod's annotations steer it. On a node that is not Ready nothing starts or stops, and the pods are
marked not Ready, as the node lifecycle controller would do.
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
from webhook.model.meta import Json, Resource, conditions_of, format_time, identity
from webhook.model.node import Node

START_SECONDS = "sandbox.node.cce.io/start-seconds"
STOP_SECONDS = "sandbox.node.cce.io/stop-seconds"
NEVER_READY = "sandbox.node.cce.io/never-ready"
NEVER_STOPS = "sandbox.node.cce.io/never-stops"


@dataclass(frozen=True, slots=True)
class SimulatedPod(Resource):
    node: str
    phase: str
    ready: bool
    grace: int | None  # set once it is terminating
    annotations: dict[str, str]
    containers: list[str]

    @classmethod
    def parse(cls, obj: Json) -> Self:
        meta = obj["metadata"]
        return cls(
            *identity(obj),
            obj["spec"].get("nodeName", ""),
            obj["status"].get("phase", "Pending"),
            conditions_of(obj).get("Ready", {}).get("status") == "True",
            meta.get("deletionGracePeriodSeconds"),
            meta.get("annotations", {}),
            [each["name"] for each in obj["spec"]["containers"]],
        )

    def seconds(self, annotation: str, default: float) -> float:
        with contextlib.suppress(KeyError, ValueError):
            return float(self.annotations[annotation])
        return default


class Kubelets:
    def __init__(self, client: Client, start_seconds: float, stop_seconds: float) -> None:
        self._client, self._start, self._stop = client, start_seconds, stop_seconds
        self._changed = threading.Condition()
        self._agenda: list[tuple[float, str, str, str]] = []  # when, pod key, pod UID, task
        self._planned: set[tuple[str, str]] = set()
        self._nodes = Informer(client, paths.NODES, Node.parse, on_change=self._on_node)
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

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if new and (old is None or old.ready != new.ready):
            for pod in self._pods.group(new.name):
                self._plan(pod)

    def _task(self, pod: SimulatedPod) -> tuple[str, float] | None:
        """What is to be done for the pod, and after how long."""
        node = self._nodes.get(pod.node)
        if node is None:
            return None
        if not node.ready:
            return ("lose", 0) if pod.ready else None
        if pod.grace is not None and pod.annotations.get(NEVER_STOPS) == "true":
            return None
        if pod.grace is not None:
            return (
                ("stop", min(pod.seconds(STOP_SECONDS, self._stop), pod.grace))
                if pod.grace
                else None
            )
        if pod.phase in ("Succeeded", "Failed"):
            return None
        if pod.annotations.get(NEVER_READY) == "true":
            return ("crash", 0) if pod.ready or pod.phase == "Pending" else None
        return None if pod.ready else ("start", pod.seconds(START_SECONDS, self._start))

    def _plan(self, pod: SimulatedPod | None, retry: bool = False) -> None:
        if pod and (task := self._task(pod)):
            with self._changed:
                if (pod.uid, task[0]) not in self._planned:
                    self._planned.add((pod.uid, task[0]))
                    at = time.monotonic() + (0.1 if retry else task[1])
                    heapq.heappush(self._agenda, (at, pod.key, pod.uid, task[0]))
                    self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                while (wait := self._agenda[0][0] - time.monotonic() if self._agenda else 60) > 0:
                    self._changed.wait(wait)
                _, key, uid, task = heapq.heappop(self._agenda)
                self._planned.remove((uid, task))
                self._changed.notify()
            pod = self._pods.get(key)
            if pod and pod.uid == uid and (self._task(pod) or ("",))[0] == task:
                try:
                    self._do(pod, task)
                except ApiError:
                    self._plan(self._pods.get(key), retry=True)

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
        if task != "lose":
            crash = {
                "reason": "CrashLoopBackOff",
                "message": "back-off restarting failed container",
            }
            state = {
                "running": {"startedAt": now} if ready else None,
                "waiting": None if ready else crash,
            }
            containers = [{"name": name, "ready": ready, "state": state} for name in pod.containers]
            status |= {"phase": "Running", "containerStatuses": containers}
        body = {"metadata": {"resourceVersion": str(pod.version)}, "status": status}
        self._client.patch(f"{path}/status", body, STRATEGIC)


if __name__ == "__main__":
    Kubelets(Client.for_server("kubelets"), float(sys.argv[1]), float(sys.argv[2])).run()
