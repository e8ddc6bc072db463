"""What a drain would do, as the annotation of a dry run and as warnings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.spec import Spec
from webhook.model.surroundings import Surroundings
from webhook.model.text import count, one_line
from webhook.policy.plan.findings import Finding, find
from webhook.policy.rules import Action, Verdict, judge

# Half of what all the annotations of one object may take.
MAX_BYTES = 128 * 1024
# Past 4,096 characters in all, the API server cuts each warning to 256 and drops the rest.
MAX_WARNINGS, MAX_WARNING_LENGTH = 10, 255


@dataclass(frozen=True)
class Plan:
    node: str
    verdicts: Sequence[Verdict]
    findings: Sequence[Finding]

    @property
    def outcome(self) -> str:
        if any(verdict.action is Action.ABANDON for verdict in self.verdicts):
            return "Abandoned"
        return "Blocked" if any(finding.stuck for finding in self.findings) else "Clear"

    def warnings(self) -> list[str]:
        stops = (
            "the drain will be abandoned" if self.outcome == "Abandoned" else "the drain will wait"
        )
        lines = [
            one_line(f"{stops}: {each.message}" if each.stuck else each.message, MAX_WARNING_LENGTH)
            for each in self.findings[:MAX_WARNINGS]
        ]
        if more := len(self.findings) - len(lines):
            lines.append(f"{count(more, 'more finding')}; `kubectl drainage plan` shows them all")
        return lines

    def annotation(self) -> str:
        """Sheds the least telling detail until it fits."""
        named = {pod.uid for finding in self.findings for pod in finding.pods}
        order = (Action.ABANDON, Action.DELETE, Action.WAIT, Action.IGNORE, Action.EVICT)
        ranked = sorted(
            self.verdicts, key=lambda v: (order.index(v.action), v.pod.uid not in named)
        )
        telling = sum(verdict.action is not Action.EVICT for verdict in ranked)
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
            "truncated": truncated,
            "pods": [_row(verdict) for verdict in sorted(verdicts, key=lambda v: v.pod.key)],
            "findings": [
                {
                    "reason": each.reason,
                    "stuck": each.stuck,
                    "pods": [pod.key for pod in each.pods[:names_each]],
                    **each.explanation.to_json(),
                }
                for each in findings
            ],
        }
        return json.dumps(plan, separators=(",", ":"))


def make_plan(
    spec: Spec, node: Node, pods: Sequence[Pod], surroundings: Surroundings, now: float
) -> Plan:
    verdicts = [judge(pod, spec) for pod in sorted(pods, key=lambda pod: pod.key)]
    return Plan(node.name, verdicts, find(spec, node, verdicts, surroundings, now))


def _row(verdict: Verdict) -> Json:
    pod = verdict.pod
    owner = f"{pod.workload.kind}/{pod.workload.name}" if pod.owner else ""
    return {"namespace": pod.namespace, "name": pod.name, "owner": owner, "action": verdict.action}
