"""The commands that create and steer rolls: `roll`, `pause`, `resume`, `skip` and `set`."""

from typing import Any

import click

from webhook.model.roll_spec import FIXED
from webhook.plugin import flags, spec_flags
from webhook.plugin.commands.shared import (
    DRAIN_SECTIONS,
    RUN_FLAGS,
    Names,
    given_request,
    name_argument,
    name_option,
    open_client,
    request_options,
)
from webhook.plugin.errors import Problem
from webhook.plugin.parsing.name import TypedName
from webhook.plugin.spec_flags import ExecCommand

_PACE_FLAGS = "--max-unavailable --window --except --hold-while --on-failure"
_RETURN_FLAGS = f"{spec_flags.TASK_FLAGS} --return-seconds --recover-seconds --soak-seconds"


def _command(text: str) -> str:
    if not text.strip():  # as from a variable that is not set
        raise ValueError("the command is empty; give one, or leave --exec out")
    return text


@flags.command
@name_argument("nodes", -1)
@flags.selector
@spec_flags.options(spec_flags.OF_A_ROLL.values())
@request_options
@click.option(
    "--exec",
    "line",
    type=_command,
    metavar="CMD",
    help="A shell command to run on this machine for each drained node. $NODE is the node's name.",
)
@flags.remembered(
    "--reboots", is_flag=True, help="Say that CMD reboots the node. Short for --then AwaitReboot."
)
@flags.duration(
    "--settle", "1m", "Without --reboots: how long to wait after CMD, in case the node goes down."
)
@name_option(
    "--attach",
    help="Follow this Maintenance, or drainage/NAME, and create nothing. You may add --exec.",
)
@name_option(
    "--rerun",
    metavar="NODE",
    multiple=True,
    help="With --attach: run CMD or the task again for this failed node.",
)
def roll(
    nodes: Names,
    selector: str | None,
    attach: TypedName | None,
    rerun: Names,
    line: str | None,
    settle: int,
    **given: Any,
) -> int:
    """Drain, patch or reboot a pool, a few nodes at a time.

    It shows the plan, asks you, and creates a Maintenance, which runs in the cluster.

    \b
      kubectl drainage roll -l pool=web --then Reboot
      kubectl drainage roll -l pool=web --task upgrade
      kubectl drainage roll -l pool=web --reboots --exec 'ssh $NODE sudo reboot'

    Unlike start, it leaves DaemonSet pods in place, waits for Jobs and protected pods, keeps
    workloads available, and refuses a plan that is not safe. The default of --then is
    AwaitRelease.

    Exits with 0 only if every node is done, or was skipped on request. Without a terminal, it
    exits with 1 as soon as the roll is stuck.
    """
    from webhook.plugin.cluster import rolling, targets

    request = given_request(**given, command=ExecCommand(line, settle) if line else None)
    if line:
        if request.no_wait:
            raise Problem("--exec needs to follow the drains; leave out --no-wait")
        request.spec["awaitCommand"] = True
    if rerun and not attach:
        raise Problem("--rerun needs --attach; add it")
    if attach:
        fields = request.spec.keys() - {"then", "returnSeconds", "awaitCommand"}
        if any((fields, nodes, selector, request.name, request.dry_run, request.no_wait)):
            raise Problem(
                "--attach follows a Maintenance as it is; leave out the nodes and the flags that "
                "describe a new one, and change it with `kubectl drainage set`"
            )
        return rolling.attach(open_client(), attach, request, [each.name for each in rerun])
    client = open_client()
    if selector and not nodes:
        request.spec["nodeSelector"] = selector
    else:
        request.spec["nodeNames"] = targets.choose_nodes(client, nodes, selector)
    return (rolling.dry_run if request.dry_run else rolling.run)(client, request)


roll.sections = {
    "Which nodes, and when": f"--selector --by {_PACE_FLAGS}",
    "What happens to a drained node": f"--then --exec --reboots --settle {_RETURN_FLAGS}",
    **DRAIN_SECTIONS,
    "This run": f"{RUN_FLAGS} --attach --rerun",
}


@flags.command
@name_argument("roll", required=True)
def pause(roll: TypedName) -> int:
    """Stop a roll from starting more work.

    ROLL is maintenance/NAME or policy/NAME. A drain, a task or a reboot that has begun goes on.
    """
    from webhook.plugin.cluster import steering

    return steering.pause(open_client(), roll)


@flags.command
@name_argument("roll", required=True)
@name_option(
    "--rerun", metavar="NODE", multiple=True, help="Run the task again on this failed node."
)
def resume(roll: TypedName, rerun: Names) -> int:
    """Continue a paused roll, and retry its failed nodes.

    ROLL is maintenance/NAME or policy/NAME.

    A failed task or command may have done half of its work, so it runs again only if you ask. For
    a task, add --rerun NODE. For a command, use roll --attach ROLL --rerun NODE --exec CMD.
    """
    from webhook.plugin.cluster import steering

    return steering.resume(open_client(), roll, rerun)


@flags.command
@name_argument("roll", required=True)
@name_argument("nodes", -1, required=True)
@click.option("--undo", is_flag=True, help="Stop skipping these nodes.")
def skip(roll: TypedName, nodes: Names, undo: bool) -> int:
    """Leave nodes out of a roll, so that it can go on.

    ROLL is maintenance/NAME or policy/NAME.

    A node that is not yet drained is uncordoned. A drained node stays cordoned, because someone
    may be working on it. A policy skips a node until you run this again with --undo.

    A Maintenance ends when its last remaining node is skipped, even if it is paused. After that,
    --undo is refused, and the node needs a new roll.
    """
    from webhook.plugin.cluster import steering

    return (steering.unskip if undo else steering.skip)(open_client(), roll, nodes)


@flags.command
@name_argument("roll", required=True)
@spec_flags.options(each for each in spec_flags.OF_A_ROLL.values() if each.name not in FIXED)
def set_command(roll: TypedName) -> int:
    """Change the settings of a roll.

    ROLL is maintenance/NAME or policy/NAME. The change applies to nodes that have not started yet,
    and to nodes that are retried.

    \b
      --accept Downtime  A list replaces the old list.
      --accept none      The word none empties a list.
      --force=false      This turns a switch off.
      --window always    This removes the hours, and keeps the dates of --except.
    """
    from webhook.plugin.cluster import steering

    spec = spec_flags.given_spec()
    if not (spec or "except" in click.get_current_context().meta):
        raise Problem("there is nothing to set; give one of the flags that --help lists")
    return steering.change(open_client(), roll, spec_flags.as_roll(spec))


set_command.sections = {
    "When nodes may start": _PACE_FLAGS,
    "What happens to a drained node": _RETURN_FLAGS,
    **DRAIN_SECTIONS,
}
