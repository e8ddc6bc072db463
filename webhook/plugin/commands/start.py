from typing import Any

import click

from webhook.model.spec import FIELDS
from webhook.plugin import flags, spec_flags
from webhook.plugin.commands.shared import (
    Names,
    given_order,
    name_argument,
    open_client,
    order_options,
)
from webhook.plugin.errors import Problem


@flags.command
@name_argument("nodes", -1)
@flags.selector
@spec_flags.options(FIELDS.values())
@click.option("--parallel", type=click.IntRange(1), help="Nodes at a time.  [default: 1]")
@order_options
def start(nodes: Names, selector: str | None, parallel: int | None, **given: Any) -> int:
    """Drain nodes and follow them. Exits with 0 only if no pod or volume is left behind.

    With --then or --exec, it follows each node until that is done. A second run with the same
    --name follows the first. For a pool, see also roll.
    """
    from webhook.plugin.cluster import previews, starting, targets

    order = given_order(**given, parallel=parallel or 1)
    if order.no_wait and parallel:
        raise Problem("--parallel needs to follow the drains; leave out --no-wait")
    if click.get_current_context().meta.get("reboots") and not order.work:
        raise Problem("--reboots describes the command of --exec; add that, or use --then")
    if order.work and order.spec.get("podSelector", "").strip():
        raise Problem("--exec needs a fully drained node; leave out --pod-selector")
    client = open_client()
    chosen = targets.choose_nodes(client, nodes, selector)
    if not order.dry_run:
        return starting.run(client, chosen, order, by_selector=bool(selector))
    return previews.run(client, chosen, spec_flags.given_spec(), False, order.output)
