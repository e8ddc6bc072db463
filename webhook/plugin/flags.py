"""Parses the command line as kubectl would, and builds command lines to suggest."""

import os
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from types import MappingProxyType
from typing import Any

import click

from webhook.model.duration import parse_duration
from webhook.plugin.parsing.name import unpasted

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Flags that people may expect, from `kubectl drain` or an earlier release, and what to do instead.
UNSUPPORTED = {
    "--ready-timeout": "use --return-seconds",
    "--disable-eviction": "a Drainage only evicts, so that budgets always hold; relax the budget",
    "--skip-wait-for-delete-timeout": "an overdue pod on a dead node is left behind without it",
    "--chunk-size": "the sidecar lists the pods, not this command; leave it out",
    "--delete-local-data": "kubectl has dropped it too; use --delete-emptydir-data",
}
_DRY_RUNS = {"client": "true", "server": "true", "none": "false"}


class Group(click.Group):
    """The top command, whose `--help` lists the commands by purpose."""

    sections: Mapping[str, Sequence[click.Command]] = MappingProxyType({})

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([(f"{e.name:9}", e.get_short_help_str(200)) for e in commands])


class Subcommand(click.Command):
    """A command that takes `--flag=true|false` and `-o=json`, and groups its flags in `--help`."""

    # The headings of `--help`, each with its flags. "*" stands for all that no heading lists.
    sections: Mapping[str, str] = MappingProxyType({"Options": "*"})

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            max(param.opts, key=len): record
            for param in self.get_params(ctx)
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx))
        }
        sections = {title: names.split() for title, names in self.sections.items()}
        sections["Cluster and help"] = ["--kubeconfig", "--context", "--as", "--as-group", "--help"]
        unlisted = [name for name in records if not any(name in each for each in sections.values())]
        for title, listed in sections.items():
            names = [each for name in listed for each in (unlisted if name == "*" else [name])]
            if found := [records[name] for name in names if name in records]:
                with formatter.section(title):
                    formatter.write_dl(found)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {n: p for p in self.params if isinstance(p, click.Option) for n in p.opts}
        plain: list[str] = []
        typed = ctx.meta["typed"] = []  # each flag's name and words, and each other word
        words = iter(args)
        for word in words:
            name, equals, value = word.partition("=")
            option = options.get(name)
            if name in UNSUPPORTED and not ctx.resilient_parsing:
                raise click.UsageError(f"there is no {name}: {UNSUPPORTED[name]}", ctx)
            typed.append((name, [word]))
            if option is None:
                plain.append(word)
            elif option.is_flag:
                plain = [each for each in plain if each != name]  # the last one counts
                if not equals or _is_on(option, value, ctx):
                    plain.append(name)
            elif equals:
                plain += [name, value]
            else:
                typed[-1][1].extend(islice(words, 1))
                plain += typed[-1][1]
        return super().parse_args(ctx, plain)


def _is_on(option: click.Option, value: str, ctx: click.Context) -> bool:
    if option.name == "dry_run":
        value = _DRY_RUNS.get(value, value)
    return bool(click.BOOL.convert(value, option, ctx))


def together(*decorators: Decorator) -> Decorator:
    """Combines several decorators into one."""

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for each in reversed(decorators):
            command = each(command)
        return command

    return apply


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """Keeps a flag's value in `meta`, which the group and its command share."""
    if value:
        ctx.meta[str(param.name)] = value


def remembered(*names: str, **settings: Any) -> Decorator:
    """Declares an option whose value goes into the context's `meta`, and not to the command."""
    return click.option(*names, expose_value=False, callback=_remember, **settings)


def cluster_flags() -> list[str]:
    """Returns the flags that chose the cluster and the user, as kubectl takes them."""
    given = click.get_current_context().meta
    found = [f"--{name}={given[name]}" for name in ("kubeconfig", "context", "as") if name in given]
    return found + [f"--as-group={group}" for group in given.get("as_group", ())]


def kubectl_line(*words: str) -> str:
    """Returns a command to suggest, which reaches the same cluster as this one did."""
    return shlex.join(["kubectl", *words, *cluster_flags()])


def retyped(*changes: Sequence[str], command: str = "", without: Collection[str] = ()) -> str:
    """Returns the line that the user typed, with each change in the place of the flag it sets."""
    ctx = click.get_current_context()
    dropped = {words[0].partition("=")[0] for words in (*changes, *zip(cluster_flags()))}
    dropped.update(without)
    kept = [word for name, words in ctx.meta["typed"] if name not in dropped for word in words]
    return kubectl_line(
        "drainage", command or str(ctx.info_name), *kept, *(w for c in changes for w in c)
    )


def duration(flag: str, default: str, description: str) -> Decorator:
    """Declares an option that takes a duration, such as 90, 5m or 1h30m."""
    settings: Any = {"type": parse_duration, "metavar": "DURATION", "show_default": True}
    return click.option(flag, default=default, help=description, **settings)


cluster = together(
    remembered(
        "--kubeconfig", metavar="FILE", type=os.path.expanduser, help="The kubeconfig to use."
    ),
    remembered("--context", metavar="NAME", help="The kubeconfig's context to use."),
    remembered("--as", metavar="USER", help="The user to act as."),
    remembered("--as-group", metavar="GROUP", multiple=True, help="A group to act as. May repeat."),
)
output = click.option(
    "-o",
    "--output",
    type=click.Choice(["json", "yaml"]),
    help="Print the result in this format, for scripts.",
)
selector = click.option(
    "-l",
    "--selector",
    type=unpasted,
    metavar="LABELS",
    help="Choose nodes by label, such as pool=web.",
)
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")


verbose = remembered(
    "-v", "--verbose", is_flag=True, help="Print every change and every wait as it happens."
)


def is_verbose() -> bool:
    return bool(click.get_current_context().meta.get("verbose"))


def command(function: Callable[..., Any]) -> Subcommand:
    """Makes a function a subcommand that takes kubectl's flags for choosing the cluster."""
    made = click.command(cls=Subcommand)(function)
    cluster(made)
    return made
