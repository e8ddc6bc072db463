"""Plans in words: a node's, and a roll's."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from rich.text import Text

from webhook.model.meta import Json
from webhook.model.text import count, some
from webhook.model.window import Window
from webhook.plugin.show.findings import finding_line, safety
from webhook.plugin.show.screen import COLOURS, out, table, text
from webhook.policy.rolls.window import is_open, next_opening


def headline(plan: Json) -> Text:
    bound = "at least " if plan["truncated"] else ""
    size = f"{bound}{count(len(plan['pods']), 'pod')}"
    is_unsafe_but_clear = plan["outcome"] == "Clear" and not plan["safe"]
    colour = "yellow" if is_unsafe_but_clear else COLOURS[plan["outcome"]]
    return text(f"Node {plan['node']}: {plan['outcome']}, {size}; {safety(plan)}", f"bold {colour}")


def finding_lines(plan: Json) -> Iterator[Text]:
    """What `start` shows of a plan, which is nothing if there is nothing to know."""
    if plan["findings"]:
        yield headline(plan)
        yield from (text("", indent=2) + finding_line(each) for each in plan["findings"])


def roll_lines(spec: Json, plan: Json, now: float) -> Iterator[Text]:
    size = f"{count(len(plan['order']), 'node')}, {plan['maxUnavailable']} at a time"
    yield text(f"{size}; {safety(plan)}", f"bold {'green' if plan['safe'] else 'yellow'}")
    zones = {each["node"]: each["zone"] for each in plan["nodes"]}
    order = spec["nodeNames"] if plan["truncated"] else plan["order"]
    for zone, nodes in groupby(order, lambda node: "" if plan["truncated"] else zones.get(node)):
        yield text(f"{f'{zone}: ' if zone else ''}{', '.join(nodes)}", indent=2)
    if "window" in spec:
        yield text(window_line(spec["window"], now))
    if skipped := plan["skipped"]:
        nodes_in_words = some(each["node"] for each in skipped)
        yield text(f"Skipped, as cordoned or not Ready already: {nodes_in_words}", "yellow")
    yield from map(finding_line, plan["causes"])
    if plan["planned"] < len(plan["order"]):
        yield text(f"Only the first {plan['planned']} nodes could be planned.", "yellow")


def window_line(given: Json, now: float) -> str:
    window, days = Window.parse(given), ",".join(given.get("days", ["daily"]))
    words = f"The window is {days} {given['start']}-{given['end']} {window.zone.key}"
    if is_open(window, now):
        return f"{words}, and it is open now"
    there = datetime.fromtimestamp(next_opening(window, now), window.zone)
    form = "%a %Y-%m-%d %H:%M %Z"
    return f"{words}. It opens {there:{form}}, which is {there.astimezone():{form}} here"


def show_details(plan: Json, titled: bool) -> None:
    pods, findings = plan["pods"], plan["findings"]
    if not (pods or findings):
        return
    out.line()
    if titled:
        out.print(text(plan["node"], "bold underline"))
    if pods:
        headings = ["NAMESPACE", "POD", "OWNER", "ACTION"]
        rows = [[p["namespace"], p["name"], p["owner"] or "<none>", p["action"]] for p in pods]
        if any(pod.get("to") for pod in pods):
            headings.append("FITS ON")
            rows = [[*row, pod.get("to") or "-"] for row, pod in zip(rows, pods, strict=True)]
        out.print(table(headings, rows))
    if plan["truncated"]:
        out.print(text("The plan was too large to list every pod and finding.", "dim"))
    if pods and findings:
        out.line()
    for each in findings:
        out.print(finding_line(each))
