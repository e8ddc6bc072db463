"""The commands for single drains: `plan`, `start`, `wait`, `status`, `cancel` and `uncordon`."""

from typing import Any

import click

from webhook.model.spec import FIELDS
from webhook.plugin import flags, spec_flags
from webhook.plugin.commands.shared import (
    DRAIN_SECTIONS,
    RUN_FLAGS,
    Names,
    given_request,
    name_argument,
    open_client,
    request_options,
)
from webhook.plugin.errors import Problem
from webhook.plugin.parsing.name import TypedName


@flags.command
@name_argument("nodes", -1)
@flags.selector
@spec_flags.options(FIELDS.values())
@click.option(
    "--strict",
    is_flag=True,
    help="Also exit with 1 if a node's plan is not safe, or if the nodes are not safe to "
    "drain all at once.",
)
@flags.output
def plan(nodes: Names, selector: str | None, strict: bool, output: str | None) -> int:
    """Show what a drain would do, and change nothing.

    The plan uses the defaults of start. To plan a roll, use roll --dry-run. Each node gets one of
    these outcomes:

    \b
      Clear      All its pods can be evicted.
      Blocked    The drain would start, and then get stuck.
      Abandoned  The drain would stop before it evicts any pod.

    A plan is also "not safe" if the drain would do harm, such as downtime or lost data.

    Exits with 0 if every node is Clear, with 1 if not, and with 2 on an error. With --on-harm
    Refuse, each plan must be safe too.
    """
    from webhook.plugin.cluster import previews, targets

    client = open_client()
    chosen = targets.choose_nodes(client, nodes, selector)
    return previews.run(client, chosen, spec_flags.given_spec(), strict, output)


_AFTER_THE_DRAIN = {
    "What happens to a drained node": f"--then {spec_flags.TASK_FLAGS} --return-seconds "
    "--recover-seconds --soak-seconds"
}
plan.sections = {
    "Which nodes, and the result": "--selector --strict --output",
    **DRAIN_SECTIONS,
    **_AFTER_THE_DRAIN,
}


@flags.command
@name_argument("nodes", -1)
@flags.selector
@spec_flags.options(FIELDS.values())
@click.option(
    "--parallel",
    type=click.IntRange(1),
    metavar="N",
    help="How many nodes to drain at a time. The default is 1.",
)
@request_options
@click.option("--exec", hidden=True, expose_value=False)
@click.option("--reboots", is_flag=True, hidden=True, expose_value=False)
@click.option("--settle", hidden=True, expose_value=False)
def start(nodes: Names, selector: str | None, parallel: int | None, **given: Any) -> int:
    """Drain nodes as kubectl drain does, and show the progress.

    \b
      kubectl drainage start web-1 --ignore-daemonsets

    The nodes stay cordoned, unless --then brings them back. Exits with 0 only if no pod or volume
    is left on them. If you run it again with the same --name, it follows the first drain and
    starts no new one. To run a command for each node, use roll.

    Its defaults are those of kubectl drain. The defaults of roll are safer:

    \b
                             start     roll
      --ignore-daemonsets    false     true
      --delete-scratch-data  false     true
      --wait-for             none      Protected, Jobs
      --strategy             Parallel  Rolling, or Surge if installed
      --min-ready-seconds    0         30
      --on-harm              Warn      Refuse
      --then                 none      AwaitRelease
    """
    from webhook.plugin.cluster import previews, starting, targets

    _refuse_exec(parallel)
    request = given_request(**given, parallel=parallel or 1)
    if request.no_wait and parallel:
        raise Problem("--parallel needs to follow the drains; leave out --no-wait")
    client = open_client()
    chosen = targets.choose_nodes(client, nodes, selector)
    if request.dry_run:
        return previews.run(client, chosen, spec_flags.given_spec(), False, request.output)
    return starting.run(client, chosen, request)


def _refuse_exec(parallel: int | None) -> None:
    """Refuses the flags that only `roll` has, and prints the `roll` command to use instead."""
    typed = {name for name, _ in click.get_current_context().meta["typed"]}
    if not (found := [each for each in ("--exec", "--reboots", "--settle") if each in typed]):
        return
    changes = [["--max-unavailable", str(parallel)]] if parallel else []
    line = flags.retyped(*changes, command="roll", without=("--parallel", "--pod-selector"))
    message = f"error: start has no {found[0]}. roll runs a command on each fully drained node"
    click.echo(f"{message}, and has safer defaults.\nUse this instead: {line}", err=True)
    raise click.exceptions.Exit(2)


start.sections = {
    "Which nodes, and how many at a time": "--selector --parallel",
    **DRAIN_SECTIONS,
    **_AFTER_THE_DRAIN,
    "This run": RUN_FLAGS,
}


@flags.command
@name_argument("name", required=True)
@flags.duration(
    "--timeout",
    "0",
    "Stop waiting after this long, such as 10m. The drain goes on. 0 means no limit.",
)
@flags.output
@flags.verbose
def wait(name: TypedName, timeout: int, output: str | None) -> int:
    """Wait until a drain or a Maintenance has ended.

    NAME is a node, a Drainage or maintenance/NAME.

    For a node, exits with 0 only if it is fully drained now. For a Maintenance, exits with 0 only
    if each node is done, or was skipped on request.
    """
    from webhook.plugin.cluster import targets, waiting

    client = open_client()
    if roll := targets.roll_if_meant(client, name):
        return waiting.for_end(client, roll, output, timeout=timeout)
    return waiting.for_drain(client, name, timeout, output)


@flags.command
@name_argument("name")
@click.option("-w", "--watch", is_flag=True, help="Show changes until you press Ctrl-C.")
@flags.output
@flags.verbose
def status(name: TypedName | None, watch: bool, output: str | None) -> int:
    """Show current drains and rolls, and what they wait for.

    It also lists finished drains whose node is still cordoned. For older ones, use history.

    NAME is a node, a Drainage, maintenance/NAME or policy/NAME.
    """
    from webhook.plugin.cluster import status as shown
    from webhook.plugin.cluster import targets

    client = open_client()
    if roll := targets.roll_if_meant(client, name):
        return (shown.watch_roll if watch else shown.show_roll)(client, roll, output)
    if not (name or output):
        shown.list_rolls(client)
    return (shown.watch_drains if watch else shown.show_drains)(client, name, output)


@flags.command
@name_argument("names", -1)
@flags.selector
@click.option(
    "--uncordon",
    is_flag=True,
    help="Also uncordon the nodes, except drained nodes on which work may have begun.",
)
def cancel(names: Names, selector: str | None, uncordon: bool) -> int:
    """Stop drains or Maintenances.

    NAMES are nodes, Drainages or Maintenances. Pods that were evicted do not come back, and the
    nodes stay cordoned unless you add --uncordon. If that leaves a node cordoned, the command says
    why and exits with 1.
    """
    from webhook.plugin.cluster import cancelling, steering, targets

    client = open_client()
    rolls = [body for name in names if (body := targets.roll_if_meant(client, name))]
    if not rolls:
        return cancelling.run(client, names, selector, uncordon)
    if selector or len(rolls) < len(names):
        raise Problem("this names both Maintenances and drains; cancel them in two commands")
    return steering.cancel(client, rolls, uncordon)


@flags.command
@name_argument("names", -1)
@flags.selector
def uncordon(names: Names, selector: str | None) -> int:
    """Uncordon nodes that a Drainage has cordoned.

    NAMES are nodes or Drainages. A node that someone else has cordoned stays cordoned.
    """
    from webhook.plugin.cluster import uncordoning

    return uncordoning.run(open_client(), names, selector)
