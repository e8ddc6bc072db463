"""One step of one Drainage: observe, decide, look again if the decision is final, and act."""

import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from webhook.kube.client import Client
from webhook.kube.cluster import Cluster, pods_on
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Strategy
from webhook.model.status import Phase, Status
from webhook.model.text import one_line
from webhook.policy.drain.decide import decide, holds_node
from webhook.policy.drain.view import NEVER, Decision, Evidence, View, Wait
from webhook.sidecar.dispatcher import Dispatcher, Order
from webhook.sidecar.observer import Observer
from webhook.sidecar.writer import Writer

Waits = Mapping[str, Wait | None]

# A watch can die silently, so no eviction is decided on a Drainage or a Node that has not been
# read from the API server within this long.
VERIFY_SECONDS = 1.0
# Progress is written once a second, and less often where the running drains, or the queued ones,
# would between them write more than this many times a second.
WRITES_A_SECOND = 4
# A new kind of blocker is worth an early write, but not one each time that it flickers.
BLOCKER_SECONDS = 0.2
# No watch tells when a refused write of the Node's conditions would pass.
MARK_RETRY = 5


@dataclass
class Memo:
    """What is kept between the steps of a drain. None of it is needed after a restart."""

    node: str
    observer: Observer | None = None
    namespaces: set[str] = field(default_factory=set)
    blocked: Mapping[str, int] = field(default_factory=dict)
    verified_at: float = 0
    written_at: float = 0


@dataclass
class Stepper:
    client: Client
    drainages: Informer[Drainage]
    cluster: Cluster
    dispatcher: Dispatcher
    writer: Writer
    wake: Callable[[str, float], None]
    memos: dict[str, Memo] = field(default_factory=dict)  # by the Drainage's UID

    def step(self, drainage: Drainage, waits: Waits) -> float:
        """Returns when the next step is due if nothing happens first."""
        memo = self.memos.setdefault(drainage.uid, Memo(drainage.spec.node_name))
        try:
            return self._step(drainage, memo, waits)
        except ApiError as error:
            self._tell(drainage, error)
            raise

    def forget(self, uid: str) -> None:
        self.dispatcher.withdraw(uid)
        self.writer.forget(uid)
        if (memo := self.memos.pop(uid, None)) and memo.observer:
            memo.observer.stop()

    def _step(self, drainage: Drainage, memo: Memo, waits: Waits) -> float:
        view = self._observe(drainage, self.cluster.nodes.get(memo.node), memo, waits)
        decision, have = self._decide(view, memo), Evidence.CACHE
        while decision and have < (
            need := Evidence.OBJECTS if decision.moves else decision.evidence
        ):
            if have < Evidence.OBJECTS:
                fresh, have = self.drainages.reread(drainage.name), Evidence.OBJECTS
                if fresh is None or fresh.uid != drainage.uid:
                    return NEVER
                node = self.cluster.nodes.reread(memo.node)
                memo.verified_at = time.time()
                view = self._observe(fresh, node, memo, waits)
            else:
                not_before = "0" if need is Evidence.CACHED_PODS else ""
                version = memo.observer.version if memo.observer else not_before
                view, have = self._with_pods(view, pods_on(self.client, memo.node, version)), need
            decision = self._decide(view, memo)

        if decision is None:
            return NEVER  # each reply wakes the node
        if have is Evidence.CURRENT_PODS and memo.observer and not decision.status.phase.ended:
            memo.observer.stop()  # the list disagrees with the watch, which is therefore behind
            memo.observer = None
            return time.time()
        return self._act(view, decision, memo, waits)

    def _observe(self, drainage: Drainage, node: Node | None, memo: Memo, waits: Waits) -> View:
        others = self.drainages.group(memo.node) if drainage.uncordon else ()
        running = (each for each in others if each.status.phase is Phase.RUNNING)
        rival = next((each for each in running if each.uid != drainage.uid), None)
        view = View(drainage, node, time.time(), waits.get(drainage.uid), rival)
        if memo.observer is None and holds_node(view):
            memo.observer = Observer(self.client, memo.node, self.wake)
        if memo.observer is None:
            return view
        observer = memo.observer
        pods = observer.pods
        view = replace(
            view,
            quiet_since=observer.quiet_since,
            followed=observer.followed,
            trouble=observer.trouble,
        )
        memo.namespaces = {pod.namespace for pod in pods or ()}
        return view if pods is None else self._with_pods(view, pods)

    def _with_pods(self, view: View, pods: list[Pod]) -> View:
        strategy, draining = view.drainage.spec.strategy, []
        if strategy is not Strategy.PARALLEL:
            observers = [memo.observer for memo in list(self.memos.values())]
            draining = [pod for each in observers if each for pod in each.pods or ()]
        surroundings = self.cluster.surroundings(
            pods, strategy is Strategy.SURGE and not view.drainage.cancel
        )
        return replace(
            view, now=time.time(), pods=pods, surroundings=surroundings, draining=draining
        )

    def _decide(self, view: View, memo: Memo) -> Decision | None:
        """Sends the moves, unless they must wait for a fresh read: then they stay in the result.

        None while an end must wait for moves in flight, since none may follow its report.
        """
        drainage = view.drainage
        with self.dispatcher.lock:
            self.dispatcher.withdraw(drainage.uid)
            decision = decide(replace(view, ledger=self.dispatcher.ledger))
            if decision.status.phase.ended and self.dispatcher.is_sending(drainage.uid):
                return None
            if view.now < memo.verified_at + VERIFY_SECONDS:
                grace = drainage.spec.grace_period_seconds
                order = Order(memo.node, drainage.uid, grace, lambda: self._stands(drainage))
                self.dispatcher.submit(order, decision.moves)
                return replace(decision, moves=())
        return decision

    def _stands(self, drainage: Drainage) -> bool:
        now, node = (
            self.drainages.get(drainage.name),
            self.cluster.nodes.get(drainage.spec.node_name),
        )
        return (
            now is not None
            and now.uid == drainage.uid
            and not now.cancel
            and time.time() < (now.deadline or NEVER)
            and node is not None
            and now.is_for(node)
            and holds_node(View(now, node, 0))
        )

    def _act(self, view: View, decision: Decision, memo: Memo, waits: Waits) -> float:
        node, old, new = view.node, view.drainage.status, decision.status
        memo.blocked = decision.blocked
        if memo.observer:
            memo.observer.follow(decision.follow)
        if node and decision.cordon:
            node = self.writer.cordon(node, decision.cordon)
        wake_at = view.now if decision.moves else decision.wake_at
        if node and decision.conditions and (words := self._mark(view, node, decision)):
            new = replace(new, message=f"{new.message}; {words}")
            wake_at = min(wake_at, view.now + MARK_RETRY)
        if new == old:
            return wake_at
        due = memo.written_at + _pause(old, new, waits)
        if view.now < due:
            return min(wake_at, due)
        self.writer.status(view.drainage, new)
        memo.written_at = time.time()
        return wake_at

    def _mark(self, view: View, node: Node, decision: Decision) -> str:
        """Returns why the Node's conditions are not set, if the drain is to go on without them."""
        drainage, new = view.drainage, decision.status
        try:
            self.writer.set_conditions(node, decision.conditions)
        except ApiError as error:
            # An end is worth more tries, since nothing sets `Drained` after it.
            may_wait = new.phase.ended and view.now < (drainage.deadline or NEVER)
            if _is_lasting(error) and not (may_wait and error.code >= 500):
                return f"cannot set the Node's conditions: {one_line(error.message)}"
            if not new.phase.ended and new != drainage.status:
                self.writer.status(drainage, new)
            raise
        return ""

    def _tell(self, drainage: Drainage, error: ApiError) -> None:
        """Puts a failure into the status, for a user who cannot read our log."""
        status = replace(drainage.status, message=f"will try again: {one_line(error.message)}")
        if _is_lasting(error) and not status.phase.ended and status != drainage.status:
            with contextlib.suppress(ApiError):
                self.writer.status(drainage, status)


def _is_lasting(error: ApiError) -> bool:
    return error.code not in (0, 404, 409, 429)


def _pause(old: Status, new: Status, waits: Waits) -> float:
    """How long after the last write this one may be made."""
    # A user is waiting on the phase, and an eviction on the checkpoint.
    if (
        (new.phase, new.conditions) != (old.phase, old.conditions)
        or new.checkpoint.checked != old.checkpoint.checked
        or not new.checkpoint.pods <= old.checkpoint.pods
    ):
        return 0
    if {each.reason for each in new.blockers} - {each.reason for each in old.blockers}:
        return BLOCKER_SECONDS
    alike = sum(bool(wait) == (new.phase is Phase.PENDING) for wait in waits.values())
    return max(1, alike / WRITES_A_SECOND)
