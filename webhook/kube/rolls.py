"""Creating and steering Maintenances and MaintenancePolicies."""

from collections.abc import Callable

from webhook.kube import paths
from webhook.kube.admitted import ADMISSION_TIMEOUT
from webhook.kube.client import MERGE, Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.meta import Json
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind

# A busy roll rewrites its status each second, and each time a pinned request must be sent again.
CONFLICTS = 30


def informer(client: Client, kind: RollKind, keep: Callable[[Roll], bool]) -> Informer[Roll]:
    """Grouped by UID."""
    return Informer(
        client,
        paths.rolls(kind),
        Roll.parse,
        group_by=lambda each: each.uid,
        page=20,  # one of a thousand nodes is large
        skip_unreadable=True,
        keep=keep,
    )


def path_of(roll: Roll) -> str:
    return paths.named(paths.rolls(roll.kind), roll.name)


def pause(client: Client, seen: Roll) -> Json:
    return _patch(client, seen, {"annotations": {names.PAUSED: "true"}})


def resume(client: Client, seen: Roll) -> Json:
    return _patch(client, seen, {"annotations": {names.PAUSED: "false"}})


def cancel(client: Client, seen: Roll, uncordon: bool = False) -> Json:
    asked = (names.CANCEL, names.UNCORDON) if uncordon else (names.CANCEL,)
    return _patch(client, seen, {"annotations": dict.fromkeys(asked, "true")})


def change(
    client: Client, seen: Roll, spec: Json, warn: Callable[[str], None] = lambda warning: None
) -> Json:
    """`spec` is a merge patch."""
    return _patch(client, seen, {}, {"spec": spec}, warn)


def skip(client: Client, seen: Roll, nodes: list[str]) -> Json:
    """Adds to `spec.skip`, without losing what a colleague has added meanwhile."""
    tries = CONFLICTS
    while True:
        spec = {"skip": list(dict.fromkeys((*seen.spec.skip, *nodes)))}
        try:
            return _patch(client, seen, {"resourceVersion": str(seen.version)}, {"spec": spec})
        except ApiError as error:
            now = Roll.parse(client.get(path_of(seen))) if error.code == 409 else None
            if now is None or now.uid != seen.uid or not (tries := tries - 1):
                raise
            seen = now


def _patch(
    client: Client,
    seen: Roll,
    metadata: Json,
    rest: Json | None = None,
    warn: Callable[[str], None] = lambda warning: None,
) -> Json:
    """The UID keeps it from reaching a later roll of the same name."""
    body = {"metadata": {"uid": seen.uid, **metadata}, **(rest or {})}
    return client.call("PATCH", path_of(seen), body, MERGE, timeout=ADMISSION_TIMEOUT, warn=warn)
