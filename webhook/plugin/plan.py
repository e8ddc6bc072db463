"""`plan`: what a drain would do."""

from collections.abc import Sequence

from rich.text import Text

from webhook.kube.client import Client
from webhook.model.explanation import Explanation
from webhook.model.meta import Json
from webhook.model.text import count, one_line
from webhook.plugin.errors import Problem
from webhook.plugin.previews import preview_all, refuses_harm
from webhook.plugin.screen import COLOURS, dump, out, table, text
from webhook.policy.plan.finders.places import UNCHECKED

# In a node's one line. The findings below have all of it.
CAUSE_LENGTH = 160


def run(client: Client, nodes: Sequence[str], spec: Json, strict: bool, output: str | None) -> int:
    previews = preview_all(client, nodes, spec)
    if late := [each.node for each in previews if each.plan is None]:
        raise Problem(f"the webhook could not plan the drain of {late[0]} in time; try again")
    plans = [each.plan for each in previews if each.plan]
    if output:
        dump({"items": plans}, output)
    else:
        for each in plans:
            out.print(headline(each) + _first_cause(each), soft_wrap=True)
        for each in plans:
            _show_details(each, titled=len(plans) > 1)
    if strict or refuses_harm(spec):
        return 0 if all(each.is_safe for each in previews) else 1
    return 0 if all(each["outcome"] == "Clear" for each in plans) else 1


def headline(plan: Json) -> Text:
    bound = "at least " if plan["truncated"] else ""
    size = f"{bound}{count(len(plan['pods']), 'pod')}"
    is_unsafe_but_clear = plan["outcome"] == "Clear" and not plan.get("safe")
    colour = "yellow" if is_unsafe_but_clear else COLOURS[plan["outcome"]]
    return text(
        f"Node {plan['node']}: {plan['outcome']}, {size}; {_safety(plan)}", f"bold {colour}"
    )


def finding_line(finding: Json) -> Text:
    if finding["stuck"]:
        mark, style = "Stops", "red"
    elif finding.get("harm"):
        mark, style = "Harms", "red"
    else:
        mark, style = "Note", "yellow"
    words = text(Explanation.parse(finding).with_flags)
    return Text(" ").join([text(f"{mark} ({finding['reason']}):", style), words])


def _safety(plan: Json) -> str:
    if "safe" not in plan:
        return "safety is unknown, as this cluster's Drainage is too old to judge it"
    if plan["safe"]:
        return "safe"
    reasons = dict.fromkeys(each["reason"] for each in plan["findings"] if _is_unsafe(each))
    return f"not safe: {', '.join(reasons)}" if reasons else "not safe"


def _first_cause(plan: Json) -> str:
    unsafe = next(filter(_is_unsafe, plan["findings"]), None)
    if unsafe is None or "safe" not in plan:
        return ""
    return f" ({one_line(Explanation.parse(unsafe).cause, CAUSE_LENGTH)})"


def _is_unsafe(finding: Json) -> bool:
    return bool(finding["stuck"] or finding.get("harm") or finding["reason"] == UNCHECKED)


def _show_details(plan: Json, titled: bool) -> None:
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
