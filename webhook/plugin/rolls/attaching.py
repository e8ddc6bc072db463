"""Seeing a Maintenance through to its end, with or without `--exec`."""

import contextlib
import time
from collections.abc import Sequence, Set
from dataclasses import replace

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.model import names
from webhook.model.maintenance import Maintenance, Then
from webhook.model.maintenance_status import MaintenancePhase
from webhook.model.meta import Json
from webhook.plugin.cluster import lookups
from webhook.plugin.cluster.batch import INTERRUPTED
from webhook.plugin.cluster.following import FRAME_SECONDS
from webhook.plugin.errors import Problem
from webhook.plugin.flags import kubectl_line
from webhook.plugin.rolls import claims, finding
from webhook.plugin.rolls.following import Progress, Snapshot, follow, headline
from webhook.plugin.rolls.runner import Runner
from webhook.plugin.show.display import Display
from webhook.plugin.show.screen import dump, err, out, text
from webhook.plugin.typed.name import TypedName
from webhook.plugin.work.node_command import NodeCommand


def run(
    client: Client,
    typed: TypedName,
    command: NodeCommand | None,
    rerun: Sequence[str],
    output: str | None,
) -> int:
    body = finding.named(client, typed)
    maintenance = Maintenance.parse(body)
    if command:
        if command.reboots and (then := maintenance.spec.then) is not Then.AWAIT_REBOOT:
            raise Problem(f"Maintenance {typed.name} has `then: {then}`; leave out --reboots")
        check_may_claim(client)
    overridden = {_claim_on(client, maintenance, node).id for node in rerun}
    return see_through(client, body, command, overridden, output)


def check_may_claim(client: Client) -> None:
    if not lookups.may(client, "patch", names.GROUP, "drainages"):
        raise Problem(
            "--exec claims each node on its Drainage, which you may not patch; "
            "ask an admin for the drainage-editor ClusterRole"
        )


def see_through(
    client: Client,
    body: Json,
    command: NodeCommand | None,
    overridden: Set[str],
    output: str | None,
) -> int:
    """`overridden` are the IDs of the claims that `--rerun` sets aside."""
    first, console = Maintenance.parse(body), err if output else out
    runner = None
    if command:
        command = replace(command, reboots=first.spec.then is Then.AWAIT_REBOOT)
        runner = Runner(client, first, command, overridden)
    try:
        with Display(console) as display:
            last = _follow(client, body, display, runner)
    except KeyboardInterrupt:
        _say_what_goes_on(first, runner)
        return INTERRUPTED
    except Problem as error:
        err.print(text(str(error)))
        return 1
    if last.maintenance.status.phase.ended:
        console.print(text(headline(last.maintenance), "bold"))
    for line in runner.last_words(last.maintenance) if runner else ():
        err.print(text(line), soft_wrap=True)
    if output:
        dump({"items": [last.body]}, output)
    has_succeeded = last.maintenance.status.phase is MaintenancePhase.SUCCEEDED
    return max(0 if has_succeeded else 1, runner.exit_code(last.maintenance) if runner else 0)


def _follow(client: Client, body: Json, display: Display, runner: Runner | None) -> Snapshot:
    progress = Progress(display)
    try:
        with contextlib.closing(follow(client, body)) as snapshots:
            for last in snapshots:
                progress.show(last, runner.remarks if runner else None)
                if runner:
                    runner.advance(last.maintenance, display)
                if runner.is_over if runner else last.maintenance.status.phase.ended:
                    break
    except Problem:
        while runner and runner.collect(display):  # a command is never cut off half way
            time.sleep(FRAME_SECONDS)
        raise
    finally:
        if runner:
            runner.stop()
    return last


def _claim_on(client: Client, maintenance: Maintenance, node: str) -> claims.Claim:
    drainage = next((e.drainage for e in maintenance.status.nodes if e.name == node), "")
    body = lookups.find(client, paths.DRAINAGES, drainage)
    if claim := body and claims.claim_in(body):
        return claim
    raise Problem(
        f"Maintenance {maintenance.name} has no claim on a node {node!r}; leave it out of --rerun"
    )


def _say_what_goes_on(maintenance: Maintenance, runner: Runner | None) -> None:
    but = ", but no more commands are run" if runner else ""
    attach = kubectl_line("drainage", "roll", "--attach", maintenance.name)
    cancel = kubectl_line("drainage", "cancel", f"maintenance/{maintenance.name}")
    for line in (
        f"Stopped following. The roll goes on{but}.",
        f"To follow again: {runner.attach_line() if runner else attach}",
        f"To cancel: {cancel}",
    ):
        err.print(text(line), soft_wrap=True)
