import os
from pathlib import Path

import click

from benchmarks import cases, console, figures, load, plan, profile, roll, scale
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
    "load": load.load,
    "scale": scale.scale,
}
CHART = Path(__file__).parents[1] / "docs/performance.svg"


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
def main(parts, repeats):
    """Measure these parts, or all of them, and print Markdown tables."""
    with Sandbox(surge=True) as sandbox:
        version = sandbox.admin.get("/version")["gitVersion"]
        print(f"Kubernetes {version}, {os.cpu_count()} cores; median (least to most) of {repeats}")
        for name, part in PARTS.items():
            if (not parts or name in parts) and (results := part(sandbox, repeats)):
                figures.draw(results, CHART)


main()
