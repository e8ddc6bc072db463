"""Asking the webhook what each drain would do, before any is started."""

from collections.abc import Sequence
from dataclasses import dataclass

from webhook.kube import admitted, drainages
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.meta import Json
from webhook.model.spec import FIELDS, OnHarm
from webhook.model.text import one_line
from webhook.plugin.errors import Problem, explain
from webhook.policy.admission.checks import WOULD_BE_REFUSED

# A warning is cut short, so only this much of a finding is sure to be in it.
_COMPARED_LENGTH = 120


@dataclass(frozen=True)
class Preview:
    node: str
    plan: Json | None  # None if the webhook could not work it out in time
    warnings: Sequence[str]

    @property
    def findings(self) -> list[Json]:
        return list(self.plan["findings"]) if self.plan else []

    @property
    def is_safe(self) -> bool:
        """An older server's plan does not say, and so is not."""
        return bool(self.plan and self.plan.get("safe"))

    def repeats_plan(self, warning: str) -> bool:
        return warning == WOULD_BE_REFUSED or repeats(warning, self.findings)


def repeats(warning: str, findings: Sequence[Json]) -> bool:
    """The webhook also words the plan as warnings, for those who use plain kubectl."""
    return any(one_line(each["message"])[:_COMPARED_LENGTH] in warning for each in findings)


def refuses_harm(spec: Json) -> bool:
    return spec.get("onHarm") == OnHarm.REFUSE


def preview_all(
    client: Client, nodes: Sequence[str], spec: Json, name: str | None = None
) -> list[Preview]:
    """Raises a `Problem` with every refusal, so that one run shows all that is wrong."""
    previews, refusals = [], []
    for node in nodes:
        try:
            previews.append(_preview(client, node, spec, name))
        except ApiError as error:
            if not error.is_denial:
                raise
            refusals.append(explain(error))
    if refusals:
        raise Problem("; ".join(dict.fromkeys(refusals)))
    return previews


def _preview(client: Client, node: str, spec: Json, name: str | None) -> Preview:
    warnings: list[str] = []
    made = drainages.create(client, {**spec, "nodeName": node}, name, True, warnings.append)
    # An older schema drops a field that it does not know, and the drain would go on without it.
    if dropped := [FIELDS[field].flag for field in spec if field not in made["spec"]]:
        raise Problem(
            f"the Drainage in this cluster is too old for {', '.join(dropped)}; "
            "ask an admin to upgrade it, or leave that out"
        )
    return Preview(node, admitted.plan_in(made), warnings)
