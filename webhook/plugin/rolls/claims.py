"""Two annotations on a Drainage: who runs the command for its node, and how that ended."""

import getpass
import json
import socket
from collections.abc import Mapping
from typing import NamedTuple

from webhook.kube import paths
from webhook.kube.admitted import ADMISSION_TIMEOUT
from webhook.kube.client import MERGE, Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, format_time

CLAIM = f"{names.GROUP}/exec-claim"
RESULT = f"{names.GROUP}/exec-result"
_WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


class Claim(NamedTuple):
    id: str
    user: str
    host: str
    time: str
    boot_id: str  # before the command
    exit_code: int | None = None  # None until the command has ended

    @property
    def whose(self) -> str:
        return f"{self.user} on {self.host} at {self.time}"


def claim_in(drainage: Json) -> Claim | None:
    annotations = drainage["metadata"].get("annotations") or {}
    if CLAIM not in annotations:
        return None
    try:
        claim, result = json.loads(annotations[CLAIM]), json.loads(annotations.get(RESULT, "{}"))
        code = result["exitCode"] if result.get("claim") == claim["id"] else None
        return Claim(
            str(claim["id"]), claim["user"], claim["host"], claim["time"], claim["bootID"], code
        )
    except (AttributeError, KeyError, TypeError, ValueError):  # written by hand, and still a claim
        return Claim(annotations[CLAIM], "someone", "an unknown host", "an unknown time", "")


def who_am_i(client: Client) -> str:
    """The cluster's name for the user, which it tells from Kubernetes 1.28; or else the login."""
    try:
        return str(client.post(_WHO_AM_I, {})["status"]["userInfo"]["username"])
    except ApiError as error:
        if error.code not in (403, 404):
            raise
        return getpass.getuser()


def take(client: Client, seen: Drainage, claim_id: str, user: str, boot_id: str) -> None:
    """Raises a 409 if the Drainage has changed since it was seen, so only one claim can win."""
    claim = {
        "id": claim_id,
        "user": user,
        "host": socket.gethostname(),
        "time": format_time(client.clock.now()),
        "bootID": boot_id,
    }
    _annotate(client, seen, {CLAIM: json.dumps(claim), RESULT: None})


def record(client: Client, drainage: Drainage, claim_id: str, exit_code: int) -> None:
    """Unless someone has claimed the node anew meanwhile."""
    body = client.get(paths.named(paths.DRAINAGES, drainage.name))
    if (claim := claim_in(body)) and claim.id == claim_id:
        result = {"claim": claim_id, "exitCode": exit_code, "time": format_time(client.clock.now())}
        _annotate(client, Drainage.parse(body), {RESULT: json.dumps(result)})


def _annotate(client: Client, seen: Drainage, annotations: Mapping[str, str | None]) -> None:
    body = {"metadata": {"resourceVersion": str(seen.version), "annotations": annotations}}
    path = paths.named(paths.DRAINAGES, seen.name)
    client.call("PATCH", path, body, MERGE, timeout=ADMISSION_TIMEOUT)
