"""The plan of one drain, and its forms as a dry run's annotation and as warnings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from webhook.model.meta import Json
from webhook.model.spec import Spec
from webhook.model.text import count, one_line
from webhook.policy.plan.case import UNCHECKED, Case, Finding
from webhook.policy.plan.finders.budgets import AWAITS_OPERATOR
from webhook.policy.plan.finders.node import NO_AGENT
from webhook.policy.plan.findings import apply_accept, find
from webhook.policy.rules import Action, Verdict

# Half of what all the annotations of one object may take.
MAX_BYTES = 128 * 1024
FEWEST_PODS = 20  # that are listed, while a finding still has names to shed
# Past 4,096 characters in all, the API server cuts each warning to 256 and drops the rest.
MAX_WARNINGS, MAX_WARNING_LENGTH = 10, 255
OUTCOMES = ("Clear", "Blocked", "Abandoned")


@dataclass(frozen=True)
class Plan:
    """What the drain of one node would do."""

    spec: Spec
    verdicts: Sequence[Verdict]
    found: Sequence[Finding]  # whatever the spec accepts
    to: Mapping[str, str] = field(default_factory=dict)  # a node for each replacement, by pod UID
    interrupted: bool = False  # the time ran out, or a read failed

    @property
    def node(self) -> str:
        return self.spec.node_name

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings under the spec's `accept`, the gravest first."""
        return apply_accept(self.found, self.spec)

    @property
    def dangers(self) -> list[Finding]:
        """The findings that make the plan unsafe."""
        return [each for each in self.findings if each.is_danger]

    @property
    def cut_short(self) -> bool:
        """Whether the plan is unsafe only for being interrupted, so that a retry may be safe."""
        return self.interrupted and {each.reason for each in self.dangers} == {UNCHECKED}

    @property
    def safe(self) -> bool:
        return not self.dangers

    @property
    def awaits_operator(self) -> bool:
        """Whether the drain can end only once an operator has opened a budget."""
        return any(each.reason == AWAITS_OPERATOR for each in self.found)

    @property
    def why(self) -> str:
        """One line on why the plan is not safe. It is empty for a safe plan."""
        if not (dangers := self.dangers):
            return ""
        more = f" (and {count(len(dangers) - 1, 'more finding')})" if dangers[1:] else ""
        return one_line(dangers[0].message) + more

    @property
    def outcome(self) -> str:
        refused = any(verdict.action is Action.ABANDON for verdict in self.verdicts)
        if refused or any(each.reason == NO_AGENT for each in self.found):
            return "Abandoned"
        return "Blocked" if any(finding.stuck for finding in self.findings) else "Clear"

    def warnings(self) -> list[str]:
        """Returns the findings as admission warnings. `Answer` shortens them if need be."""
        stops = (
            "the drain will be abandoned" if self.outcome == "Abandoned" else "the drain will wait"
        )
        lines = [
            f"{stops}: {each.message}" if each.stuck else each.message
            for each in self.findings[:MAX_WARNINGS]
        ]
        if more := len(self.findings) - len(lines):
            lines.append(f"{count(more, 'more finding')}; `kubectl drainage plan` shows them all")
        return lines

    def annotation(self) -> str:
        """Returns the plan as JSON, without the least useful details if it would be too large."""
        named = {pod.uid for finding in self.findings for pod in finding.pods}
        order = (Action.ABANDON, Action.DELETE, Action.WAIT, Action.IGNORE, Action.EVICT)
        ranked = sorted(
            self.verdicts, key=lambda v: (order.index(v.action), v.pod.uid not in named)
        )
        telling = max(sum(verdict.action is not Action.EVICT for verdict in ranked), FEWEST_PODS)
        pods, findings, names_each = len(ranked), len(self.findings), len(ranked)
        truncated = False
        while True:
            text = self._render(ranked[:pods], self.findings[:findings], names_each, truncated)
            if len(text) <= MAX_BYTES:
                return text
            truncated = True
            if pods > telling:
                pods = max(telling, pods * 3 // 4)
            elif names_each > 10:
                names_each = max(10, names_each // 4)
            elif pods > findings:
                pods = pods * 3 // 4
            else:
                findings = findings * 3 // 4

    def _render(
        self, verdicts: list[Verdict], findings: Sequence[Finding], names_each: int, truncated: bool
    ) -> str:
        plan = {
            "node": self.node,
            "outcome": self.outcome,
            "safe": self.safe,
            "truncated": truncated,
            "pods": [self._row(verdict) for verdict in sorted(verdicts, key=lambda v: v.pod.key)],
            "findings": [finding_json(each, names_each) for each in findings],
            "warnings": self.warnings(),
        }
        return json.dumps(plan, separators=(",", ":"))

    def _row(self, verdict: Verdict) -> Json:
        pod = verdict.pod
        row = {
            "namespace": pod.namespace,
            "name": pod.name,
            "owner": pod.owner_name,
            "action": verdict.action,
        }
        return {**row, "to": self.to[pod.uid]} if pod.uid in self.to else row


def finding_json(finding: Finding, most_pods: int) -> Json:
    return {
        "reason": finding.reason,
        "stuck": finding.stuck,
        "harm": finding.harm,
        **({"accepted": True} if finding.accepted else {}),
        "pods": [pod.key for pod in finding.pods[:most_pods]],
        "remedies": [],
        **finding.explanation.to_json(),
    }


def make_plan(case: Case) -> Plan:
    """Returns the plan for a case whose replacements have been placed."""
    destinations = ((pod.uid, case.forecast.to.get(pod.uid)) for pod in case.to_evict)
    to = {uid: node for uid, node in destinations if node and node != case.node.name}
    to = {uid: node for uid, node in to.items() if uid not in case.forecast.unchecked}
    return Plan(case.spec, case.verdicts, find(case), to)
