"""The two webhooks for either kind of roll: ask the cluster, let the policy decide, and answer."""

from dataclasses import replace
from functools import cached_property, partial

from webhook.admission import tasks
from webhook.admission.kind import KindWebhooks
from webhook.admission.lookups import Lookups
from webhook.admission.pools import find_pool, matching
from webhook.admission.preview import NoPlan
from webhook.admission.retries import PlannedEdits
from webhook.admission.review import Answer, Malformed, Review
from webhook.model import names
from webhook.model.meta import Json
from webhook.model.request import is_set
from webhook.model.roll_spec import MAX_NODES, RollKind, RollSpec, drain_defaults
from webhook.model.roll_status import RollStatus
from webhook.model.spec import Then
from webhook.planner.details import is_surge_installed
from webhook.policy.admission import checks, reason, record
from webhook.policy.admission.request import Cause, Change, Facts
from webhook.policy.plan.roll import RollPlan
from webhook.policy.rolls import preview, spec_checks, steering
from webhook.policy.rolls.policy_preview import PolicyPreview
from webhook.policy.rolls.spec_checks import Pool


class RollWebhooks(KindWebhooks):
    """Admits Maintenances and MaintenancePolicies.

    A dry run is planned in `mutate`, which can return the plan as an annotation. A real request
    is planned in `validate`, which sees the spec last.
    """

    @cached_property
    def _planned_edits(self) -> PlannedEdits:
        return PlannedEdits()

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
            spec = spec_checks.with_defaults(kind, spec, stored, drain_defaults(surges))
            if drain := reason.with_clean_reason(
                spec.get("drain"), stored and stored.get("drain", {})
            ):
                spec["drain"], warnings = drain, [reason.WARNING]
        change = replace(change, new={**change.new, "spec": spec})
        warnings += steering.warnings(change)
        annotations = steering.stamped_annotations(
            change, review.user_info, self._client.clock.now()
        )
        fixes_nodes = kind is RollKind.MAINTENANCE and change.old is None and not change.is_restore
        # A dry run that edits nothing gets no plan unless it asks for one with a ticket, so that
        # a diff against Git is empty.
        has_ticket = change.old is not None and change.sets(names.PLAN_TICKET)
        wants_plan = review.dry_run and (_is_create_or_edit(change) or has_ticket)
        if fixes_nodes or wants_plan:
            pool = self._pool(change, lookups)
            if not lookups.may_all("drain", pool.names):
                return Answer([steering.forbidden(change, "drain")])
            if fixes_nodes and 0 < len(pool.names) <= MAX_NODES:
                spec["nodeNames"] = spec.get("nodeNames") or list(pool.names)
            if wants_plan:
                warnings += self._dry_run(change, pool, lookups, annotations)
        metadata = self._metadata(change, annotations, kind.short)
        return Answer(warnings=warnings, metadata=metadata, spec=spec)

    def validate(self, review: Review) -> Answer:
        change, lookups, kind = review.change, self._lookups(review), RollKind(review.change.kind)
        if spec_checks.hints(kind, given := change.new.get("spec", {})):
            raise Malformed(f"the object does not fit the {kind} schema")
        is_new, pool = change.old is None, Pool()
        if steering.needs_permission(change):
            pool = self._pool(change, lookups)
            refusal = self._authorize(change, pool, lookups)
            if not refusal and _is_create_or_edit(change):
                refusal = tasks.authorize(tasks.named_in(given), review.user_info, lookups)
            if refusal:
                return Answer([refusal])
        facts = lookups.general_facts(given.get("drain", {}))
        causes = list(record.check_record(change, facts))
        if change.is_restore:
            return Answer(causes)
        causes += steering.check(change, review.user_info)
        if is_new or change.changed_fields:
            causes += self._check_spec(change, pool, facts, lookups)
        if _is_create_or_edit(change):
            # An edit of another field may be the way out of a stuck roll, so it only hears of this.
            is_news = is_new or "tasks" in change.changed_fields
            found = tasks.check(tasks.named_in(given), lookups)
            causes += (each._replace(refuses=each.refuses and is_news) for each in found)
        if is_new:
            causes += checks.check_drain_gate(facts.version, self._enforce_gates)
        if is_new and kind is RollKind.MAINTENANCE:
            causes += self._overlaps(pool)
        if review.dry_run or Answer(causes).refusals or not _is_create_or_edit(change):
            return Answer(causes)
        judge = self._judge_policy if kind is RollKind.POLICY else self._judge_maintenance
        judged = self._planned_edits.answer(change, partial(judge, change, pool))
        return judged if judged.refusals else replace(judged, causes=causes)

    def _check_spec(
        self, change: Change, pool: Pool, facts: Facts, lookups: Lookups
    ) -> list[Cause]:
        kind = RollKind(change.kind)
        causes = spec_checks.check_spec(kind, change.new["spec"], pool, facts, change.old is None)
        if change.old is None or not Answer(causes).refusals:
            return causes
        stored = change.old["spec"]
        if kind is RollKind.POLICY:
            pool = matching(lookups, self._cluster, stored)
        known = spec_checks.check_spec(kind, stored, pool, facts, is_new=False)
        return spec_checks.only_new_faults_refuse(causes, known)

    def _judge_policy(self, change: Change, pool: Pool) -> Answer:
        """Warns of the nodes that a policy could not drain. That never refuses it."""
        planned = self._plan_policy(change, pool)
        return Answer(warnings=planned.warnings(dry_run=False, now=self._client.clock.now()))

    def _judge_maintenance(self, change: Change, pool: Pool) -> Answer:
        """Refuses a new Maintenance, or a change that could add harm, if its plan is not safe."""
        spec = RollSpec.parse(change.new["spec"])
        if change.old and not preview.needs_plan(RollSpec.parse(change.old["spec"]), spec):
            return Answer()
        refusals = (
            [] if change.old else list(preview.all_skipped(preview.itinerary(spec, pool.nodes)))
        )
        try:
            plan = self._plan_maintenance(change, pool, dry_run=False)
        except NoPlan as error:
            return Answer(refusals, [checks.no_plan(str(error))])
        refusals += preview.refusals(plan)
        return Answer(refusals) if refusals else Answer(warnings=plan.warnings())

    def _plan_maintenance(self, change: Change, pool: Pool, dry_run: bool) -> RollPlan:
        """Plans all of a new Maintenance, or the nodes that a running one still has to come."""
        spec, asker = RollSpec.parse(change.new["spec"]), change if dry_run else None
        if change.old is None:
            return self._previewer.plan_roll(preview.itinerary(spec, pool.nodes), asker)
        before = RollSpec.parse(change.old["spec"])
        status = RollStatus.parse(change.old.get("status") or {})
        nodes = {node.name: node for node in pool.cluster_nodes}
        rest = preview.remaining_itinerary(before, spec, status, nodes)
        return preview.of_waiting_nodes(self._previewer.plan_roll(rest, asker), status)

    def _plan_policy(self, change: Change, pool: Pool) -> PolicyPreview:
        spec = RollSpec.parse(change.new["spec"])
        return self._previewer.plan_policy(PolicyPreview(spec, pool.nodes))

    def _pool(self, change: Change, lookups: Lookups) -> Pool:
        spec: Json = change.new["spec"]
        if change.kind == RollKind.POLICY:
            pool = matching(lookups, self._cluster, spec)
        elif change.old or change.is_restore:
            pool = Pool((change.old or change.new)["spec"].get("nodeNames", ())[: MAX_NODES + 1])
        else:
            pool = find_pool(lookups, self._cluster, spec)
        return replace(pool, cluster_nodes=self._cluster.nodes.values())

    def _authorize(self, change: Change, pool: Pool, lookups: Lookups) -> Cause | None:
        """Returns a refusal unless the user may drain, and if need be reboot, every node.

        Pausing, skipping and cancelling only hold reboots back, so they need no right to reboot.
        """
        nodes = list(pool.names)
        if change.old and change.kind == RollKind.POLICY:  # also the nodes that leave its pool
            nodes = list({*nodes, *matching(lookups, self._cluster, change.old["spec"]).names})
        is_edit = change.old is None or change.edited_fields
        reboots = (
            is_edit and change.new["spec"].get("then") == Then.REBOOT and not change.is_restore
        )
        verbs = ("drain", "reboot") if reboots else ("drain",)
        return next(
            (steering.forbidden(change, v) for v in verbs if not lookups.may_all(v, nodes)), None
        )

    def _overlaps(self, pool: Pool) -> list[Cause]:
        """Returns a refusal for each unfinished Maintenance that has some of these nodes.

        Each is read again, in case it has only just ended. One that is too new for the cache is
        left to the sidecar.
        """
        cached = [
            each for each in self._unfinished.values() if any(spec_checks.overlaps(pool, [each]))
        ]
        current = filter(None, (self._unfinished.reread(each.name) for each in cached))
        return list(spec_checks.overlaps(pool, current))

    def _dry_run(
        self, change: Change, pool: Pool, lookups: Lookups, annotations: dict[str, str]
    ) -> list[str]:
        """Puts the plan into `annotations`, and returns its warnings."""
        if Answer(self._check_spec(change, pool, Facts(surge_installed=True), lookups)).refusals:
            return []
        if change.kind == RollKind.POLICY:
            planned = self._plan_policy(change, pool)
            annotations[names.PLAN] = planned.annotation()
            return planned.warnings(dry_run=True, now=self._client.clock.now())
        try:
            plan = self._plan_maintenance(change, pool, dry_run=True)
        except NoPlan as error:
            return [checks.no_plan(str(error))]
        annotations[names.PLAN] = plan.annotation()
        return plan.warnings()


def _is_create_or_edit(change: Change) -> bool:
    """Whether the change asks for work, unlike a restore, a pause, a resume, a skip or a cancel."""
    if change.old is None:
        return not change.is_restore
    return bool(change.edited_fields) and not is_set(change.annotations, names.CANCEL)
