"""`start`: check every node, ask, and only then drain."""

import contextlib
from collections.abc import Sequence

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Then
from webhook.model.meta import Json
from webhook.model.spec import FIELDS, Spec
from webhook.model.text import count
from webhook.plugin.cluster import lookups
from webhook.plugin.cluster.batch import INTERRUPTED, Batch
from webhook.plugin.cluster.job import Job, Options
from webhook.plugin.cluster.previews import Preview, preview_all, refuses_harm
from webhook.plugin.cluster.uncordon import offer_uncordon
from webhook.plugin.errors import Problem
from webhook.plugin.rolls import planning
from webhook.plugin.show.findings import finding_line
from webhook.plugin.show.plan import finding_lines
from webhook.plugin.show.screen import confirm, dump, err, out, text, warning
from webhook.policy.admission.reason import with_clean_reason
from webhook.policy.marks import is_drained
from webhook.policy.outcome import is_fully_drained


def run(client: Client, nodes: Sequence[str], options: Options) -> int:
    if options.name and len(nodes) > 1:
        raise Problem(f"--name names one Drainage, but there are {len(nodes)} nodes; leave it out")
    if earlier := _earlier_run(client, nodes[0], options):
        return _follow_earlier(client, earlier, options)
    if options.skips_cordoned and not (nodes := _without_cordoned(client, nodes)):
        return 1
    previews = preview_all(client, nodes, options.spec, options.name)
    for each in previews:
        for line in finding_lines(each):
            err.print(line)
    unsafe = [each.node for each in previews if not each.is_safe]
    if unsafe and refuses_harm(options.spec):
        why = "--on-harm is refuse, and these are not safe"
        err.print(text(f"No drain was started, as {why}: {', '.join(unsafe)}"))
        return 1
    if len(previews) > 1 and not _may_start_several(client, previews, options):
        return 1
    return _carry_out(client, [Job(client, each, options) for each in previews], options)


def _earlier_run(client: Client, node: str, options: Options) -> Json | None:
    """The Drainage that an earlier run with this `--name` made. It must be the very same drain."""
    body = lookups.find(client, paths.DRAINAGES, options.name or "")
    if body is None:
        return None
    spec = {**options.spec, "nodeName": node}
    earlier, asked = Drainage.parse(body), Spec.parse(with_clean_reason(spec, None) or spec)
    differing = [f for f in FIELDS.values() if earlier.spec.value(f.name) != asked.value(f.name)]
    if differing:
        which = ", ".join(field.flag or "node" for field in differing)
        raise Problem(f"Drainage {earlier.name} exists with another {which}; use another --name")
    if earlier.status.outcome == "Succeeded" and _is_undone(client, earlier):
        raise Problem(
            f"Drainage {earlier.name} has ended, and {node} has been uncordoned since; "
            "use another --name to drain it again"
        )
    return body


def _follow_earlier(client: Client, body: Json, options: Options) -> int:
    earlier = Drainage.parse(body)
    node = earlier.spec.node_name
    if options.follows:
        err.print(text(f"Following Drainage {earlier.name}, which an earlier run made"))
    code = _carry_out(client, [Job(client, Preview(node, None, ()), options, body)], options)
    if code == 1 or earlier.status.phase.ended:
        err.print(text(f"No new drain was started; use another --name to drain {node} again"))
    return code


def _is_undone(client: Client, succeeded: Drainage) -> bool:
    node = lookups.visible_node(client, succeeded.spec.node_name)
    if node is None:
        return False
    if is_fully_drained(succeeded.spec, succeeded.status):
        return not is_drained(node)
    return not node.unschedulable


def _without_cordoned(client: Client, nodes: Sequence[str]) -> list[str]:
    cordoned = lookups.cordoned_nodes(client) or set()
    if skipped := [node for node in nodes if node in cordoned]:
        why = "since --exec lifts no cordon that it finds"
        err.print(text(f"Skipped as already cordoned, {why}: {', '.join(skipped)}"))
    return [node for node in nodes if node not in cordoned]


def _may_start_several(client: Client, previews: Sequence[Preview], options: Options) -> bool:
    abandoned = [p.node for p in previews if p.plan and p.plan["outcome"] == "Abandoned"]
    if abandoned:
        err.print(
            text(f"No drain was started, as these would be abandoned: {', '.join(abandoned)}")
        )
        return False
    nodes = [each.node for each in previews]
    at_once = min(options.parallel, len(nodes)) if options.follows else len(nodes)
    then = Then.AWAIT_RELEASE if options.command else Then.STAY_CORDONED
    together = planning.together(client, nodes, options.spec, at_once, then)
    _show_together(together, at_once, previews)
    if refuses_harm(options.spec) and (why := _objection(together, at_once)):
        err.print(text(f"No drain was started, as --on-harm is refuse, and {why}"))
        return False
    err.print(text("For a pool, `kubectl drainage roll` goes on even if this command stops."))
    if options.yes:
        return True
    err.print(text(f"{count(len(nodes), 'node')}, {at_once} at a time: {', '.join(nodes)}"))
    return confirm("Drain them?", "drain these nodes")


def _show_together(together: planning.Together, at_once: int, alone: Sequence[Preview]) -> None:
    """With the findings that no node has by itself."""
    err.print(together.line(f"Together, {at_once} at a time"), soft_wrap=True)
    if together.plan is None:
        err.print(warning("the nodes were planned one at a time, each as if no other were to go"))
        return
    shown = {finding["message"] for each in alone for finding in each.findings}
    for node in together.plan["nodes"]:
        for finding in node["findings"]:
            if finding["message"] not in shown:
                err.print(text(f"{node['node']}:", indent=2) + " " + finding_line(finding))


def _objection(together: planning.Together, at_once: int) -> str:
    """One at a time needs no such plan: the webhook judges each drain as it is created."""
    if together.safe is False:
        return "these nodes are not safe together; see to the findings, or drain fewer nodes"
    if together.safe is None and at_once > 1:
        return (
            f"it is unknown whether {at_once} at a time is safe; "
            "leave out --parallel and --no-wait to drain one at a time"
        )
    return ""


def _carry_out(client: Client, jobs: Sequence[Job], options: Options) -> int:
    console = err if options.output else out
    batch = Batch(jobs)
    code = batch.follow(console, options.parallel) if options.follows else batch.create(console)
    for job in jobs:
        if job.body and job.exit_code is not None and code not in (0, INTERRUPTED):
            with contextlib.suppress(ApiError):  # only a hint, which must not hide the result
                offer_uncordon(client, Drainage.parse(job.body), console)
    if options.output:
        dump({"items": [job.body for job in jobs if job.body]}, options.output)
    return code
