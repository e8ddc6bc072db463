"""A Job, reduced to what it makes of an evicted pod."""

from typing import NamedTuple, Self

from webhook.model.meta import Json

# What a container exits with when SIGTERM or SIGKILL ends it.
_EVICTED_CODES = frozenset({143, 137})


class Job(NamedTuple):
    failed: int
    backoff_limit: int
    backoff_limit_per_index: int | None
    on_eviction: str  # the action of its podFailurePolicy; `Count` if no rule matches

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec, status = obj["spec"], obj.get("status", {})
        uncounted = status.get("uncountedTerminatedPods", {}).get("failed", ())
        rules = spec.get("podFailurePolicy", {}).get("rules", ())
        return cls(
            status.get("failed", 0) + len(uncounted),
            spec["backoffLimit"],
            spec.get("backoffLimitPerIndex"),
            next((rule["action"] for rule in rules if _matches_eviction(rule)), "Count"),
        )


def _matches_eviction(rule: Json) -> bool:
    if codes := rule.get("onExitCodes"):
        listed = _EVICTED_CODES.intersection(codes["values"])
        matched = listed if codes["operator"] == "In" else _EVICTED_CODES - listed
        # Either code may come, so a rule that spares the Job must cover both.
        return matched == _EVICTED_CODES if rule["action"] == "Ignore" else bool(matched)
    return any(
        each["type"] == "DisruptionTarget" and each.get("status", "True") == "True"
        for each in rule.get("onPodConditions") or ()
    )
