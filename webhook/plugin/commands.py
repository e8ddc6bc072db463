"""The commands. Each imports its work only when it runs."""

import contextlib
from typing import TYPE_CHECKING

import click

from webhook import __version__
from webhook.model.duration import parse_duration
from webhook.plugin import flags
from webhook.plugin.errors import Problem
from webhook.plugin.manifests import manifests

if TYPE_CHECKING:
    from webhook.kube.client import Client
    from webhook.model.meta import Json


def _client() -> "Client":
    from webhook.plugin import connection

    client = connection.connect(click.get_current_context().meta)
    connection.check_installed(client)
    return client


def _drain(nodes: tuple[str, ...], selector: str | None) -> tuple["Client", list[str], "Json"]:
    from webhook.plugin.connection import choose_nodes

    client, spec = _client(), click.get_current_context().meta.get("spec", {})
    return client, choose_nodes(client, nodes, selector), spec


def _complete_node(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from webhook.kube import paths
    from webhook.plugin.connection import connect

    found = (each["metadata"]["name"] for each in connect(ctx.meta).items(paths.NODES))
    prefix = typed.removesuffix(flags.node_name(typed))
    return [prefix + name for name in found if (prefix + name).startswith(typed)]


def _node(name: str = "node", nargs: int = 1, required: bool = False) -> flags.Decorator:
    return click.argument(
        name, nargs=nargs, required=required, type=flags.node_name, shell_complete=_complete_node
    )


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@flags.cluster
@click.version_option(__version__)
def cli() -> None:
    """Plan, start and follow node drains that run in the cluster."""


cli.command_class = flags.Command


@cli.command()
@_node("nodes", -1)
@flags.drain
@flags.output
@flags.cluster
def plan(nodes: tuple[str, ...], selector: str | None, output: str | None) -> int:
    """Show what a drain would do, and create nothing.

    Exits with 0 if it is clear, 1 if it would be blocked or abandoned, and 2 on an error.
    """
    from webhook.plugin.plan import run

    return run(*_drain(nodes, selector), output)


@cli.command()
@_node("nodes", -1)
@flags.drain
@click.option("--dry-run", is_flag=True, help="The same as the plan command.")
@click.option("--no-wait", is_flag=True, help="Create the Drainages and return.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before draining several nodes.")
@click.option("--parallel", type=click.IntRange(1), help="Nodes at a time.  [default: 1]")
@click.option("--exec", "command", metavar="CMD", help="Run for each drained $NODE, then uncordon.")
@click.option("--reboots", is_flag=True, help="CMD reboots the node: wait for a new boot ID.")
@click.option(
    "--settle",
    type=parse_duration,
    default="1m",
    show_default=True,
    help="Without --reboots, how long after CMD a node must stay Ready.",
)
@click.option(
    "--ready-timeout",
    type=parse_duration,
    default="30m",
    show_default=True,
    help="How long after CMD a node may take to return; 0 is for ever.",
)
@flags.output
@flags.cluster
def start(
    nodes: tuple[str, ...],
    selector: str | None,
    dry_run: bool,
    no_wait: bool,
    yes: bool,
    parallel: int | None,
    command: str | None,
    reboots: bool,
    settle: int,
    ready_timeout: int,
    output: str | None,
) -> int:
    """Drain nodes and follow them. Exits with 0 only if every drain succeeds."""
    from webhook.plugin import plan as planning
    from webhook.plugin import start as starting
    from webhook.plugin.node_command import NodeCommand

    if no_wait and (command or parallel):
        raise Problem("--exec and --parallel need to follow the drains; leave out --no-wait")
    if reboots and not command:
        raise Problem("--reboots describes the command of --exec; add that")
    client, chosen, spec = _drain(nodes, selector)
    if dry_run:
        return planning.run(client, chosen, spec, output)
    at_once = len(chosen) if no_wait else parallel or 1
    if len(chosen) > 1 and not (yes or starting.confirm(chosen, at_once)):
        return 1
    if no_wait:
        return starting.without_waiting(client, chosen, spec, output)
    work = NodeCommand(client, command, reboots, settle, ready_timeout) if command else None
    return starting.run(client, chosen, spec, at_once, work, output)


@cli.command()
@_node()
@click.option("-w", "--watch", is_flag=True, help="Follow changes until Ctrl-C.")
@flags.output
@flags.cluster
def status(node: str | None, watch: bool, output: str | None) -> int:
    """Show drains, their progress and what blocks them."""
    from webhook.plugin import status as work

    return (work.watch if watch else work.show)(_client(), node, output)


@cli.command()
@_node(required=True)
@flags.cluster
def cancel(node: str) -> int:
    """Stop a node's running and queued drains."""
    from webhook.plugin import answers

    return answers.cancel(_client(), node)


@cli.command()
@_node(required=True)
@flags.cluster
def uncordon(node: str) -> int:
    """Make a node that a Drainage cordoned schedulable again."""
    from webhook.plugin import answers

    return answers.uncordon(_client(), node)


@cli.command()
@flags.output
@flags.cluster
def audit(output: str | None) -> int:
    """Show who can drain, and who has."""
    from webhook.plugin.audit import run

    return run(_client(), output)


cli.add_command(manifests)


@cli.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@flags.cluster
def console(port: int, no_browser: bool) -> None:
    """Serve the web console on this machine until Ctrl-C."""
    from webhook.console.server import serve

    client = _client()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            serve(client, port, not no_browser)
    except OSError as error:
        raise Problem(f"cannot listen on port {port} ({error}); choose another --port") from error
