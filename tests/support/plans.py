"""`make test-plans`: holds many plans against what then happens, and prints the tables."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial

import click

from tests.support import comparison, planners, roll_comparison
from tests.support import scene as scenes
from tests.support.scene import Scene
from webhook.sandbox.cluster import Sandbox


@click.command()
@click.option("--drains", default=0, type=click.IntRange(0), help="How many single drains.")
@click.option("--rolls", default=0, type=click.IntRange(0), help="How many whole rolls.")
@click.option("--first-seed", default=0)
@click.option("--at-once", default=4, help="Clusters that share the control plane at a time.")
@click.option("--log", type=click.File("w"), help="Write each result, with its plan, here.")
def main(drains, rolls, first_seed, at_once, log):
    def run(sandbox, number, compare, report):
        def one(seed):
            with Scene(sandbox) as scene:
                return compare(scene, seed)

        results, faults = [], []
        with ThreadPoolExecutor(at_once) as pool:
            seeds = {pool.submit(one, s): s for s in range(first_seed, first_seed + number)}
            for future in as_completed(seeds):
                if error := future.exception():
                    faults.append(f"seed {seeds[future]} could not be played: {error!r}")
                    continue
                results.append(future.result())
                if log:
                    print(json.dumps(results[-1]._asdict()), file=log, flush=True)
        return faults + report(results)

    faults, scenes.POLL_SECONDS = [], 0.3
    if drains:
        with Sandbox(start_seconds=0, stop_seconds=0, surge=True) as sandbox:
            faults += run(sandbox, drains, comparison.compare, comparison.report)
    if rolls:
        # Pods take a while to start, so that replicas which go together are seen to be down.
        limit = f"--max-concurrent-drains={4 * at_once}"
        slow = Sandbox(start_seconds=2, stop_seconds=0, surge=True, sidecar_flags=[limit])
        with slow as sandbox, contextlib.ExitStack() as stack:
            planner, cluster = planners.start(sandbox, stack.callback)
            compare = partial(roll_comparison.compare, planner=planner, cluster=cluster)
            faults += run(sandbox, rolls, compare, roll_comparison.report)
    if faults:
        raise click.ClickException("\n".join(faults))


if __name__ == "__main__":
    main()
