"""Builds the `DrainContext` of a drain, from the caches or from new reads."""

import time
from collections.abc import Iterable, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from webhook.kube import paths
from webhook.kube.cluster import pods_on
from webhook.kube.informer import Informer
from webhook.model.attachment import Attachment
from webhook.model.drainage import Drainage
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.pod_marks import NamespaceMarks
from webhook.model.spec import Strategy
from webhook.model.status import Phase
from webhook.model.surroundings import Surroundings
from webhook.model.wait import Wait
from webhook.planner import Planner
from webhook.policy import cordons
from webhook.policy.drain import peers
from webhook.policy.drain.context import DrainContext, PodQuery
from webhook.policy.drain.result import Evidence
from webhook.policy.rules import Action, judge
from webhook.sidecar.controllers import Shared, Wake
from webhook.sidecar.controllers.drain.followed import FollowedPods
from webhook.sidecar.controllers.drain.pending import PendingCauses
from webhook.sidecar.controllers.drain.state import DrainState

# No watch tells when an operator's pod turns Ready, so `minReadySeconds` trusts no older list.
PEERS_FRESH_SECONDS = 2.0
# A Node is read while its Drainage is, so each node worker may need one of these.
READER_THREADS = 16


class Observer:
    """Gathers what `decide` needs, and keeps the watches and lists that each drain follows."""

    def __init__(self, shared: Shared, wake: Wake, states: Mapping[str, DrainState]) -> None:
        self._shared, self._wake, self._states = shared, wake, states
        self._pending = PendingCauses(Planner(shared.client, shared.cluster), wake)
        self._readers = ThreadPoolExecutor(READER_THREADS, "reread")
        self._followed = FollowedPods(shared.client, wake)
        for informer in shared.cluster.workloads:
            informer.subscribe(self._followed.on_workload)
        shared.cluster.namespaces.subscribe(self._on_namespace)
        self._attachments: Informer[Attachment] = Informer(
            shared.client,
            paths.ATTACHMENTS,
            Attachment.parse,
            on_change=self._on_attachment,
            group_by=lambda each: each.node,
        )
        self.caches: list[Informer[Any]] = [*shared.cluster.informers, self._attachments]

    def from_caches(self, drainage: Drainage, state: DrainState, wait: Wait | None) -> DrainContext:
        """Returns the drain's context as the caches have it."""
        return self._context(drainage, self._shared.cluster.nodes.get(state.node), state, wait)

    def read(self, what: Evidence, context: DrainContext, state: DrainState) -> DrainContext | None:
        """Returns the context with one more thing read now, or None if the Drainage has gone."""
        shared = self._shared
        if what is Evidence.OBJECTS:
            reading_node = self._readers.submit(shared.cluster.nodes.reread, state.node)
            drainage, node = shared.drainages.reread(context.drainage.name), reading_node.result()
            if drainage is None or drainage.uid != context.drainage.uid:
                return None
            state.verified_at = time.monotonic()
            return self._context(drainage, node, state, context.wait)
        version = "0" if what is Evidence.CACHED_PODS else ""
        if state.pods:
            version = state.pods.last_event_version
        return self._with_pods(context, state, pods_on(shared.client, state.node, version))

    def follow(self, state: DrainState, queries: Set[PodQuery]) -> None:
        """Makes the drain follow exactly these lists of pods on other nodes."""
        if queries != state.followed.keys():
            newest = (
                max((pod.version for pod in state.pods.values()), default=0) if state.pods else 0
            )
            state.followed = self._followed.follow(state.node, state.followed, queries, newest)

    def stop(self) -> None:
        self._pending.stop()
        self._followed.stop()

    def _context(
        self, drainage: Drainage, node: Node | None, state: DrainState, wait: Wait | None
    ) -> DrainContext:
        shared = self._shared
        context = DrainContext(
            drainage,
            node,
            shared.now(),
            wait,
            shared.stop_message(drainage, node),
            _others(drainage, shared.drainages.group(state.node)),
            inherited=state.inherited,
            synced=all(cache.usable for cache in self.caches),
            missing="; ".join(cache.missing for cache in self.caches if cache.missing),
        )
        if state.pods is None and cordons.is_in_place(drainage, node):
            state.pods = shared.node_pods.open(state.node)
        if state.pods is None or drainage.status.phase.ended:
            return context
        errors = list(filter(None, (state.pods.error, *(f.error for f in state.followed.values()))))
        # Read first, so that a list which ends meanwhile cannot vouch for the one before it.
        outdated = {query for query, each in state.followed.items() if not each.is_current}
        context = replace(
            context,
            outdated=outdated,
            followed={query: each.pods for query, each in state.followed.items()},
            why_pending=self._pending.of(state),
            trouble=f"cannot follow the pods: {errors[0]}" if errors else "",
        )
        pods = state.pods.values() if state.pods.synced.is_set() else None
        return context if pods is None else self._with_pods(context, state, pods)

    def _with_pods(self, context: DrainContext, state: DrainState, pods: list[Pod]) -> DrainContext:
        shared, spec, now = self._shared, context.drainage.spec, self._shared.now()
        goes_on = context.synced and not context.stop_message
        ignored = {pod.uid for pod in pods if judge(pod, spec).action is Action.IGNORE}
        counted = frozenset(pod.uid for pod in pods) - ignored
        if counted != state.counted:
            state.counted, state.quiet_since = counted, now
        state.namespaces = {pod.namespace for pod in pods}
        state.inherited -= {pod.token for pod in pods if not pod.terminating}

        draining: list[Pod] = []
        if spec.strategy is not Strategy.PARALLEL:
            watches = [each.pods for each in list(self._states.values())]
            draining = [pod for each in watches if each for pod in each.values()]
        attachments = self._attachments.group(state.node)
        checkpoint = context.drainage.status.checkpoint
        may_stay = (p for p in pods if p.uid in ignored or p.token in checkpoint.returned)
        wants_volumes = goes_on and attachments and checkpoint.checked
        surroundings = shared.cluster.surroundings(
            pods, goes_on and spec.strategy is Strategy.SURGE
        )
        return replace(
            context,
            now=now,
            pods=pods,
            quiet_since=state.quiet_since,
            surroundings=surroundings,
            outdated=context.outdated | self._refresh_peers(context, state, pods, surroundings),
            draining=draining,
            attachments=attachments,
            bound_volumes=self._bound_volumes(may_stay) if wants_volumes else {},
        )

    def _refresh_peers(
        self, context: DrainContext, state: DrainState, pods: list[Pod], surroundings: Surroundings
    ) -> set[PodQuery]:
        """Lists again the peers that may have turned Ready unseen, and returns their queries.

        A budget opens the moment that a peer turns Ready, so any change of it outdates the list.
        """
        spec, node = context.drainage.spec, context.node
        versions: dict[PodQuery, set[int]] = {}
        for pod in pods:
            if node and (query := peers.query_for(pod, spec, node, surroundings)):
                budgets = surroundings.budgets.get(pod.uid, ())
                versions.setdefault(query, set()).update(each.version for each in budgets)
        outdated = set()
        for query in versions.keys() & state.followed.keys():
            followed = state.followed[query]
            is_old = time.monotonic() > followed.listed_at + PEERS_FRESH_SECONDS
            if versions[query] != state.budget_versions.get(query) or (
                is_old and followed.is_current
            ):
                self._followed.refresh(followed)
                outdated.add(query)
        state.budget_versions = versions
        return outdated

    def _on_namespace(self, old: NamespaceMarks | None, new: NamespaceMarks | None) -> None:
        if changed := new or old:
            for state in list(self._states.values()):
                if changed.name in state.namespaces:
                    self._wake(state.node, 0)

    def _bound_volumes(self, pods: Iterable[Pod]) -> dict[tuple[str, str], str]:
        keys = {(pod.namespace, claim) for pod in pods for claim in pod.all_claims}
        return {key: self._shared.cluster.claim(*key).volume for key in keys}

    def _on_attachment(self, old: Attachment | None, new: Attachment | None) -> None:
        if old and not new and self._shared.running_on(old.node):
            self._wake(old.node, 0)


def _others(drainage: Drainage, of_node: Iterable[Drainage]) -> list[Drainage]:
    """Returns the node's other Drainages that matter: those running, and one that is queued."""
    others = [each for each in of_node if each.uid != drainage.uid and each.is_open]
    others = [each for each in others if not each.status.phase.ended]
    running = [each for each in others if each.status.phase is Phase.RUNNING]
    return running + [each for each in others if each.status.phase is not Phase.RUNNING][:1]
