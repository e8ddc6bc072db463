"""What admission says of a policy: the nodes that signal, and those that it could not drain."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from webhook.model.explanation import Remedy
from webhook.model.node import Node
from webhook.model.roll_spec import MAX_NODES, RollKind, RollSpec
from webhook.model.spec import OnHarm, Spec
from webhook.model.text import count, one_line, some
from webhook.model.wait import Ref, Wait
from webhook.policy.plan import summary
from webhook.policy.plan.case import Finding
from webhook.policy.plan.finders.node import NO_AGENT
from webhook.policy.plan.plan import MAX_BYTES, MAX_WARNING_LENGTH, MAX_WARNINGS, Plan
from webhook.policy.rolls import maintenance_policy, window
from webhook.policy.rolls.order import is_control_plane, naturally

# How many nodes, pods and workloads the annotation names for each cause.
MAX_NAMED = 10
_DELETES_DATA = ("deleteScratchData", "disposableVolumes", "deleteEmptyDirData")


def blockers(plan: Plan) -> list[Finding]:
    """Returns the findings that keep a policy from draining the node."""
    return [each for each in plan.dangers if each.stuck or plan.spec.on_harm is OnHarm.REFUSE]


def remedies(spec: Spec, plans: Sequence[Plan]) -> summary.Way:
    """Returns the least change of `drain` that lifts the blockers of these nodes' plans."""
    blocking = {each.reason for plan in plans for each in blockers(plan)}
    way = summary.narrowest(plans, spec)
    needed = (e for e in way.remedies if e.field != "accept" or spec.on_harm is OnHarm.REFUSE)
    return summary.Way(tuple(needed), [each for each in way.unresolved if each in blocking])


@dataclass(frozen=True)
class PolicyPreview:
    """A policy's pool as it is now.

    Each node is planned alone, as at its turn, since a policy passes over those that are blocked.
    """

    spec: RollSpec
    nodes: Mapping[str, Node]
    plans: Sequence[Plan] = ()  # of as many of `to_plan` as there was time for
    way: summary.Way | None = None  # the remedy for all the blocked nodes together

    @cached_property
    def to_plan(self) -> list[str]:
        """The nodes that are not skipped. Those that signal are first, in case time runs out."""
        skip = set(self.spec.skip)
        nodes = sorted((name for name in self.nodes if name not in skip), key=naturally)
        return sorted(
            nodes,
            key=lambda name: (name not in self._signals, not is_control_plane(name, self.nodes)),
        )

    def warnings(self, dry_run: bool, now: float) -> list[str]:
        """Returns what to tell whoever applies the policy. A dry run also hears what is next."""
        lines = [*self._next_nodes(now)] if dry_run else []
        if self._blocked:
            number = f"{'at least ' if self._unchecked else ''}{len(self._blocked)}"
            lines.append(
                f"{number} of its {count(len(self.nodes), 'node')} could not be "
                f"drained under these settings: {some(self._blocked)}"
            )
        if self._without_agent:
            lines.append(f"no agent runs on {some(self._without_agent)}, so no drain starts there")
        causes = [each for each in self._causes if each.finding.reason != NO_AGENT]
        lines += map(_cause_line, causes[:MAX_WARNINGS])
        if causes and self.way:
            lines += _remedy_lines(self.way)
        if self._unchecked:
            lines.append(
                f"{count(len(self._unchecked), 'node')} could not be checked ahead; the policy's "
                "status will name any that signals and cannot be drained"
            )
        return lines

    def annotation(self) -> str:
        """Returns the annotation `plan` of a dry run."""
        way = self.way or summary.Way((), [])
        nodes = [
            {"node": name, "signal": self._signals[name]}
            | ({"blockedBy": self._blocked[name]} if name in self._blocked else {})
            for name in self._due[:MAX_NODES]
        ]
        plan = {
            "matching": len(self.nodes),
            "tooManyMatch": self._breaker is not None,
            "planned": len(self.plans),
            "blocked": len(self._blocked),
            "causes": [each.to_json(MAX_NAMED) for each in self._causes[:MAX_WARNINGS]],
            "remedies": [each.to_json() for each in way.remedies],
            "unresolved": way.unresolved,
        }
        while True:
            text = json.dumps({**plan, "nodes": nodes}, separators=(",", ":"))
            if len(text) <= MAX_BYTES or not nodes:
                return text
            nodes, plan["truncated"] = nodes[: len(nodes) * 3 // 4], True

    def _next_nodes(self, now: float) -> Iterator[str]:
        if self._breaker:
            yield self._breaker.message
            return
        free = [name for name in self._due if name not in self._blocked]
        taken = [name for name in free if name not in self._unchecked]
        if taken:
            pool, verb = count(len(self.nodes), "node"), "signal" if taken[1:] else "signals"
            yield f"{len(taken)} of its {pool} {verb} and can be drained: {some(taken)}"
        if unsure := len(free) - len(taken):
            yield f"it may take {count(unsure, 'signalling node')} that could not be checked ahead"
        if not free:
            yield "it would take no node now"
        if self.spec.window and not window.is_open(self.spec.window, now):
            yield f"the window is closed, and {window.describe_opening(self.spec.window, now)}"

    @cached_property
    def _signals(self) -> dict[str, str]:
        """The first signal of each node that has one."""
        found = {n: maintenance_policy.signals_on(self.spec, v) for n, v in self.nodes.items()}
        return {name: str(next(iter(signals))) for name, signals in found.items() if signals}

    @cached_property
    def _breaker(self) -> Wait | None:
        return maintenance_policy.too_many(self.spec, self.nodes.values(), Ref(RollKind.POLICY, ""))

    @cached_property
    def _due(self) -> list[str]:
        return [] if self._breaker else [name for name in self.to_plan if name in self._signals]

    @cached_property
    def _without_agent(self) -> list[str]:
        needs_agent = self.spec.for_node("").needs_agent
        return [name for name in self.to_plan if needs_agent and not self.nodes[name].has_agent]

    @cached_property
    def _blocked(self) -> dict[str, list[str]]:
        """The reasons of each node that could not be drained."""
        reasons = {plan.node: sorted({e.reason for e in blockers(plan)}) for plan in self.plans}
        blocked = {name: found for name, found in reasons.items() if found}
        return {name: [NO_AGENT] for name in self._without_agent} | blocked

    @cached_property
    def _unchecked(self) -> set[str]:
        return set(self.to_plan) - {plan.node for plan in self.plans} - self._blocked.keys()

    @cached_property
    def _causes(self) -> list[summary.Group]:
        refuses = self.spec.for_node("").on_harm is OnHarm.REFUSE
        dangers = (each for each in summary.causes(self.plans) if each.finding.is_danger)
        return [each for each in dangers if each.finding.stuck or refuses]


def _cause_line(cause: summary.Group) -> str:
    finding = cause.finding
    workloads = some(str(pod.workload) for pod in finding.pods)
    line = f"{finding.reason} on {count(len(cause.nodes), 'node')}"
    if cause.findings > 1 and workloads:
        line += f" ({one_line(workloads, 160)}), such as"
    return f"{line}: {one_line(finding.explanation.without_remedies, MAX_WARNING_LENGTH)}"


def _remedy_lines(way: summary.Way) -> Iterator[str]:
    if way.remedies:
        settings = ", ".join(map(_yaml, way.remedies))
        deletes = any(each.field in _DELETES_DATA for each in way.remedies)
        caution = ", if the data in those volumes may be lost" if deletes else ""
        yield f"one remedy for these{caution}: under spec.drain, set {settings}"
    if rest := [each for each in way.unresolved if each != NO_AGENT]:
        yield f"{', '.join(rest)} cannot be accepted; remove the cause, or skip those nodes"


def _yaml(remedy: Remedy) -> str:
    return f"{remedy.field}: {json.dumps(remedy.value)}"
