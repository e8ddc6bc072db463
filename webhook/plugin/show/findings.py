"""A plan's findings in words, for one node and for a roll."""

import textwrap

from rich.text import Text

from webhook.model.explanation import Explanation
from webhook.model.meta import Json
from webhook.model.text import one_line
from webhook.plugin.show.screen import text
from webhook.policy.plan.case import UNCHECKED

# In a node's one line. The findings below have all of it.
CAUSE_LENGTH = 160


def finding_line(finding: Json) -> Text:
    if finding["stuck"]:
        mark, style = "Stops", "red"
    elif finding.get("harm"):
        mark, style = "Harms", "red"
    else:
        mark, style = "Note", "yellow"
    words = text(Explanation.parse(finding).with_flags)
    return Text(" ").join([text(f"{mark} ({finding['reason']}):", style), words])


def safety(plan: Json) -> str:
    if "safe" not in plan:
        return "safety is unknown, as this cluster's Drainage is too old to judge it"
    if plan["safe"]:
        return "safe"
    reasons = dict.fromkeys(each["reason"] for each in plan["findings"] if _is_unsafe(each))
    return f"not safe: {', '.join(reasons)}" if reasons else "not safe"


def first_cause(plan: Json) -> str:
    unsafe = next(filter(_is_unsafe, plan["findings"]), None)
    if unsafe is None or "safe" not in plan:
        return ""
    cause = one_line(Explanation.parse(unsafe).cause)
    return f" ({textwrap.shorten(cause, CAUSE_LENGTH, placeholder=' ...', break_on_hyphens=False)})"


def _is_unsafe(finding: Json) -> bool:
    return bool(finding["stuck"] or finding.get("harm") or finding["reason"] == UNCHECKED)
