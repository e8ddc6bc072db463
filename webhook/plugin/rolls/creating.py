"""`roll`: show the plan, ask, and create a Maintenance of just the nodes that were shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from webhook.kube import maintenances, paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError, Unreachable
from webhook.model.meta import Json
from webhook.model.text import count, some
from webhook.plugin.cluster import lookups, targets
from webhook.plugin.cluster.previews import refuses_harm, repeats
from webhook.plugin.errors import Problem, explain
from webhook.plugin.flags import kubectl_line
from webhook.plugin.rolls import attaching, planning
from webhook.plugin.show.screen import confirm, dump, err, out, text, warning
from webhook.plugin.typed.name import TypedName
from webhook.plugin.work.node_command import NodeCommand


@dataclass(frozen=True)
class Options:
    name: str | None
    yes: bool
    follows: bool
    command: NodeCommand | None
    output: str | None


def pool(client: Client, nodes: Sequence[TypedName], selector: str | None) -> Json:
    if selector and not nodes:
        return {"nodeSelector": selector}
    return {"nodeNames": targets.choose_nodes(client, nodes, selector)}


def dry_run(client: Client, given: Json, output: str | None) -> int:
    spec, plan = planning.preview(client, given)
    if plan is None:
        raise Problem("the webhook could not plan the roll in time; try again")
    if output:
        dump(plan, output)
    else:
        for line in planning.lines(spec, plan):
            out.print(line)
    is_clear = planning.is_complete(plan) and all(n["outcome"] == "Clear" for n in plan["nodes"])
    return 0 if is_clear and not _objection(spec, plan) else 1


def run(client: Client, given: Json, options: Options) -> int:
    if options.name and lookups.find(client, paths.MAINTENANCES, options.name):
        attach = kubectl_line("drainage", "roll", "--attach", options.name)
        raise Problem(f"Maintenance {options.name} exists; use another --name, or `{attach}`")
    if options.command:
        attaching.check_may_claim(client)
    spec, plan = planning.preview(client, given)
    _show(spec, plan)
    if plan and (why := _objection(spec, plan)):
        err.print(text(f"No Maintenance was created, as {why}"))
        return 1
    if not (options.yes or confirm("Start the roll?", "start this roll")):
        return 1
    body = _create(client, spec, options.name, planning.findings(plan) if plan else [])
    (err if options.output else out).print(text(f"Maintenance {body['metadata']['name']} created"))
    if options.follows:
        return attaching.see_through(client, body, options.command, frozenset(), options.output)
    if options.output:
        dump({"items": [body]}, options.output)
    return 0


def _show(spec: Json, plan: Json | None) -> None:
    if plan is None:
        err.print(warning("the webhook could not plan the roll in time, so nothing was checked"))
    else:
        for line in planning.lines(spec, plan):
            err.print(line)
    if plan is None or plan["truncated"]:
        nodes = spec["nodeNames"]
        err.print(text(f"The pool has {count(len(nodes), 'node')}: {', '.join(nodes)}"))


def _objection(spec: Json, plan: Json) -> str:
    if not plan["order"]:
        return "every node is cordoned or not Ready, and would be skipped"
    if abandoned := [each["node"] for each in plan["nodes"] if each["outcome"] == "Abandoned"]:
        return f"these drains would be abandoned: {some(abandoned)}"
    if refuses_harm(spec.get("drain", {})) and not plan["safe"]:
        return "--on-harm is refuse, and the plan is not safe"
    return ""


def _create(client: Client, spec: Json, name: str | None, shown: Sequence[Json]) -> Json:
    def warn_if_new(words: str) -> None:
        if not repeats(words, shown):
            err.print(warning(words))

    try:
        return maintenances.create(client, spec, name, warn=warn_if_new)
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
