"""Asking the webhook what a drain would do."""

from webhook.console.rows import explained
from webhook.kube import drainages
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.explanation import Explanation, Remedy
from webhook.model.meta import Json
from webhook.model.spec import Strategy

# Asking again would get the same answer. Any other failure is raised, and the page retries.
_REFUSALS = (400, 403, 404, 422)
_SURGE = Remedy("strategy", Strategy.SURGE)


def plan(client: Client, spec: Json) -> Json:
    """That the drain would be refused is an answer too."""
    try:
        made = drainages.plan(client, spec)
    except ApiError as error:
        if error.code not in _REFUSALS:
            raise
        return {"refusal": error.message, "causes": list(error.causes)}
    if made is None:
        return {"plan": None}
    whys = [Explanation.parse(each) for each in made["findings"]]
    no_surge = any(_SURGE in why.remedies for why in whys) and _refuses_surge(client, spec)
    for finding, why in zip(made["findings"], whys, strict=True):
        offered = tuple(each for each in why.remedies if not (no_surge and each == _SURGE))
        finding |= explained(why._replace(remedies=offered))
        finding["needsSurge"] = offered != why.remedies
    return {"plan": made}


def _refuses_surge(client: Client, spec: Json) -> bool:
    """Only the webhook may read whether the overlay is installed, so it is asked."""
    try:
        drainages.create(client, {**spec, _SURGE.field: _SURGE.value}, dry_run=True)
    except ApiError as error:
        return "SurgeUnavailable" in error.causes
    return False
