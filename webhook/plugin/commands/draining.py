"""The commands that plan, start and undo drains."""

import click

from webhook.model.duration import parse_duration
from webhook.model.selector import is_subdomain
from webhook.plugin import flags, spec_flags
from webhook.plugin.commands.shared import name_argument, open_client
from webhook.plugin.errors import Problem
from webhook.plugin.typed.name import TypedName

Names = tuple[TypedName, ...]


def _command(text: str) -> str:
    if not text.strip():  # as from a variable that is not set
        raise ValueError("the command is empty; give one, or leave --exec out")
    return text


exec_options = flags.together(
    click.option(
        "--exec",
        "shell_command",
        type=_command,
        metavar="CMD",
        help="Run for each drained $NODE, then uncordon.",
    ),
    click.option("--reboots", is_flag=True, help="CMD reboots the node: wait for a new boot ID."),
    click.option(
        "--settle",
        type=parse_duration,
        metavar="DURATION",
        default="1m",
        show_default=True,
        help="Without --reboots, how long after CMD a node must stay Ready.",
    ),
    click.option(
        "--ready-timeout",
        type=parse_duration,
        metavar="DURATION",
        default="30m",
        show_default=True,
        help="How long after CMD a node may take to return; 0 is for ever.",
    ),
)


def object_name(text: str) -> str:
    if not is_subdomain(text.strip()):
        raise ValueError(f"{text!r} cannot be a name; use lower-case letters, digits, - and .")
    return text.strip()


@click.command(cls=flags.Command)
@name_argument("nodes", -1)
@flags.selector
@spec_flags.options()
@click.option(
    "--strict", is_flag=True, help="Exit with 1 unless it is safe, for each node and for all."
)
@flags.output
@flags.cluster
def plan(nodes: Names, selector: str | None, strict: bool, output: str | None) -> int:
    """Show what a drain would do, and create nothing.

    Exits with 0 if it is clear, 1 if it would be blocked, abandoned or refused, and 2 on an error.
    """
    from webhook.plugin.cluster.targets import choose_nodes
    from webhook.plugin.show.plan import run

    client = open_client()
    chosen = choose_nodes(client, nodes, selector)
    return run(client, chosen, spec_flags.given_spec(), strict, output)


@click.command(cls=flags.Command)
@name_argument("nodes", -1)
@flags.selector
@spec_flags.options()
@click.option(
    "--name", type=object_name, metavar="NAME", help="The Drainage's. A second run follows it."
)
@click.option("--dry-run", is_flag=True, help="The same as the plan command.")
@click.option("--no-wait", is_flag=True, help="Create the Drainages and return.")
@flags.yes
@click.option("--parallel", type=click.IntRange(1), help="Nodes at a time.  [default: 1]")
@exec_options
@flags.output
@flags.cluster
def start(
    nodes: Names,
    selector: str | None,
    name: str | None,
    dry_run: bool,
    no_wait: bool,
    yes: bool,
    parallel: int | None,
    shell_command: str | None,
    reboots: bool,
    settle: int,
    ready_timeout: int,
    output: str | None,
) -> int:
    """Drain nodes and follow them. Exits with 0 only if every drain succeeds.

    A volume that stays attached gives 1, except with --pod-selector.

    For more than one node, see also roll, which runs in the cluster.
    """
    from webhook.plugin.cluster import start as starting
    from webhook.plugin.cluster.job import Options
    from webhook.plugin.cluster.targets import choose_nodes
    from webhook.plugin.show import plan as planning
    from webhook.plugin.work.node_command import NodeCommand

    spec = spec_flags.given_spec()
    if no_wait and (shell_command or parallel):
        raise Problem("--exec and --parallel need to follow the drains; leave out --no-wait")
    if reboots and not shell_command:
        raise Problem("--reboots describes the command of --exec; add that")
    if shell_command and spec.get("podSelector", "").strip():
        raise Problem("--exec needs a fully drained node; leave out --pod-selector")
    client = open_client()
    chosen = choose_nodes(client, nodes, selector)
    if dry_run:
        return planning.run(client, chosen, spec, strict=False, output=output)
    work = NodeCommand(shell_command, reboots, settle, ready_timeout) if shell_command else None
    options = Options(
        spec=spec,
        name=name,
        by_selector=bool(selector),
        yes=yes,
        follows=not no_wait,
        parallel=parallel or 1,
        command=work,
        output=output,
    )
    return starting.run(client, chosen, options)


@click.command(cls=flags.Command)
@name_argument("names", -1)
@flags.selector
@flags.cluster
def cancel(names: Names, selector: str | None) -> int:
    """Stop nodes' drains, running or queued, or single Drainages, or Maintenances."""
    from webhook.plugin.cluster.cancel import run
    from webhook.plugin.rolls import finding, steering

    client = open_client()
    found = [body for name in names if (body := finding.if_meant(client, name))]
    if not found:
        return run(client, names, selector)
    if selector or len(found) < len(names):
        raise Problem("this names both Maintenances and drains; cancel them in two commands")
    return steering.cancel(client, found)


@click.command(cls=flags.Command)
@name_argument("names", -1)
@flags.selector
@flags.cluster
def uncordon(names: Names, selector: str | None) -> int:
    """Make nodes that a Drainage cordoned schedulable again."""
    from webhook.plugin.cluster.uncordon import run

    return run(open_client(), names, selector)


COMMANDS = [plan, start, cancel, uncordon]
