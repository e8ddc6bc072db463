"""The cluster's words, made fit for the plugin's user."""

import re

from webhook.model import names
from webhook.plugin.flags import FIELDS


def with_flags(text: str) -> str:
    """For the product's messages, not a user's text: flags and commands in place of fields."""
    text = re.sub(
        r"(set )?\bspec\.(\w+)",
        lambda m: "use " * bool(m[1]) + FIELDS[m[2]] if m[2] in FIELDS else m[0],
        text.replace("spec.nodeName: ", ""),
    )
    text = text.replace("use strategy ", "use --strategy ")
    return text.replace(
        f"annotate this with {names.UNCORDON}=true", "run `kubectl drainage uncordon`"
    )
