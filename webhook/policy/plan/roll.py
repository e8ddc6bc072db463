"""What a Maintenance would do, as the annotation of a dry run and as warnings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from webhook.model.maintenance_status import NodeStatus, State
from webhook.model.meta import Json
from webhook.model.text import count, some
from webhook.policy.plan.plan import MAX_BYTES, MAX_WARNINGS, Plan, Plans, finding_json


def zones(entries: Sequence[NodeStatus]) -> list[list[str]]:
    """The nodes that will be drained, as groups that never overlap."""
    drained = (each for each in entries if each.state is State.WAITING)
    return [[each.name for each in group] for _, group in groupby(drained, lambda each: each.zone)]


@dataclass(frozen=True)
class MaintenancePlan:
    entries: Sequence[NodeStatus]
    at_once: int
    plans: Plans

    @property
    def dangers(self) -> list[str]:
        """A line for each node that is not safe, and one for all that were not reached."""
        planned, rest = (
            self.plans.plans[: self.plans.planned],
            self.plans.plans[self.plans.planned :],
        )
        lines = [f"node {each.node}: {each.why}" for each in planned if not each.safe]
        return lines + [f"{count(len(rest), 'node')} not checked: {each.why}" for each in rest[:1]]

    def warnings(self) -> list[str]:
        dangers = self.dangers
        lines = dangers[:MAX_WARNINGS]
        if more := len(dangers) - len(lines):
            lines.append(f"and {more} more; `kubectl drainage roll --dry-run` shows them all")
        if skipped := [each.name for each in self.entries if each.state is State.SKIPPED]:
            lines.append(f"skipped, as cordoned or not Ready already: {some(skipped)}")
        return lines

    def annotation(self) -> str:
        """Until it fits, sheds pods' names, then the safe nodes, then the last of the rest."""
        plans = list(self.plans.plans[: self.plans.planned])
        order = [each.node for each in self.plans.plans]
        most_pods, truncated = 10, False
        while len(text := self._render(order, plans, most_pods, truncated)) > MAX_BYTES:
            truncated = True
            if most_pods > 1:
                most_pods = 1
            elif any(each.safe for each in plans):
                plans = [each for each in plans if not each.safe]
            elif plans:
                plans = plans[: len(plans) * 3 // 4]
            else:
                order = order[: len(order) * 3 // 4]
        return text

    def _render(self, order: list[str], plans: list[Plan], most_pods: int, truncated: bool) -> str:
        zone = {each.name: each.zone for each in self.entries}
        skipped = [each for each in self.entries if each.state is State.SKIPPED]
        plan: Json = {
            "safe": self.plans.safe,
            "maxUnavailable": self.at_once,
            "order": order,
            "planned": self.plans.planned,
            "truncated": truncated,
            "skipped": [
                {"node": e.name, "message": e.message}
                for e in skipped[: 100 if truncated else None]
            ],
            "nodes": [
                {
                    "node": each.node,
                    "zone": zone[each.node],
                    "outcome": each.outcome,
                    "safe": each.safe,
                    "findings": [finding_json(finding, most_pods) for finding in each.findings],
                }
                for each in plans
            ],
        }
        return json.dumps(plan, separators=(",", ":"))
