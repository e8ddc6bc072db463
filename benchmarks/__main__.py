import os
from pathlib import Path

import click

from benchmarks import (
    admission,
    cases,
    console,
    figures,
    load,
    plan,
    pools,
    profile,
    roll,
    scale,
    unattended,
)
from webhook.sandbox.binaries import DEFAULT_VERSION
from webhook.sandbox.cluster import Sandbox

PARTS = {
    "speed": cases.speed,
    "profile": profile.profile,
    "reaction": cases.reaction,
    "strategies": cases.strategies,
    "failover": cases.failover,
    "plan": plan.plan,
    "roll": roll.roll,
    "console": console.console,
}
WITH_OWN_SANDBOX = {
    "admission": admission.admission,
    "load": load.load,
    "scale": scale.scale,
    "pools": pools.pools,
    "records": pools.records,
    "policies": pools.policies,
    "notices": unattended.notices,
    "signalling": unattended.signalling,
}
CHART = Path(__file__).parents[1] / "docs/performance.svg"


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS, *WITH_OWN_SANDBOX]))
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
def main(parts, repeats):
    """Measure these parts, or all of them, and print Markdown tables."""
    parts = parts or [*PARTS, *WITH_OWN_SANDBOX]
    print(
        f"Kubernetes {DEFAULT_VERSION}, {os.cpu_count()} cores; median (least to most) of {repeats}"
    )
    if shared := [part for name, part in PARTS.items() if name in parts]:
        with Sandbox(surge=True) as sandbox:
            for part in shared:
                if results := part(sandbox, repeats):
                    figures.draw(results, CHART)
    for name, part in WITH_OWN_SANDBOX.items():
        if name in parts:
            part(repeats)


main()
