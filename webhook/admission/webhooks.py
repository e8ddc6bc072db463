"""The two webhooks: ask the cluster, let the policy decide, and answer."""

import threading
import time

from webhook.admission.lookups import Lookups
from webhook.admission.preview import NoPlan, Previewer
from webhook.admission.review import Answer, Malformed, Review
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.model import names
from webhook.model.spec import OnHarm, Spec
from webhook.planner import Planner
from webhook.policy.admission import checks, naming, reason, shape


class Webhooks:
    def __init__(
        self, client: Client, cluster: Cluster, pod_name: str, enforce_gates: bool
    ) -> None:
        self._client, self._cluster = client, cluster
        self._pod_name, self._enforce_gates = pod_name, enforce_gates
        self._previewer = Previewer(Planner(client, cluster))
        self._naming = threading.Lock()
        self._last_millis = 0

    def mutate(self, review: Review) -> Answer:
        """Runs before the schema is checked, so it passes on whatever the schema will refuse."""
        change = review.change
        node_name = change.node_name
        lookups = Lookups(self._client, self._cluster, review)
        if node_name and change.needs_permission and not lookups.may_drain(node_name):
            return Answer([checks.forbidden(change)])

        annotations = checks.stamped_annotations(change)
        metadata = {**(change.new.get("metadata") or {}), "annotations": annotations}
        warnings = shape.hints(change.new.get("spec"))
        if change.old is None and not (metadata.get("name") or metadata.get("generateName")):
            metadata["name"] = naming.drainage_name(node_name or "", self._next_millis())
        if change.old is None and not warnings and not _must_be_safe(review):
            try:
                asked = Spec.parse(change.new["spec"])
                if plan := self._previewer.plan(asked):
                    warnings = plan.warnings()
                    if review.dry_run:
                        annotations[names.PLAN] = plan.annotation()
                    if asked.on_harm is OnHarm.REFUSE and review.dry_run and not plan.safe:
                        warnings = [checks.WOULD_BE_REFUSED, *warnings]
            except NoPlan as error:
                warnings = [f"no plan could be made, so nothing was checked ahead: {error}"]
        spec = change.new.get("spec")
        if changed := reason.with_clean_reason(spec, change.old and change.old["spec"]):
            warnings = [reason.WARNING, *warnings]
        return Answer(warnings=warnings, metadata=metadata, spec=changed)

    def validate(self, review: Review) -> Answer:
        change = review.change
        node_name = change.node_name
        if node_name is None or shape.hints(change.new.get("spec")):
            raise Malformed("the object does not fit the Drainage schema")
        lookups = Lookups(self._client, self._cluster, review)
        if change.needs_permission and not lookups.may_drain(node_name):
            return Answer([checks.forbidden(change)])
        causes = checks.check(change, lookups.facts(node_name), self._enforce_gates)
        if not _must_be_safe(review):
            return Answer(causes)
        try:
            plan = self._previewer.plan(Spec.parse(change.new["spec"]))
        except NoPlan as error:
            return Answer([*causes, checks.not_checked(str(error))])
        if plan is None:  # the node or the selector is at fault, unless the node has just gone
            refused = any(each.refuses for each in causes)
            return Answer(causes if refused else [checks.not_checked("the node cannot be read")])
        if plan.safe:
            return Answer(causes, plan.warnings())
        return Answer([*causes, checks.not_safe([each.message for each in plan.dangers])])

    def _next_millis(self) -> int:
        replicas = sorted({self._pod_name, *(pod.name for pod in self._cluster.own_pods.values())})
        with self._naming:
            self._last_millis = naming.next_millis(
                time.time_ns() // 10**6,
                self._last_millis,
                replicas.index(self._pod_name),
                len(replicas),
            )
            return self._last_millis


def _must_be_safe(review: Review) -> bool:
    """Validation plans such a create, as it sees the spec last. A dry run gets its plan instead."""
    change = review.change
    if change.old is not None or review.dry_run or change.asks(names.CANCEL):
        return False
    return Spec.parse(change.new["spec"]).on_harm is OnHarm.REFUSE
