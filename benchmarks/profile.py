"""Which program the processor's time goes to during a drain."""

import os
import time
from pathlib import Path
from statistics import median

from benchmarks import runs
from benchmarks.cases import SPEED
from benchmarks.figures import family, row, table

PROGRAMS = {
    "API server": ["kube-apiserver"],
    "etcd": ["etcd"],
    "Controllers and scheduler": ["kube-controller-manager", "kube-scheduler"],
    "Simulated kubelets": ["kubelets"],
    "Sidecar": ["sidecar-0"],
    "Webhook": ["webhook-0"],
}


def cpu_seconds(sandbox, names):
    pids = [pid for name in names for pid in family(sandbox, name)]
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    ticks = sum(int(fields[11]) + int(fields[12]) for fields in stats)  # utime and stime
    return ticks / os.sysconf("SC_CLK_TCK")


def busy_cores(sandbox, seconds=4):
    """How many cores all the programs keep busy over the next seconds."""
    names = [name for names in PROGRAMS.values() for name in names]
    before = cpu_seconds(sandbox, names)
    time.sleep(seconds)
    return (cpu_seconds(sandbox, names) - before) / seconds


def sample(sandbox, build):
    """The drain's seconds, then each program's."""
    with runs.stage(sandbox) as scene:
        nodes = build(scene)
        before = [cpu_seconds(sandbox, names) for names in PROGRAMS.values()]
        seconds = runs.product(scene, nodes).seconds
        after = [cpu_seconds(sandbox, names) for names in PROGRAMS.values()]
    return [seconds, *(end - start for start, end in zip(before, after, strict=True))]


def medians(sandbox, build, repeats):
    samples = [sample(sandbox, build) for _ in range(repeats)]
    return [median(column) for column in zip(*samples, strict=True)]


def report(cases):
    """`cases` is {title: medians}."""
    table("CPU seconds", "Elapsed", *PROGRAMS)
    for title, seconds in cases.items():
        row(title, *(f"{each:.2f}" for each in seconds))


def profile(sandbox, repeats):
    cases = list(SPEED)[:2]
    report({case: medians(sandbox, SPEED[case], repeats) for case in cases})
