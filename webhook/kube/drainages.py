"""What a user does with Drainages, for the plugin and the console."""

import json

from webhook.kube import paths
from webhook.kube.client import MERGE, Client
from webhook.model import names
from webhook.model.meta import Json

# Both webhooks may take their full 10 s.
ADMISSION_TIMEOUT = 25.0


def create(client: Client, spec: Json, name: str | None = None, dry_run: bool = False) -> Json:
    """Without a name, the webhook gives one."""
    body = {
        "apiVersion": names.API_VERSION,
        "kind": "Drainage",
        "metadata": {"name": name} if name else {},
        "spec": spec,
    }
    return client.post(
        paths.DRAINAGES, body, {"dryRun": "All"} if dry_run else {}, ADMISSION_TIMEOUT
    )


def plan(client: Client, spec: Json) -> Json | None:
    """What the drain would do, or None if the webhook could not work that out in time."""
    text = create(client, spec, dry_run=True)["metadata"]["annotations"].get(names.PLAN)
    return json.loads(text) if text else None


def annotate(client: Client, name: str, annotation: str) -> Json:
    """Sets `names.CANCEL` or `names.UNCORDON`."""
    body = {"metadata": {"annotations": {annotation: "true"}}}
    return client.call(
        "PATCH", paths.named(paths.DRAINAGES, name), body, MERGE, timeout=ADMISSION_TIMEOUT
    )
