"""The command line, with kubectl's habits."""

import re
from collections.abc import Callable
from typing import Any

import click

from webhook.model.duration import parse_duration

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

LACKING = {
    "--disable-eviction": "a Drainage only evicts, so that budgets always hold; relax the budget",
    "--skip-wait-for-delete-timeout": "an overdue pod on a dead node is left behind unasked",
    "--chunk-size": "the sidecar lists the pods, not this command; leave it out",
    "--delete-local-data": "kubectl has dropped it too; use --delete-emptydir-data",
}
# The flags that make up a spec, by its fields.
FIELDS = {
    "force": "--force",
    "ignoreDaemonSets": "--ignore-daemonsets",
    "deleteEmptyDirData": "--delete-emptydir-data",
    "gracePeriodSeconds": "--grace-period",
    "podSelector": "--pod-selector",
    "timeout": "--timeout",
    "reason": "--reason",
    "strategy": "--strategy",
}
_DRY_RUNS = {"client": "true", "server": "true", "none": "false"}


class Command(click.Command):
    """Takes `--flag=true|false` and `-o=json`, and explains the flags that it lacks."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {n: p for p in self.params if isinstance(p, click.Option) for n in p.opts}
        plain: list[str] = []
        words = iter(args)
        for word in words:
            name, equals, value = word.partition("=")
            option = options.get(name)
            if name in LACKING and not ctx.resilient_parsing:
                raise click.UsageError(f"there is no {name}: {LACKING[name]}", ctx)
            if option is None:
                plain.append(word)
            elif not option.is_flag:
                given = value if equals else next(words, None)
                plain += [name] if given is None else [name, given]
            else:
                value = _DRY_RUNS.get(value, value) if name == "--dry-run" else value
                plain = [each for each in plain if each != name]
                plain += [name] * (not equals or click.BOOL.convert(value, option, ctx))
        return super().parse_args(ctx, plain)


def node_name(text: str) -> str:
    return re.sub(r"^(nodes?|no)/", "", text)


def _grace(text: str) -> int | None:
    if text == "-1":
        return None
    if seconds := parse_duration(text):
        return seconds
    raise ValueError("0 would drop a pod before it has stopped; give 1, or -1 for the pod's own")


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for each in reversed(decorators):
            command = each(command)
        return command

    return apply


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """`meta` is shared by the group and its command, so either may be given the flag."""
    if value:
        ctx.meta[str(param.name)] = value


def _shared(*names: str, **settings: Any) -> Decorator:
    return click.option(*names, expose_value=False, callback=_remember, **settings)


def _field(field: str, words: str, **settings: Any) -> Decorator:
    def keep(ctx: click.Context, param: click.Parameter, value: object) -> None:
        if value:
            ctx.meta.setdefault("spec", {})[field] = value

    return click.option(FIELDS[field], expose_value=False, callback=keep, help=words, **settings)


cluster = _together(
    _shared("--kubeconfig", metavar="FILE", help="The kubeconfig to use."),
    _shared("--context", metavar="NAME", help="The kubeconfig's context to use."),
    _shared("--as", metavar="USER", help="The user to act as."),
    _shared("--as-group", metavar="GROUP", multiple=True, help="A group to act as; repeatable."),
)
output = click.option("-o", "--output", type=click.Choice(["json", "yaml"]), help="For scripts.")
drain = _together(
    click.option("-l", "--selector", help="Choose the nodes by label."),
    _field("force", "Lift every refusal; pods with no controller are lost.", is_flag=True),
    _field("ignoreDaemonSets", "Leave DaemonSet pods in place.", is_flag=True),
    _field("deleteEmptyDirData", "Evict pods with emptyDir, losing that data.", is_flag=True),
    _field("gracePeriodSeconds", "-1 is each pod's own.", type=_grace, metavar="DURATION"),
    _field("podSelector", "Drain only the pods with these labels."),
    _field(
        "timeout",
        "Fail after 90, 5m, 1h30m...; 0 is never.",
        type=parse_duration,
        metavar="DURATION",
    ),
    _field("reason", "Why, for the record."),
    _field(
        "strategy",
        "How a workload's pods leave.  [default: parallel]",
        type=click.Choice(["Parallel", "Rolling", "Surge"], case_sensitive=False),
    ),
)
