"""`history`: who drained what, and how it ended."""

import json
import sys

from webhook.kube.client import Client
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.plugin.cluster import lookups, targets
from webhook.plugin.records import rows as records
from webhook.plugin.rolls.claims import claim_in
from webhook.plugin.show.screen import dump, err, print_rows, text
from webhook.plugin.show.wording import outcome_in_words
from webhook.plugin.typed.moment import Moment
from webhook.plugin.typed.name import TypedName

HEADINGS = ("NAME", "NODE", "REQUESTER", "CREATED", "ENDED", "OUTCOME", "DETAILS")


def run(
    client: Client,
    since: Moment | None,
    node: TypedName | None,
    user: str | None,
    output: str | None,
) -> int:
    stored, now = lookups.stored_drainages(client), client.clock.now()
    target = targets.resolve(client, node, [drainage for drainage, _ in stored]) if node else None

    def is_wanted(each: Drainage, body: Json) -> bool:
        ended = records.ended_at(each)
        if since and ended is not None and ended < since.at(now):
            return False
        claim = claim_in(body)
        users = each.requested_by, each.cancelled_by, each.uncordoned_by, claim and claim.user
        if user and user not in users:
            return False
        return target is None or target.covers(each)

    rows = [records.row_of(*each) for each in stored if is_wanted(*each)]
    exported = records.export(rows, client.host, now)
    if output == "csv":
        sys.stdout.buffer.write(records.as_csv(exported).encode())
        sys.stdout.buffer.flush()
    elif output:
        dump(exported, output)
    elif rows:
        print_rows(HEADINGS, map(_cells, rows))
    if not rows:
        err.print(text(f"No record matches in {exported['cluster']}."))
    return 0


def _cells(row: Json) -> tuple[str, ...]:
    cancelled = "cancelled after the end by" if row["cancelledAfterEnd"] else "cancelled by"
    details = {
        "Maintenance": row["maintenance"],
        cancelled: row["cancelledBy"],
        "uncordoned by": row["uncordonedBy"],
        "--exec by": row["execBy"],
        "with": " ".join(f"{name}={json.dumps(value)}" for name, value in row["fields"].items()),
        "reason:": row["reason"],
    }
    return (
        row["name"],
        row["node"],
        row["requester"],
        row["created"],
        row["ended"] or "-",
        outcome_in_words(row["outcome"], row["fullyDrained"]),
        "; ".join(f"{label} {value}" for label, value in details.items() if value),
    )
