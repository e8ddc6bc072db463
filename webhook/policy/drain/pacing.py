"""Which pods may be moved now, and why the others may not."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from webhook.model.budget import Budget
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Strategy
from webhook.model.status import PodNote
from webhook.model.text import count, one_line
from webhook.model.workload import WorkloadId
from webhook.policy import budgets, strategy
from webhook.policy.drain.replicas import Replicas, words_on
from webhook.policy.drain.view import NEVER, Attempt, Move, PodQuery, Reply, View
from webhook.policy.leftovers import note

# A closed budget is tried this often even so, in case our copy of it is wrong.
BUDGET_RETRY = 10.5
FIRST_RETRY, LAST_RETRY = 0.25, 10.0


def retry_at(attempt: Attempt) -> float:
    if attempt.reply is Reply.BUDGET:
        return attempt.at + BUDGET_RETRY
    return attempt.at + min(FIRST_RETRY * 2.0 ** min(attempt.failures - 1, 10), LAST_RETRY)


@dataclass
class Pace:
    moves: list[Move] = field(default_factory=list)
    blockers: dict[str, PodNote] = field(default_factory=dict)  # by pod UID
    follow: set[PodQuery] = field(default_factory=set)
    wake_at: float = NEVER


def pace(pods: Iterable[Pod], node: Node, view: View) -> Pace:
    pacer = _Pacer(node, view)
    # Pods that are not Ready go first; then those that Surge has already replaced.
    for pod in sorted(pods, key=lambda pod: (pod.ready, pod.release is None, pod.key)):
        if not view.ledger.is_done(pod):
            pacer.consider(pod)
    return pacer.result


class _Pacer:
    """Each gate notes its blocker even if another has said no, a later one over an earlier."""

    def __init__(self, node: Node, view: View) -> None:
        self.result = Pace()
        self._node, self._view = node, view
        self._replicas_by_workload: dict[WorkloadId, Replicas | None] = {}
        self._turn_taken: set[WorkloadId] = set()
        # Evictions under one budget go in single file: side by side they conflict in the API
        # server, which then sleeps half a second on each.
        self._busy = {m.budget.uid for m in view.ledger.claimed.values() if m.budget and m.spends}

    def consider(self, pod: Pod) -> None:
        view = self._view
        covering = budgets.binding(pod, view.surroundings)
        if len(covering) > 1:
            self._block(pod, "MultipleBudgets", budgets.why_multiple(covering).message, stuck=True)
            return
        used = strategy.effective(view.drainage.spec.strategy, pod, self._node, view.surroundings)
        attempt = view.ledger.attempts.get(pod.uid)
        if used is Strategy.SURGE and pod.release is None:
            move = Move(pod, release=True)
        elif covering:
            refused = attempt is not None and attempt.reply is Reply.BUDGET
            move = Move(pod, False, covering[0], refused or not budgets.is_free(covering[0], pod))
        else:
            move = Move(pod)
        gates = [
            self._backoff_allows(move, attempt),
            not (move.budget and move.spends) or self._budget_allows(pod, move.budget, attempt),
            used is Strategy.PARALLEL or self._workload_allows(pod, move),
        ]
        if all(gates) and pod.uid not in view.ledger.claimed:
            self.result.moves.append(move)
            if used is not Strategy.PARALLEL:
                self._turn_taken.add(pod.workload)
            if move.budget and move.spends:
                self._busy.add(move.budget.uid)

    def _backoff_allows(self, move: Move, attempt: Attempt | None) -> bool:
        if attempt is None or attempt.failures == 0:
            return True
        if attempt.reply is Reply.BUDGET:
            if move.budget or move.release or attempt.move.budget:
                return True  # the budget's own gate decides, or the budget is gone
            self._block(move.pod, "DisruptionBudget", one_line(attempt.message))
        elif attempt.reply is not Reply.CONFLICT or attempt.failures > 3:
            what = "release" if attempt.move.release else "eviction"
            message = f"the {what} failed and will be tried again: {one_line(attempt.message)}"
            self._block(move.pod, "EvictionError", message)
        return self._is_time(retry_at(attempt))

    def _budget_allows(self, pod: Pod, budget: Budget, attempt: Attempt | None) -> bool:
        view = self._view
        last = view.ledger.budget_tries.get(budget.uid)
        is_open, refused = budgets.is_open(budget, pod), attempt and attempt.reply is Reply.BUDGET
        query = PodQuery(budget.namespace, str(budget.selector), pending_only=True)
        if query in view.followed or not is_open:
            self.result.follow.add(query)
        # A first eviction in flight has probably closed the budget itself.
        if not is_open and (refused or pod.uid not in view.ledger.claimed):
            why, stuck = budgets.why_closed(budget, pod, view.surroundings, pod.release is not None)
            unplaced = [each for each in view.followed.get(query) or () if each.unschedulable]
            self._block(pod, "DisruptionBudget", why.message + words_on(unplaced), stuck)
        elif attempt and refused:
            message = f"PodDisruptionBudget {budget.key} refused: {one_line(attempt.message)}"
            self._block(pod, "DisruptionBudget", message)
        if budget.uid in self._busy:
            return False
        if last is None or (is_open and budget.version > last.version):
            return True
        return self._is_time(last.at + BUDGET_RETRY)

    def _workload_allows(self, pod: Pod, move: Move) -> bool:
        """Rolling and Surge take a step only while the workload has all its replicas Ready."""
        if pod.release and not pod.is_released_by([self._view.drainage.uid]):
            return False  # it is being given back
        if (replicas := self._replicas(pod.workload)) is None:
            return False

        def others(uids: set[str]) -> int:
            return len(uids) - (pod.uid in uids)

        workload = self._view.surroundings.workloads.get(pod.workload)
        if workload and others(replicas.ready) + (pod.release is None) < workload.replicas:
            message = (
                f"waiting for {pod.workload} to have {count(workload.replicas, 'Ready replica')}"
            )
            self._block(pod, "ReplacementNotReady", message + replicas.words)
            return False
        if move.release and replicas.released:  # one extra copy at a time
            first = min(replicas.released, key=lambda each: each.name)
            if first.node != pod.node:  # or else this drain's own blockers tell of it
                message = (
                    f"{pod.workload} may have one extra copy, and pod {first.name} has yet to "
                    f"leave node {first.node}; see the drain of that node"
                )
                self._block(pod, "ReplacementNotReady", message)
            return False
        return not others(replicas.moving) and pod.workload not in self._turn_taken

    def _replicas(self, name: WorkloadId) -> Replicas | None:
        """None until the workload's pods have been listed."""
        if name not in self._replicas_by_workload:
            view = self._view
            workload = view.surroundings.workloads.get(name)
            if workload is None or workload.replicas == 0:
                self._replicas_by_workload[name] = Replicas.of_unreplaced(name, view)
            else:
                query = PodQuery(name.namespace, str(workload.selector))
                self.result.follow.add(query)
                pods = view.followed.get(query)
                self._replicas_by_workload[name] = (
                    None if pods is None else Replicas.of(name, pods, view)
                )
        return self._replicas_by_workload[name]

    def _is_time(self, at: float) -> bool:
        if self._view.now < at:
            self.result.wake_at = min(self.result.wake_at, at)
        return self._view.now >= at

    def _block(self, pod: Pod, reason: str, message: str, stuck: bool = False) -> None:
        self.result.blockers[pod.uid] = note(pod, reason, message, stuck)
