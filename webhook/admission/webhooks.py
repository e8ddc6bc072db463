"""The two webhooks: ask the cluster, let the policy decide, and answer."""

import threading
import time

from webhook.admission.lookups import Lookups
from webhook.admission.preview import NoPlan, Previewer
from webhook.admission.review import Answer, Malformed, Review
from webhook.kube.client import Client
from webhook.kube.cluster import Cluster
from webhook.model import names
from webhook.model.spec import Spec
from webhook.policy.admission import checks, naming, reason, shape


class Webhooks:
    def __init__(
        self, client: Client, cluster: Cluster, pod_name: str, enforce_gates: bool
    ) -> None:
        self._client, self._cluster = client, cluster
        self._pod_name, self._enforce_gates = pod_name, enforce_gates
        self._previewer = Previewer(client, cluster)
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
        if change.old is None and not warnings:
            try:
                if plan := self._previewer.plan(Spec.parse(change.new["spec"])):
                    warnings = plan.warnings()
                    if review.dry_run:
                        annotations[names.PLAN] = plan.annotation()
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
        return Answer(checks.check(change, lookups.facts(node_name), self._enforce_gates))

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
