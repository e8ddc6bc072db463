"""The two webhooks for either kind of roll: ask the cluster, let the policy decide, and answer."""

from dataclasses import replace

from webhook.admission.kind import KindWebhooks
from webhook.admission.lookups import Lookups
from webhook.admission.pools import find_pool, matching
from webhook.admission.preview import NoPlan
from webhook.admission.review import Answer, Malformed, Review
from webhook.model import names
from webhook.model.meta import Json
from webhook.model.roll_spec import MAX_NODES, RollKind, RollSpec, drain_defaults
from webhook.model.spec import Then
from webhook.planner.details import is_surge_installed
from webhook.policy.admission import checks, reason, record
from webhook.policy.admission.request import Cause, Change, Facts
from webhook.policy.rolls import preview, spec_checks, steering
from webhook.policy.rolls.spec_checks import Pool


class RollWebhooks(KindWebhooks):
    def mutate(self, review: Review) -> Answer:
        change, lookups, kind = review.change, self._lookups(review), RollKind(review.change.kind)
        if warnings := spec_checks.hints(kind, change.new.get("spec")):
            return Answer(warnings=warnings, metadata=self._metadata(change, {}, kind.short))
        spec = change.new["spec"]
        if change.is_restore:
            warnings = [record.RESTORED]
        else:
            stored = change.old and change.old["spec"]
            surges = "strategy" not in spec.get("drain", {}) and is_surge_installed(lookups.find)
            spec = spec_checks.completed(kind, spec, stored, drain_defaults(surges))
            if drain := reason.with_clean_reason(
                spec.get("drain"), stored and stored.get("drain", {})
            ):
                spec["drain"], warnings = drain, [reason.WARNING]
        change = replace(change, new={**change.new, "spec": spec})
        annotations = steering.stamped_annotations(
            change, review.user_info, self._client.clock.now()
        )
        fixes_nodes = kind is RollKind.MAINTENANCE and change.old is None and not change.is_restore
        if fixes_nodes or (kind is RollKind.POLICY and review.dry_run):
            pool = self._pool(change, lookups)
            if not lookups.may_all("drain", pool.names):
                return Answer([steering.forbidden(change, "drain")])
            if fixes_nodes and 0 < len(pool.names) <= MAX_NODES:
                spec["nodeNames"] = spec.get("nodeNames") or list(pool.names)
            if review.dry_run:
                warnings += self._dry_run(change, pool, annotations)
        metadata = self._metadata(change, annotations, kind.short)
        return Answer(warnings=warnings, metadata=metadata, spec=spec)

    def validate(self, review: Review) -> Answer:
        change, lookups, kind = review.change, self._lookups(review), RollKind(review.change.kind)
        if spec_checks.hints(kind, given := change.new.get("spec", {})):
            raise Malformed(f"the object does not fit the {kind} schema")
        is_new, pool = change.old is None, Pool()
        if steering.needs_permission(change):
            pool = self._pool(change, lookups)
            if refusal := self._authorize(change, pool, lookups):
                return Answer([refusal])
        facts = lookups.general_facts(given.get("drain", {}))
        causes = list(record.check_record(change, facts))
        if change.is_restore:
            return Answer(causes)
        causes += steering.check(change, review.user_info)
        if is_new or change.changed_fields:
            causes += spec_checks.check_spec(kind, given, pool, facts, is_new)
        if is_new:
            causes += checks.check_drain_gate(facts.version, self._enforce_gates)
        if not is_new or kind is RollKind.POLICY:
            return Answer(causes)
        causes += self._overlaps(pool)
        if review.dry_run or Answer(causes).refusals:
            return Answer(causes)
        roll = preview.itinerary(RollSpec.parse(given), pool.nodes)
        try:
            plan = self._previewer.plan_roll(roll)
        except NoPlan as error:
            return Answer([*causes, *preview.all_skipped(roll)], [checks.no_plan(str(error))])
        refusals = [*preview.all_skipped(roll), *preview.refusals(plan)]
        return Answer(refusals) if refusals else Answer(causes, plan.warnings())

    def _pool(self, change: Change, lookups: Lookups) -> Pool:
        spec: Json = change.new["spec"]
        if change.kind == RollKind.POLICY:
            return matching(lookups, self._cluster, spec)
        if change.old or change.is_restore:
            return Pool((change.old or change.new)["spec"].get("nodeNames", ())[: MAX_NODES + 1])
        return find_pool(lookups, self._cluster, spec)

    def _authorize(self, change: Change, pool: Pool, lookups: Lookups) -> Cause | None:
        """Pausing, skipping and cancelling only hold reboots back, so they need no right to one."""
        nodes = list(pool.names)
        if change.old and change.kind == RollKind.POLICY:  # also those that it is to leave
            nodes = list({*nodes, *matching(lookups, self._cluster, change.old["spec"]).names})
        shapes_it = change.old is None or change.reshaped_fields
        reboots = (
            shapes_it and change.new["spec"].get("then") == Then.REBOOT and not change.is_restore
        )
        verbs = ("drain", "reboot") if reboots else ("drain",)
        return next(
            (steering.forbidden(change, v) for v in verbs if not lookups.may_all(v, nodes)), None
        )

    def _overlaps(self, pool: Pool) -> list[Cause]:
        """One that has only just ended does not count. The sidecar sees to one just created."""
        cached = [
            each for each in self._unfinished.values() if any(spec_checks.overlaps(pool, [each]))
        ]
        current = filter(None, (self._unfinished.reread(each.name) for each in cached))
        return list(spec_checks.overlaps(pool, current))

    def _dry_run(self, change: Change, pool: Pool, annotations: dict[str, str]) -> list[str]:
        kind, given = RollKind(change.kind), change.new["spec"]
        faults = spec_checks.check_spec(kind, given, pool, Facts(surge_installed=True), is_new=True)
        if any(each.refuses for each in faults):
            return []
        spec = RollSpec.parse(given)
        if kind is RollKind.POLICY:
            annotations[names.PLAN], warnings = preview.of_policy(spec, pool.nodes)
            return warnings or ["it would take no node now"]
        try:
            plan = self._previewer.plan_roll(preview.itinerary(spec, pool.nodes), change)
        except NoPlan as error:
            return [checks.no_plan(str(error))]
        annotations[names.PLAN] = plan.annotation()
        return plan.warnings()
