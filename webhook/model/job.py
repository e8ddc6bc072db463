"""A Job, reduced to what it makes of an evicted pod."""

from dataclasses import dataclass

from webhook.model.wire import controllers
from webhook.model.wire.common import parser

# What a container exits with when SIGTERM or SIGKILL ends it.
_EVICTED_CODES = frozenset({143, 137})


@dataclass(frozen=True, slots=True)
class Job:
    failed: int
    backoff_limit: int
    backoff_limit_per_index: int | None
    on_eviction: str  # the action of its podFailurePolicy; `Count` if no rule matches
    pinned_to: str  # the template's nodeName

    @staticmethod
    @parser(controllers.Job)
    def parse(obj: controllers.Job) -> "Job":
        spec, status = obj.spec, obj.status
        rules = filter(_matches_eviction, spec.pod_failure_policy.rules or ())
        return Job(
            status.failed + len(status.uncounted_terminated_pods.failed),
            spec.backoff_limit,
            spec.backoff_limit_per_index,
            next((rule.action for rule in rules), "Count"),
            spec.template.spec.node_name,
        )


def _matches_eviction(rule: controllers.FailureRule) -> bool:
    if codes := rule.on_exit_codes:
        listed = _EVICTED_CODES & codes.values
        matched = listed if codes.operator == "In" else _EVICTED_CODES - listed
        # Either code may come, so a rule that spares the Job must cover both.
        return matched == _EVICTED_CODES if rule.action == "Ignore" else bool(matched)
    return controllers.OnPodCondition("DisruptionTarget") in (rule.on_pod_conditions or ())
