"""`plan`: what a drain would do."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from webhook.kube.client import Client
from webhook.model.meta import Json
from webhook.model.text import count
from webhook.plugin.cluster.previews import Preview, preview_all, refuses_harm
from webhook.plugin.errors import Problem
from webhook.plugin.rolls import planning
from webhook.plugin.show.findings import finding_line, first_cause, safety
from webhook.plugin.show.screen import COLOURS, dump, out, table, text, warning


def run(client: Client, nodes: Sequence[str], spec: Json, strict: bool, output: str | None) -> int:
    previews = preview_all(client, nodes, spec)
    if late := [each.node for each in previews if each.plan is None]:
        raise Problem(f"the webhook could not plan the drain of {late[0]} in time; try again")
    plans = [each.plan for each in previews if each.plan]
    together = planning.together(client, nodes, spec, len(nodes)) if len(nodes) > 1 else None
    if output:
        dump({"items": plans, **({"together": together._asdict()} if together else {})}, output)
    else:
        for each in plans:
            out.print(headline(each) + first_cause(each), soft_wrap=True)
        if together:
            out.print(together.line("All out at once"), soft_wrap=True)
        for each in plans:
            _show_details(each, titled=len(plans) > 1)
    if strict and together and not together.safe:
        return 1
    if strict or refuses_harm(spec):
        return 0 if all(each.is_safe for each in previews) else 1
    return 0 if all(each["outcome"] == "Clear" for each in plans) else 1


def headline(plan: Json) -> Text:
    bound = "at least " if plan["truncated"] else ""
    size = f"{bound}{count(len(plan['pods']), 'pod')}"
    is_unsafe_but_clear = plan["outcome"] == "Clear" and not plan.get("safe")
    colour = "yellow" if is_unsafe_but_clear else COLOURS[plan["outcome"]]
    return text(f"Node {plan['node']}: {plan['outcome']}, {size}; {safety(plan)}", f"bold {colour}")


def finding_lines(preview: Preview) -> Iterator[Text]:
    """What `start` shows of a plan, which is nothing if there is nothing to know."""
    if preview.plan and preview.findings:
        yield headline(preview.plan)
        yield from (text("", indent=2) + finding_line(each) for each in preview.findings)
    for words in preview.warnings:
        if not preview.repeats_plan(words):
            yield warning(f"{preview.node}: {words}")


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
