"""Words the plan of a node or of a roll, with its findings."""

import textwrap
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from rich.text import Text

from webhook.model.explanation import Explanation
from webhook.model.meta import Json
from webhook.model.task import Tasks
from webhook.model.text import count, listed, one_line, some
from webhook.model.window import Window
from webhook.plugin.show.screen import COLOURS, out, table, text, wrapped
from webhook.policy.plan.summary import is_danger
from webhook.policy.rolls.window import LOCAL_TIME, is_open, next_opening

# How much of its first cause a plan's headline quotes. The findings below it have all of it.
CAUSE_LENGTH = 160


def finding_text(finding: Json, indent: int = 0) -> Text:
    """Words a finding, or a roll's cause, which is all its findings of one kind."""
    if finding["stuck"]:
        mark, style = "Stops", "red"
    elif finding.get("accepted"):
        mark, style = "Accepted", "yellow"
    else:
        mark, style = ("Harms", "red") if finding["harm"] else ("Note", "yellow")
    label, message = f"{mark} ({finding['reason']}):", Explanation.parse(finding).with_flags
    if finding.get("count", 1) > 1:
        where = listed(finding["nodes"], finding["nodeCount"])
        whose = listed(finding["workloads"], finding["workloadCount"])
        about = f"{finding['count']} findings. Nodes: {where}.{whose and f' Workloads: {whose}.'}"
        lines = wrapped(f"{label} {about}", indent), wrapped(f"The first: {message}", indent + 2)
        result = Text("\n").join(lines)
    else:
        where = f"on {finding['nodes'][0]}, " if finding.get("nodes") else ""
        result = wrapped(f"{label} {where}{message}", indent)
    result.stylize(style, indent, indent + len(label))
    return result


def safety(plan: Json) -> str:
    """Says whether a plan is safe, and names the reasons if it is not."""
    if plan["safe"]:
        return "safe"
    reasons = dict.fromkeys(each["reason"] for each in _dangers(plan))
    return f"not safe: {', '.join(reasons)}" if reasons else "not safe"


def first_cause(plan: Json) -> str:
    """Returns the start of the first cause that makes a plan unsafe, in brackets."""
    if not (dangers := _dangers(plan)):
        return ""
    cause = one_line(Explanation.parse(dangers[0]).cause)
    return f" ({textwrap.shorten(cause, CAUSE_LENGTH, placeholder=' ...', break_on_hyphens=False)})"


def _dangers(plan: Json) -> list[Json]:
    return list(filter(is_danger, plan["causes" if "causes" in plan else "findings"]))


def headline(plan: Json) -> Text:
    """Sums up a node's plan in one line."""
    bound = "at least " if plan["truncated"] else ""
    size = f"{bound}{count(len(plan['pods']), 'pod')}"
    is_unsafe_but_clear = plan["outcome"] == "Clear" and not plan["safe"]
    colour = "yellow" if is_unsafe_but_clear else COLOURS[plan["outcome"]]
    return text(f"Node {plan['node']}: {plan['outcome']}, {size}; {safety(plan)}", f"bold {colour}")


def finding_lines(plan: Json) -> Iterator[Text]:
    """Yields what `start` shows of a plan, which is nothing if the plan has no findings."""
    if plan["findings"]:
        yield headline(plan)
        yield from (finding_text(each, indent=2) for each in plan["findings"])


def roll_lines(spec: Json, plan: Json, now: float) -> Iterator[Text]:
    """Yields a roll's plan: its nodes in order, its window, and its findings by cause."""
    size = f"{count(len(plan['order']), 'node')}, {plan['maxUnavailable']} at a time"
    yield text(f"{size}; {safety(plan)}", f"bold {'green' if plan['safe'] else 'yellow'}")
    zones = {each["node"]: each["zone"] for each in plan["nodes"]}
    order = spec["nodeNames"] if plan["truncated"] else plan["order"]
    for zone, nodes in groupby(order, lambda node: "" if plan["truncated"] else zones.get(node)):
        yield wrapped(f"{f'{zone}: ' if zone else ''}{', '.join(nodes)}", indent=2)
    if tasks := Tasks.parse(spec.get("tasks", {})).by_step:
        named = ", ".join(f"{name} ({step})" for step, name in tasks.items())
        yield text(f"Tasks on each node: {named}")
    if "window" in spec:
        yield text(window_line(spec["window"], now))
    if skipped := plan["skipped"]:
        names = some(each["node"] for each in skipped)
        yield text(f"Skipped, because they are already cordoned or not Ready: {names}", "yellow")
    yield from map(finding_text, plan["causes"])
    if plan["planned"] < len(plan["order"]):
        yield text(f"Only the first {plan['planned']} nodes could be planned.", "yellow")


def window_line(given: Json, now: float) -> str:
    """Describes a window, and says when it next opens, also in the user's time zone."""
    window, days = Window.parse(given), ",".join(given.get("days", ["daily"]))
    hours = f"{days} {given['start']}-{given['end']}" if "start" in given else "always open in"
    line = f"The window is {hours} {window.zone.key}"
    if dates := given.get("except"):
        line += f", except {', '.join(dates)}"
    if is_open(window, now):
        return f"{line}, and it is open now"
    there = datetime.fromtimestamp(next_opening(window, now), window.zone)
    here, line = there.astimezone(), f"{line}. It opens {there:{LOCAL_TIME}}"
    is_same = here.utcoffset() == there.utcoffset()
    return line if is_same else f"{line}, which is {here:{LOCAL_TIME}} here"


def show_details(plan: Json, titled: bool) -> None:
    """Prints a node's pods with what would happen to each, and then its findings."""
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
        out.print(finding_text(each))
