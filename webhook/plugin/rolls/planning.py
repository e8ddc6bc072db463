"""What a Maintenance would do, and whether several nodes can be drained together."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.text import Text

from webhook.kube import maintenances
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.maintenance import Then
from webhook.model.meta import Json
from webhook.model.text import count, some
from webhook.plugin.errors import Problem, explain
from webhook.plugin.show.findings import finding_line, first_cause, safety
from webhook.plugin.show.screen import text


class Together(NamedTuple):
    safe: bool | None  # None if it is unknown
    why: str = ""  # it is unknown
    plan: Json | None = None

    def line(self, title: str) -> Text:
        if self.plan is None:
            return text(f"{title}: unknown, as {self.why}", "bold yellow")
        words = f"{title}: {safety(_as_one(self.plan))}"
        verdict = text(words, "bold green" if self.safe else "bold yellow")
        return verdict + first_cause(_as_one(self.plan))


def preview(client: Client, spec: Json) -> tuple[Json, Json | None]:
    try:
        return maintenances.plan(client, spec)
    except ApiError as error:
        if error.code != 404:
            raise
        raise Problem(
            "the Drainage in this cluster is too old for Maintenances; ask an admin to upgrade it"
        ) from error


def together(
    client: Client,
    nodes: Sequence[str],
    drain: Json,
    at_once: int,
    then: Then = Then.STAY_CORDONED,
) -> Together:
    if drain.get("podSelector", "").strip():
        return Together(None, "that cannot be planned with --pod-selector")
    spec = {
        "nodeNames": list(nodes),
        "drain": {name: value for name, value in drain.items() if name != "podSelector"},
        "then": then,
        "maxUnavailable": at_once,
    }
    try:
        _, plan = preview(client, spec)
    except (ApiError, Problem) as error:
        return Together(None, explain(error))
    if plan is None:
        return Together(None, "the webhook could not plan that in time")
    if not is_complete(plan) and all(each["safe"] for each in plan["nodes"]):
        return Together(None, f"only {plan['planned']} of the nodes could be planned in time")
    if plan["safe"] and (skipped := [each["node"] for each in plan["skipped"]]):
        return Together(None, f"it would leave out what is cordoned or not Ready: {some(skipped)}")
    return Together(plan["safe"], plan=plan)


def is_complete(plan: Json) -> bool:
    return bool(plan["planned"] >= len(plan["order"]))


def findings(plan: Json) -> list[Json]:
    return [finding for node in plan["nodes"] for finding in node["findings"]]


def lines(spec: Json, plan: Json) -> Iterator[Text]:
    size = f"{count(len(plan['order']), 'node')}, {plan['maxUnavailable']} at a time"
    yield text(f"{size}; {safety(_as_one(plan))}", f"bold {'green' if plan['safe'] else 'yellow'}")
    zones = {each["node"]: each["zone"] for each in plan["nodes"]}
    for zone, nodes in groupby(plan["order"], lambda node: zones.get(node, "")):
        yield text(f"{zone}{': ' if zone else ''}{', '.join(nodes)}", indent=2)
    if window := spec.get("window"):
        days, zone = ",".join(window.get("days", ["daily"])), window.get("timeZone", "UTC")
        yield text(f"Drains start only {days} {window['start']}-{window['end']} {zone}")
    for each in plan["skipped"]:
        yield text(f"Skipped {each['node']}: {each['message']}", "yellow")
    for node in (each for each in plan["nodes"] if each["findings"]):
        yield text(f"Node {node['node']}: {node['outcome']}; {safety(node)}", "bold")
        yield from (text("", indent=2) + finding_line(each) for each in node["findings"])
    if not is_complete(plan):
        yield text(f"Only the first {plan['planned']} nodes could be planned in time.", "yellow")
    if plan["truncated"]:
        yield text("The plan was too large to list every node and finding.", "dim")


def _as_one(plan: Json) -> Json:
    """In the form of one node's plan."""
    return {"safe": plan["safe"], "findings": findings(plan)}
