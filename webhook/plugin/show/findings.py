"""A plan's findings in words, for one node and for a roll."""

import textwrap

from rich.text import Text

from webhook.model.explanation import Explanation
from webhook.model.meta import Json
from webhook.model.text import one_line
from webhook.plugin.show.screen import text
from webhook.policy.plan.summary import is_danger

# In a node's one line. The findings below have all of it.
CAUSE_LENGTH = 160


def finding_line(finding: Json) -> Text:
    """Also of a cause, which is the findings of one kind in a whole roll."""
    if finding["stuck"]:
        mark, style = "Stops", "red"
    elif finding.get("accepted"):
        mark, style = "Accepted", "yellow"
    else:
        mark, style = ("Harms", "red") if finding["harm"] else ("Note", "yellow")
    words = Explanation.parse(finding).with_flags
    if finding.get("count", 1) > 1:
        where = _listed(finding["nodes"], finding["nodeCount"])
        whose = _listed(finding["workloads"], finding["workloadCount"])
        about = f"{finding['count']} findings on {where}{whose and f', of {whose}'}"
        words = f"{about}. The first: {words}"
    elif finding.get("nodes"):
        words = f"on {finding['nodes'][0]}, {words}"
    return Text(" ").join([text(f"{mark} ({finding['reason']}):", style), text(words)])


def safety(plan: Json) -> str:
    if plan["safe"]:
        return "safe"
    reasons = dict.fromkeys(each["reason"] for each in _dangers(plan))
    return f"not safe: {', '.join(reasons)}" if reasons else "not safe"


def first_cause(plan: Json) -> str:
    if not (dangers := _dangers(plan)):
        return ""
    cause = one_line(Explanation.parse(dangers[0]).cause)
    return f" ({textwrap.shorten(cause, CAUSE_LENGTH, placeholder=' ...', break_on_hyphens=False)})"


def _dangers(plan: Json) -> list[Json]:
    return list(filter(is_danger, plan["causes" if "causes" in plan else "findings"]))


def _listed(first: list[str], number: int) -> str:
    return ", ".join(first[:3]) + (f" and {number - 3} more" if number > 3 else "")
