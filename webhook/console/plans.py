"""Asking the webhook what a drain would do."""

from webhook.console.rows import explained
from webhook.kube import drainages
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.explanation import Explanation
from webhook.model.meta import Json

# Asking again would get the same answer. Any other failure is raised, and the page retries.
_REFUSALS = (400, 403, 404, 422)


def plan(client: Client, spec: Json) -> Json:
    """That the drain would be refused is an answer too."""
    try:
        made = drainages.plan(client, spec)
    except ApiError as error:
        if error.code not in _REFUSALS:
            raise
        return {"refusal": error.message, "causes": list(error.causes)}
    for finding in made["findings"] if made else ():
        finding |= explained(Explanation.parse(finding))
    return {"plan": made}
