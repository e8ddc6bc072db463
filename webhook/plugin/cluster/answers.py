"""Waiting for the sidecar to answer a cancel or an uncordon."""

import time

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError, Overtaken
from webhook.model.drainage import Drainage
from webhook.plugin.errors import NO_SIDECAR, Problem, explain

# Longer than a change of leader takes.
ANSWER_SECONDS = 30
POLL_SECONDS = 0.2


def is_transient(error: ApiError) -> bool:
    """An API server that is starting also says 401, 403 and 404 for a moment."""
    return not (error.code in (400, 422) or error.is_denial or isinstance(error, Overtaken))


def await_answer(client: Client, asked: Drainage) -> Drainage:
    deadline, why = time.monotonic() + ANSWER_SECONDS, NO_SIDECAR
    while time.monotonic() < deadline:
        try:
            obj = client.find(paths.named(paths.DRAINAGES, asked.name))
            if obj is None or (now := Drainage.parse(obj)).uid != asked.uid:
                raise Problem(f"Drainage {asked.name} was deleted; see `kubectl get nodes`")
            if now.settled:
                return now
            why = NO_SIDECAR
        except ApiError as error:
            if not is_transient(error):
                raise
            why = explain(error)
        time.sleep(POLL_SECONDS)
    raise Problem(f"the request stands on Drainage {asked.name}, but {why}")
