"""Asking the webhook what a drain or a Maintenance would do."""

from webhook.console.rows import explained
from webhook.kube import drainages, maintenances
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
        _explain(made)
    return {"plan": made}


def plan_maintenance(client: Client, spec: Json) -> Json:
    """Its `nodeNames` are there even if the webhook could plan nothing in time."""
    try:
        fixed, made = maintenances.plan(client, spec)
    except ApiError as error:
        return _refusal(error)
    made = made or {"order": [], "planned": 0, "skipped": [], "nodes": [], "safe": False}
    for node in made["nodes"]:
        _explain(node)
    return {"plan": {**made, "nodeNames": fixed["nodeNames"]}}


def _refusal(error: ApiError) -> Json:
    """That it would be refused is an answer too."""
    if error.code not in _REFUSALS:
        raise error
    words = "; ".join(c.message for c in error.field_causes) if error.is_denial else error.message
    return {"refusal": words, "causes": [each._asdict() for each in error.field_causes]}


def _explain(plan: Json) -> None:
    for finding in plan["findings"]:
        finding |= explained(Explanation.parse(finding))
