"""The two webhooks for a Maintenance: ask the cluster, let the policy decide, and answer."""

from webhook.admission.kind import KindWebhooks
from webhook.admission.lookups import Lookups
from webhook.admission.pools import find_pool
from webhook.admission.preview import NoPlan
from webhook.admission.review import Answer, Malformed, Review
from webhook.kube import paths
from webhook.model import names
from webhook.model.maintenance import MAX_NODES, Maintenance, MaintenanceSpec
from webhook.model.maintenance_status import State
from webhook.model.meta import Json
from webhook.model.roll_spec import RollSpec
from webhook.model.spec import OnHarm
from webhook.policy.admission import checks, reason
from webhook.policy.maintenance import admission, shape
from webhook.policy.maintenance.order import lined_up
from webhook.policy.maintenance.spec_checks import Pool, can_be_planned
from webhook.policy.plan.roll import Itinerary


class MaintenanceWebhooks(KindWebhooks):
    def mutate(self, review: Review) -> Answer:
        change = review.change
        annotations = admission.stamped_annotations(change, review.user_info)
        metadata = self._metadata(change, annotations, "maintenance")
        if warnings := shape.hints(change.new.get("spec")):
            return Answer(warnings=warnings, metadata=metadata)

        spec, stored = dict(change.new["spec"]), change.old and change.old["spec"]
        if drain := reason.with_clean_reason(spec.get("drain"), stored and stored.get("drain", {})):
            spec["drain"], warnings = drain, [reason.WARNING]
        if stored:
            return Answer(warnings=warnings, metadata=metadata, spec=shape.as_before(spec, stored))

        lookups = self._lookups(review)
        pool = find_pool(lookups, self._cluster, spec)
        if not lookups.may_drain_all(pool.names):
            return Answer([admission.forbidden(change)])
        if 0 < len(pool.names) <= MAX_NODES:
            spec["nodeNames"] = list(dict.fromkeys(spec.get("nodeNames") or pool.names))
        if review.dry_run and can_be_planned(spec, pool):
            try:
                plan = self._previewer.plan_roll(_itinerary(spec, pool), change)
                annotations[names.PLAN], warnings = plan.annotation(), warnings + plan.warnings()
            except NoPlan as error:
                warnings.append(checks.no_plan(str(error)))
        return Answer(warnings=warnings, metadata=metadata, spec=spec)

    def validate(self, review: Review) -> Answer:
        change, lookups = review.change, self._lookups(review)
        if shape.hints(spec := change.new.get("spec", {})):
            raise Malformed("the object does not fit the Maintenance schema")
        if change.old:
            pool, others = Pool(change.old["spec"].get("nodeNames", ())), []
        else:
            pool, others = find_pool(lookups, self._cluster, spec), self._unfinished(lookups)
        if admission.needs_permission(change) and not lookups.may_drain_all(pool.names):
            return Answer([admission.forbidden(change)])
        facts = lookups.general_facts(spec.get("drain", {}))
        answer = Answer(
            admission.check(change, review.user_info, pool, others, facts, self._enforce_gates)
        )
        if change.old or review.dry_run or answer.refusals:
            return answer
        return self._with_plan(answer, spec, pool)

    def _with_plan(self, answer: Answer, spec: Json, pool: Pool) -> Answer:
        must_be_safe = spec.get("drain", {}).get("onHarm") == OnHarm.REFUSE
        try:
            plan = self._previewer.plan_roll(_itinerary(spec, pool))
        except NoPlan as error:
            if must_be_safe:
                return Answer([checks.not_checked(str(error), "spec.drain")])
            return Answer(answer.causes, [checks.no_plan(str(error))])
        if must_be_safe and plan.dangers:
            return Answer([checks.not_safe(plan.dangers, "spec.drain")])
        return Answer(answer.causes, plan.warnings())

    def _unfinished(self, lookups: Lookups) -> list[Maintenance]:
        every = map(Maintenance.parse, lookups.items(paths.MAINTENANCES, {}, page=20))
        return [each for each in every if not each.status.phase.ended]


def _itinerary(spec: Json, pool: Pool) -> Itinerary:
    asked = MaintenanceSpec.parse(spec)
    entries = lined_up(asked, pool.nodes)
    skipped = {each.name: each.message for each in entries if each.state is State.SKIPPED}
    zones = {each.name: each.zone for each in entries if each.name not in skipped}
    return Itinerary(RollSpec.parse(spec).for_node(""), zones, asked.max_unavailable, skipped)
