"""The cluster's words, made fit for the plugin's user."""

import re

from webhook.model import names
from webhook.model.text import one_line
from webhook.plugin.flags import FIELDS


def clean(text: str) -> str:
    """Safe for a terminal, and with flags and commands where the API names its fields."""
    text = re.sub(
        r"(set )?\bspec\.(\w+)",
        lambda m: "use " * bool(m[1]) + FIELDS[m[2]] if m[2] in FIELDS else m[0],
        one_line(text, 2000).replace("spec.nodeName: ", ""),
    )
    text = text.replace("use strategy ", "use --strategy ")
    return text.replace(
        f"annotate this with {names.UNCORDON}=true", "run `kubectl drainage uncordon`"
    )
