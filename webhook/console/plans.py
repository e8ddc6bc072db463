"""Asking the webhook what a drain or a Maintenance would do."""

from webhook.console.rows import explained
from webhook.kube import drainages, roll_plan
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.explanation import Explanation
from webhook.model.meta import Json

# Asking again would get the same answer. Any other failure is raised, and the page retries.
_REFUSALS = (400, 403, 404, 422)


def plan(client: Client, spec: Json) -> Json:
    try:
        made = drainages.plan(client, spec)
    except ApiError as error:
        return _refusal(error)
    if made:
        _explain(made["findings"])
    return {"plan": made}


def plan_maintenance(client: Client, spec: Json) -> Json:
    try:
        fixed, made = roll_plan.plan(client, spec)
    except ApiError as error:
        return _refusal(error)
    if made is None:
        raise ApiError(503, "the webhook could not work out a plan in time")
    _explain(made["causes"])
    return {"plan": {**made, "nodeNames": fixed["nodeNames"]}}


def _refusal(error: ApiError) -> Json:
    """That it would be refused is an answer too."""
    if error.code not in _REFUSALS:
        raise error
    words = "; ".join(c.message for c in error.field_causes) if error.is_denial else error.message
    return {"refusal": words, "causes": [each._asdict() for each in error.field_causes]}


def _explain(findings: list[Json]) -> None:
    for finding in findings:
        finding |= explained(Explanation.parse(finding))
