"""`plan`: what a drain would do."""

from collections.abc import Sequence

from webhook.kube import drainages
from webhook.kube.client import Client
from webhook.model.meta import Json
from webhook.model.text import count
from webhook.plugin.errors import Problem
from webhook.plugin.screen import COLOURS, dump, out, table, text
from webhook.plugin.wording import with_flags


def run(client: Client, nodes: Sequence[str], spec: Json, output: str | None) -> int:
    plans = [_plan(client, node, spec) for node in nodes]
    if output:
        dump({"items": plans}, output)
    else:
        for number, each in enumerate(plans):
            out.line(min(number, 1))
            _show(each)
    return int(any(each["outcome"] != "Clear" for each in plans))


def _plan(client: Client, node: str, spec: Json) -> Json:
    plan = drainages.plan(client, {**spec, "nodeName": node})
    if plan is None:
        raise Problem(f"the webhook could not plan the drain of {node} in time; try again")
    return plan


def _show(plan: Json) -> None:
    outcome, pods = plan["outcome"], plan["pods"]
    bound = "at least " if plan["truncated"] else ""
    title = f"Node {plan['node']}: {outcome}, {bound}{count(len(pods), 'pod')}"
    out.print(text(title, f"bold {COLOURS[outcome]}"))
    if pods:
        rows = ((p["namespace"], p["name"], p["owner"] or "<none>", p["action"]) for p in pods)
        out.print(table(("NAMESPACE", "POD", "OWNER", "ACTION"), rows))
    if plan["truncated"]:
        out.print(text("The plan was too large to list every pod and finding.", "dim"))
    out.line(bool(plan["findings"]))
    for each in plan["findings"]:
        mark, style = ("Stops", "red") if each["stuck"] else ("Note", "yellow")
        out.print(text(f"{mark} ({each['reason']}):", style), text(with_flags(each["message"])))
