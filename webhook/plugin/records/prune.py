"""`prune`: write old records to a file, and then delete them."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, format_time, labels_of
from webhook.model.text import count
from webhook.plugin.cluster import lookups
from webhook.plugin.errors import Problem
from webhook.plugin.records import rows as records
from webhook.plugin.rolls import finding
from webhook.plugin.show.screen import confirm, err, out, text
from webhook.plugin.typed.moment import Moment

Stored = tuple[Drainage, Json]


def run(client: Client, before: Moment, file: Path | None, dry_run: bool, yes: bool) -> int:
    if before.at(now := client.clock.now()) > now:
        raise Problem(
            f"--before is in the future ({format_time(before.at(now))}), and would take every "
            "record; give a date that has passed, or an age such as 90d"
        )
    if not (dry_run or lookups.may(client, "delete", names.GROUP, "drainages")):
        raise Problem(
            "you may not delete Drainages; ask an admin for the drainage-cluster-admin ClusterRole"
        )
    stored = lookups.stored_drainages(client)
    chosen = _prunable(client, stored, before.at(now))
    which = f"{count(len(chosen), 'record')} that ended before {format_time(before.at(now))}"
    if dry_run or not chosen:
        for drainage, _ in chosen:
            out.print(text(drainage.name))
        out.print(text(f"There {'is' if len(chosen) == 1 else 'are'} {which} to prune."))
        return 0
    rows = [{**records.row_of(drainage, body), "object": body} for drainage, body in chosen]
    exported = records.export(rows, client.host, now)
    file = file or Path(time.strftime("drainages-%Y%m%dT%H%M%SZ.json", time.gmtime(now)))
    question = f"Write {which} to {file}, and delete them from {exported['cluster']}?"
    if not (yes or confirm(question, f"prune {which}")):
        return 1
    _save(file, exported)
    out.print(text(f"Wrote {which} to {file}"))
    deleted = sum(_delete(client, drainage) for drainage, _ in chosen)
    out.print(text(f"Deleted {count(deleted, 'record')}"))
    return 0 if deleted == len(chosen) else 1


def _prunable(client: Client, stored: Sequence[Stored], before: float) -> list[Stored]:
    old = [(drainage, body) for drainage, body in stored if _is_over(drainage, before)]
    labelled = client.items(paths.NODES, {"labelSelector": names.CORDONED_BY})
    cordon_holders = {labels_of(node)[names.CORDONED_BY] for node in labelled}
    # A drain that took a cordon over hands it back if it is abandoned.
    cordon_holders |= {drainage.status.checkpoint.found_owner for drainage, _ in stored}
    has_maintenances = any(drainage.maintenance_uid for drainage, _ in old)
    unfinished = {each.uid for each in finding.unfinished(client)} if has_maintenances else set()
    chosen = []
    for drainage, body in old:
        if drainage.uid in cordon_holders:
            err.print(
                text(f"Kept {drainage.name}: it holds the cordon of {drainage.spec.node_name}")
            )
        elif drainage.maintenance_uid in unfinished:
            err.print(text(f"Kept {drainage.name}: its Maintenance has not ended"))
        else:
            chosen.append((drainage, body))
    return chosen


def _is_over(drainage: Drainage, before: float) -> bool:
    ended = records.ended_at(drainage)
    return drainage.settled and ended is not None and ended < before


def _save(file: Path, exported: Json) -> None:
    """Onto the disk before anything is deleted, and never over an earlier export."""
    try:
        with file.open("x", encoding="utf-8") as stream:
            json.dump(exported, stream, indent=2)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        raise Problem(
            f"cannot write {file} ({error.strerror}), so nothing was deleted; give another --file"
        ) from error


def _delete(client: Client, drainage: Drainage) -> bool:
    """Only in the very state that the file has."""
    options = {"preconditions": {"uid": drainage.uid, "resourceVersion": str(drainage.version)}}
    try:
        client.call("DELETE", paths.named(paths.DRAINAGES, drainage.name), options)
    except ApiError as error:
        if error.code == 409:
            err.print(text(f"Kept {drainage.name}: it has changed since it was read; prune again"))
            return False
        if error.code != 404:
            raise
    return True
