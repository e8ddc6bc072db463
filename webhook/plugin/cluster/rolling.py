"""`roll` shows the plan, asks, and creates a Maintenance of exactly the nodes that it showed."""

from collections.abc import Callable, Sequence

from rich.console import Console

from webhook.kube import admitted, paths, rolls
from webhook.kube.client import Client
from webhook.kube.errors import ApiError, Unreachable
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.roll import Roll
from webhook.plugin.cluster import lookups, previews, steering, targets, waiting
from webhook.plugin.cluster.sidecar import await_answer
from webhook.plugin.errors import Problem, explain
from webhook.plugin.flags import kubectl_line, retyped
from webhook.plugin.parsing.name import ObjectKind, TypedName
from webhook.plugin.show.advice import AWAIT_RERUN
from webhook.plugin.show.plan import roll_lines
from webhook.plugin.show.screen import confirm, console_for, dump, err, suggest, text, warning
from webhook.plugin.spec_flags import Request, as_flag, as_roll
from webhook.plugin.work import runner


def dry_run(client: Client, request: Request) -> int:
    """Shows a roll's plan. Returns 1 if the roll would be refused."""
    preview = previews.of_roll(client, as_roll(request.spec))
    if request.output and preview.plan:
        dump(preview.plan, request.output)
    return (
        1 if _is_refused(client, preview, console_for(request.output), "It would be refused") else 0
    )


def run(client: Client, request: Request) -> int:
    """Plans, creates and follows a Maintenance, and returns the exit code."""
    if request.name and lookups.find(client, paths.MAINTENANCES, request.name):
        again = kubectl_line("drainage", "roll", "--attach", request.name)
        raise Problem(f"Maintenance {request.name} exists; use another --name, or `{again}`")
    if request.command:
        runner.check_allowed(client)
    preview = previews.of_roll(client, as_roll(request.spec))
    if _is_refused(client, preview, err, "No Maintenance was created"):
        return 1
    if not (request.yes or confirm("Start the roll?", "start this roll")):
        return 1

    def warn_if_new(message: str) -> None:
        if message not in preview.warnings:
            err.print(warning(message))

    body = _create(client, preview.spec, request, warn_if_new)
    if not request.no_wait:
        return waiting.for_end(client, body, request.output, request.command)
    if request.output:
        dump({"items": [body]}, request.output)
    return 0


def _create(client: Client, spec: Json, request: Request, warn: Callable[[str], None]) -> Json:
    try:
        body = admitted.submit(
            "Maintenance", paths.MAINTENANCES, client, spec, request.name, warn=warn
        )
    except Unreachable as error:
        see = kubectl_line("drainage", "status")
        raise Problem(f"{explain(error)}. It may have been created; see `{see}`") from error
    except ApiError as error:
        if "NodesChanged" not in error.causes:
            raise
        raise Problem(
            "the selector matches other nodes than it did for the plan, so nothing was created; "
            "run this again"
        ) from error
    console_for(request.output).print(text(f"Maintenance {body['metadata']['name']} created"))
    return body


def _is_refused(client: Client, preview: previews.Preview, console: Console, lead: str) -> bool:
    """Shows the plan, and returns whether it rules the roll out.

    The webhook refuses the same plans, but sees only as many nodes as it can plan in a few seconds.
    """
    if (plan := preview.plan) is None:
        raise Problem("the webhook could not plan the roll in time; try again")
    for line in (*roll_lines(preview.spec, plan, client.clock.now()), *preview.warning_lines()):
        console.print(line)
    if not plan["order"]:
        why = "every node is cordoned or not Ready, and would be skipped"
    elif plan["outcome"] != "Clear":
        why = f"a drain would be {plan['outcome'].lower()}"
    elif previews.refuses_harm(preview.spec["drain"]) and not plan["safe"]:
        why = "the plan is not safe"
    else:
        return False
    err.print(text(f"{lead}, as {why}.", "bold"))
    if unresolved := ", ".join(plan["unresolved"]):
        err.print(text(f"No flag overrides these, so fix them first: {unresolved}"))
    if changes := [as_flag(each["field"], each["value"]) for each in plan["remedies"]]:
        purpose = f"To override {'the rest' if unresolved else 'all of this'}, and accept the harm"
        suggest(purpose, retyped(*changes))
    return True


def attach(client: Client, typed: TypedName, request: Request, rerun: Sequence[str]) -> int:
    """Follows a Maintenance or an outage that exists, and runs `--exec` for its nodes."""
    if typed.kind is ObjectKind.DRAINAGE:
        body = lookups.find(client, paths.DRAINAGES, typed.name)
        if body is None or "then" not in body["spec"] or rerun:
            raise Problem(
                f"only a Drainage that exists and has `then` can be attached to, and with no "
                f"--rerun; see `{kubectl_line('drainage', 'status')}`"
            )
    elif (roll := Roll.parse(body := targets.roll(client, typed))).is_policy:
        raise Problem(f"a policy never ends; use `status policy/{roll.name} --watch`")
    if request.spec.get("then", then := body["spec"].get("then", "AwaitRelease")) != then:
        raise Problem(
            f"{body['kind']} {typed.name} has `then: {then}`; leave out --reboots and --then"
        )
    if task := body["spec"].get("tasks", {}).get("run"):
        if request.command:
            raise Problem(f"{body['kind']} {typed.name} runs the task {task}; leave out --exec")
        if rerun:
            steering.rerun_tasks(client, Roll.parse(body), rerun)
            body = client.get(rolls.path_of(Roll.parse(body)))
    elif rerun and not request.command:
        raise Problem("--rerun needs --exec, as this Maintenance has no task to run; add it")
    if request.command:
        runner.check_allowed(client)
    if request.command and body["kind"] == "Maintenance":
        body = _prepare_attach(client, body, request.spec, rerun)
    return waiting.for_end(client, body, request.output, request.command)


def _prepare_attach(client: Client, body: Json, spec: Json, rerun: Sequence[str]) -> Json:
    """Applies the flags given with `--attach`, and returns the Maintenance as it then is."""
    roll = Roll.parse(body)
    if rerun:
        steering.check_can_rerun(roll)
    claims = [_claim_on(client, roll, node) for node in rerun]
    changed = {k: v for k, v in spec.items() if k != "then" and body["spec"].get(k) != v}
    if changed and not roll.status.phase.ended:
        rolls.change(client, roll, changed)
    for claim in claims:
        runner.ask_rerun(client, *claim)

    def has_answered(now: Roll) -> bool:
        return not any(w.node in rerun and w.reason in AWAIT_RERUN for w in now.status.waiting_for)

    await_answer(client, roll, has_answered)
    return client.get(rolls.path_of(roll))


def _claim_on(client: Client, roll: Roll, node: str) -> tuple[Drainage, str]:
    """Returns the node's Drainage, and the ID of the claim that `--rerun` gives up."""
    drainage = lookups.drainage_of(client, roll, node)
    if drainage and drainage.outage and (command := drainage.outage.command):
        return drainage, command.id
    raise Problem(f"{roll.ref} has run no command for {node!r}; leave it out of --rerun")
