"""The commands that start and steer a Maintenance."""

from typing import Any

import click

from webhook.model.duration import parse_duration
from webhook.model.maintenance import OnFailure, Then
from webhook.model.meta import Json
from webhook.plugin import flags, spec_flags
from webhook.plugin.commands.draining import Names, exec_options, object_name
from webhook.plugin.commands.shared import complete_name, name_argument, open_client
from webhook.plugin.errors import ROLL_FLAGS, Problem
from webhook.plugin.typed.name import TypedName
from webhook.plugin.typed.window import parse_window


def _field(name: str, **settings: Any) -> flags.Decorator:
    def keep(ctx: click.Context, param: click.Parameter, value: Any) -> None:
        if value is not None:
            ctx.meta.setdefault("roll", {})[name] = value

    return click.option(ROLL_FLAGS[name], expose_value=False, callback=keep, **settings)


def _limit(text: str) -> int | str:
    return int(text) if text.strip().isdecimal() and len(text) < 10 else text.strip()


def _one_of(choices: type[Then | OnFailure]) -> click.Choice[str]:
    return click.Choice([each.value for each in choices], case_sensitive=False)


_roll_options = flags.together(
    _field("maxUnavailable", type=_limit, metavar="N|N%", help="Nodes out at once.  [default: 1]"),
    _field("topologyKey", metavar="LABEL", help="Finish one value of this label before the next."),
    _field(
        "window",
        type=parse_window,
        metavar="WINDOW",
        help="When a drain may start, such as 'Sat,Sun 01:00-05:00 Europe/Berlin'.",
    ),
    _field(
        "then", type=_one_of(Then), help="When a drained node is done.  [default: awaitrelease]"
    ),
    _field(
        "recoverSeconds",
        type=parse_duration,
        metavar="DURATION",
        help="How long a node's workloads get to recover.  [default: 15m]",
    ),
    _field("soakSeconds", type=parse_duration, metavar="DURATION", help="A wait after that."),
    _field("onFailure", type=_one_of(OnFailure), help="If a node fails.  [default: pause]"),
)


@click.command(cls=flags.Command)
@name_argument("nodes", -1)
@flags.selector
@_roll_options
@spec_flags.options("podSelector")
@click.option("--name", type=object_name, metavar="NAME", help="The Maintenance's.")
@click.option("--dry-run", is_flag=True, help="Only show the plan.")
@click.option("--no-wait", is_flag=True, help="Create the Maintenance and return.")
@flags.yes
@click.option(
    "--attach",
    type=TypedName.parse,
    metavar="NAME",
    shell_complete=complete_name,
    help="Follow a Maintenance that exists.",
)
@exec_options
@click.option(
    "--rerun",
    type=TypedName.parse,
    metavar="NODE",
    multiple=True,
    help="With --attach, run CMD again for a node that was claimed; repeatable.",
)
@flags.output
@flags.cluster
def roll(
    nodes: Names,
    selector: str | None,
    name: str | None,
    dry_run: bool,
    no_wait: bool,
    yes: bool,
    attach: TypedName | None,
    shell_command: str | None,
    reboots: bool,
    settle: int,
    ready_timeout: int,
    rerun: Names,
    output: str | None,
) -> int:
    """Drain a pool a few nodes at a time. The roll runs in the cluster, as a Maintenance.

    Exits with 0 only if the Maintenance succeeds, and so does each command of --exec.
    """
    from webhook.plugin.rolls import attaching, creating
    from webhook.plugin.work.node_command import NodeCommand

    spec = _given_spec()
    if rerun and not (attach and shell_command):
        raise Problem("--rerun needs --attach and --exec; add them")
    work = NodeCommand(shell_command, reboots, settle, ready_timeout) if shell_command else None
    if attach:
        if spec or nodes or selector or name or dry_run or no_wait:
            raise Problem(
                "--attach follows a Maintenance as it is; leave out the nodes and the flags that "
                "describe a new one"
            )
        return attaching.run(open_client(), attach, work, [each.name for each in rerun], output)
    if no_wait and work:
        raise Problem("--exec needs to follow the roll; leave out --no-wait")
    if reboots and spec.setdefault("then", Then.AWAIT_REBOOT) != Then.AWAIT_REBOOT:
        raise Problem("--reboots means --then AwaitReboot; give only one of the two")
    client = open_client()
    spec = {**creating.pool(client, nodes, selector), **spec}
    if dry_run:
        return creating.dry_run(client, spec, output)
    return creating.run(client, spec, creating.Options(name, yes, not no_wait, work, output))


def _given_spec() -> Json:
    spec: Json = click.get_current_context().meta.get("roll", {})
    drain = spec_flags.given_spec()
    return {**spec, "drain": drain} if drain else spec


@click.command(cls=flags.Command)
@name_argument("name", required=True)
@flags.cluster
def pause(name: TypedName) -> int:
    """Let a Maintenance start no more drains. Those under way go on."""
    from webhook.plugin.rolls import steering

    return steering.pause(open_client(), name)


@click.command(cls=flags.Command)
@name_argument("name", required=True)
@flags.cluster
def resume(name: TypedName) -> int:
    """Let a Maintenance go on, and try its failed nodes again."""
    from webhook.plugin.rolls import steering

    return steering.resume(open_client(), name)


COMMANDS = [roll, pause, resume]
