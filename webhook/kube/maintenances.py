"""Following, creating and annotating Maintenances."""

from functools import partial

from webhook.kube import paths
from webhook.kube.admitted import ADMISSION_TIMEOUT, plan_in, submit
from webhook.kube.client import MERGE, Client
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_names import PAUSED
from webhook.model.meta import Json


def informer(client: Client) -> Informer[Maintenance]:
    """Every Maintenance, grouped by its UID."""
    return Informer(
        client,
        paths.MAINTENANCES,
        Maintenance.parse,
        group_by=lambda each: each.uid,
        page=20,  # one of a thousand nodes is large
        skip_unreadable=True,
    )


create = partial(submit, "Maintenance", paths.MAINTENANCES)


def plan(client: Client, spec: Json) -> tuple[Json, Json | None]:
    """The spec with its nodes fixed, to create just what was planned; and the plan, if in time."""
    made = create(client, spec, dry_run=True)
    return made["spec"], plan_in(made)


def pause(client: Client, seen: Maintenance) -> Json:
    return _annotate(client, seen, PAUSED, "true")


def resume(client: Client, seen: Maintenance) -> Json:
    return _annotate(client, seen, PAUSED, "false")


def cancel(client: Client, seen: Maintenance) -> Json:
    return _annotate(client, seen, names.CANCEL, "true")


def _annotate(client: Client, seen: Maintenance, key: str, value: str) -> Json:
    """The UID keeps it from reaching a later Maintenance of the same name."""
    body = {"metadata": {"uid": seen.uid, "annotations": {key: value}}}
    path = paths.named(paths.MAINTENANCES, seen.name)
    return client.call("PATCH", path, body, MERGE, timeout=ADMISSION_TIMEOUT)
