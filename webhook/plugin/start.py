"""`start`: check every node, ask, and only then drain."""

import contextlib
from collections.abc import Sequence

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.spec import FIELDS, Spec
from webhook.model.text import count
from webhook.plugin import lookups
from webhook.plugin.batch import INTERRUPTED, Batch
from webhook.plugin.errors import Problem
from webhook.plugin.findings import finding_line
from webhook.plugin.job import Job, Options
from webhook.plugin.plan import headline
from webhook.plugin.previews import Preview, preview_all, refuses_harm
from webhook.plugin.screen import confirm, dump, err, out, text, warning
from webhook.plugin.uncordon import offer_uncordon
from webhook.policy.admission.reason import with_clean_reason
from webhook.policy.marks import is_drained
from webhook.policy.outcome import is_fully_drained


def run(client: Client, nodes: Sequence[str], options: Options) -> int:
    if options.name and len(nodes) > 1:
        raise Problem(f"--name names one Drainage, but there are {len(nodes)} nodes; leave it out")
    if earlier := _earlier_run(client, nodes[0], options):
        job = Job(client, Preview(nodes[0], None, ()), options, earlier)
        return _carry_out(client, [job], options)
    if options.skips_cordoned and not (nodes := _without_cordoned(client, nodes)):
        return 1
    previews = preview_all(client, nodes, options.spec, options.name)
    for each in previews:
        _show_findings(each)
    unsafe = [each.node for each in previews if not each.is_safe]
    if unsafe and refuses_harm(options.spec):
        why = "--on-harm is refuse, and these are not safe"
        err.print(text(f"No drain was started, as {why}: {', '.join(unsafe)}"))
        return 1
    if len(previews) > 1 and not _may_start_several(previews, options):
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


def _show_findings(preview: Preview) -> None:
    if preview.plan and preview.findings:
        err.print(headline(preview.plan))
        for each in preview.findings:
            err.print(text("", indent=2) + finding_line(each))
    for words in preview.warnings:
        if not preview.repeats_plan(words):
            err.print(warning(f"{preview.node}: {words}"))


def _may_start_several(previews: Sequence[Preview], options: Options) -> bool:
    abandoned = [p.node for p in previews if p.plan and p.plan["outcome"] == "Abandoned"]
    if abandoned:
        err.print(
            text(f"No drain was started, as these would be abandoned: {', '.join(abandoned)}")
        )
        return False
    err.print(text("For a pool, `kubectl drainage roll` goes on even if this command stops."))
    if options.yes:
        return True
    nodes = [each.node for each in previews]
    at_once = options.parallel if options.follows else len(nodes)
    err.print(text(f"{count(len(nodes), 'node')}, {at_once} at a time: {', '.join(nodes)}"))
    return confirm("Drain them?", "drain these nodes")


def _carry_out(client: Client, jobs: Sequence[Job], options: Options) -> int:
    console = err if options.output else out
    batch = Batch(jobs)
    code = batch.follow(console, options.parallel) if options.follows else batch.create(console)
    for job in jobs:
        if job.body and job.exit_code and code != INTERRUPTED:
            with contextlib.suppress(ApiError):  # only a hint, which must not hide the result
                offer_uncordon(client, Drainage.parse(job.body), console)
    if options.output:
        dump({"items": [job.body for job in jobs if job.body]}, options.output)
    return code
