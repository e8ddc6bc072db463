"""All that a sidecar does while it leads. Each term starts from fresh lists and shares nothing."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from webhook.kube import drainages
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.kube.errors import NotLeading
from webhook.model.drainage import Drainage
from webhook.model.meta import Resource
from webhook.model.node import Node
from webhook.model.status import Phase
from webhook.model.workload import Workload
from webhook.policy import marks
from webhook.policy.drain.view import NEVER
from webhook.sidecar.dispatcher import Dispatcher
from webhook.sidecar.lineup import Lineup
from webhook.sidecar.moves import Mover
from webhook.sidecar.stepper import Stepper
from webhook.sidecar.strays import Strays
from webhook.sidecar.work import WorkQueue
from webhook.sidecar.writer import Writer

# A running drain is looked at this often whatever happens, from the caches alone. That covers
# what wakes nobody, such as another node becoming schedulable.
RESYNC_SECONDS = 2.0


class Term:
    def __init__(
        self, client: Client, allowance: Callable[[], float], max_drains: int, max_evictions: int
    ) -> None:
        self._allowance, self._over = allowance, threading.Event()
        client = client.fenced(self._fence)
        self.work = WorkQueue(self._pass)
        wake, mover = self.work.wake, Mover(client)
        self._drainages = drainages.informer(client, self._on_drainage)
        self._cluster = Cluster(client, self._on_node, self._on_other)
        self._dispatcher = Dispatcher(mover, max_evictions, wake)
        self._strays = Strays(client, mover, self._dispatcher, wake)
        self._lineup = Lineup(self._drainages, self._cluster.nodes, max_drains, wake)
        self._writer = Writer(client, self._drainages, self._cluster.nodes)
        self._stepper = Stepper(
            client, self._drainages, self._cluster, self._dispatcher, self._writer, wake
        )
        self._informers = [self._drainages, *self._cluster.informers]
        threading.Thread(target=self._begin, name="term", daemon=True).start()

    def end(self, patience: float) -> bool:
        """Returns whether every eviction has been answered, so that another may lead at once."""
        self._over.set()
        self.work.stop()
        quiet = self._dispatcher.stop(patience)
        for informer in (*self._informers, self._strays.informer):
            informer.stop()
        for uid in list(self._stepper.memos):
            self._stepper.forget(uid)
        self._writer.stop()
        return quiet

    def blocked(self) -> Counter[str]:
        return sum(
            (Counter(memo.blocked) for memo in list(self._stepper.memos.values())), Counter()
        )

    def _fence(self) -> float:
        if self._over.is_set() or not (seconds := self._allowance()):
            raise NotLeading
        return seconds

    def _begin(self) -> None:
        for informer in (*self._informers, self._strays.informer):
            informer.start()
        for informer in self._informers:
            while not informer.synced.wait(1):
                if self._over.is_set():
                    return
        self.work.start()
        while not self._over.wait(60):
            self._dispatcher.forget_old()

    def _pass(self, node: str) -> None:
        """Every part runs even if an earlier one fails, so one bad Drainage holds up no other."""
        waits = self._lineup.current()
        todo = [
            each
            for each in self._drainages.group(node)
            if each.uid in waits or (each.status.phase.ended and not each.settled)
        ]
        wanted = {each.uid for each in todo if not each.status.phase.ended}
        todo.sort(key=lambda each: (each.uid in wanted, each.age_order))
        parts: list[Callable[[], float]] = [
            partial(self._tidy, node),
            *(partial(self._stepper.step, each, waits) for each in todo),
            partial(self._sweep, node),
        ]
        wake_at, failure = NEVER, None
        for part in parts:
            try:
                wake_at = min(wake_at, part())
            except Exception as error:
                failure = failure or error
        for uid, memo in list(self._stepper.memos.items()):
            if memo.node == node and (uid not in wanted or self._over.is_set()):
                self._stepper.forget(uid)
        if failure:
            raise failure
        if wake_at < NEVER:
            self.work.wake(node, wake_at - time.time())

    def _tidy(self, name: str) -> float:
        if self._running_on(name):
            return time.time() + RESYNC_SECONDS
        node = self._cluster.nodes.get(name)
        if node and marks.are_stale(node):
            self._writer.remove_marks(node)
        elif node and (changes := marks.on_stop(self._drainages.group(name), node, time.time())):
            self._writer.set_conditions(node, changes)
        return NEVER

    def _sweep(self, node: str) -> float:
        return (
            time.time() + RESYNC_SECONDS
            if self._strays.sweep(node, self._running_on(node))
            else NEVER
        )

    def _running_on(self, node: str) -> set[str]:
        return {d.uid for d in self._drainages.group(node) if d.status.phase is Phase.RUNNING}

    def _on_drainage(self, old: Drainage | None, new: Drainage | None) -> None:
        if not (old and new and old.uid == new.uid and old.status.phase is new.status.phase):
            self._lineup.invalidate()
        for each in (old, new):
            if each and not each.settled:
                self.work.wake(each.spec.node_name)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if (node := new or old) is None:
            return
        if not (old and new and old.ready == new.ready):
            self._lineup.invalidate()
        marked = node.conditions or node.cordon_label is not None
        if marked or not all(each.settled for each in self._drainages.group(node.name)):
            self.work.wake(node.name)

    def _on_other(self, old: Resource | None, new: Resource | None) -> None:
        if isinstance(old, Workload) and isinstance(new, Workload) and old.replicas == new.replicas:
            return  # its status follows its pods, and says nothing new
        if changed := new or old:
            for memo in list(self._stepper.memos.values()):
                if changed.namespace in memo.namespaces:
                    self.work.wake(memo.node)
