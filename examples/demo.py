"""`make demo`: a real control plane, two refusals, a plan, two drains, a roll and a policy."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from webhook.sandbox import seed
from webhook.sandbox.cluster import Sandbox

FILE = "examples/Drainage-test.yaml"
NAME = "192.168.1.67-1721616409999"
POLICY = "maintenancepolicy/reboots"
PODS_LEFT = f"get pods -n shop --field-selector spec.nodeName={seed.FIRST}"


def demo(sandbox):
    """Runs each step as its user, and stops at the first that does not go as planned."""

    def show(title, user, *commands, exits=0, stdin=""):
        print(f"\n# {title}")
        for command in commands:
            line = command if command.startswith("sandbox-") else f"kubectl {command}"
            print(f"{user}$ {line}", flush=True)
            code = subprocess.run(
                shlex.split(line),
                env=sandbox.environment(user),
                input=stdin.encode(),
                stderr=subprocess.STDOUT,
            ).returncode
            if code != exits:
                sys.exit(f"That should have exited with {exits}, not {code}.")

    mistyped = Path(FILE).read_text().replace("nodeName: 192.168.1.67", "nodeName: 192.168.167")
    show(
        "1. A Drainage is a request to drain a node. A viewer may not create one.",
        "viewer",
        f"create -f {FILE}",
        exits=1,
    )
    show(
        "2. An editor may, but the webhook checks it first. Here the node's name is mistyped.",
        "editor",
        "create -f -",
        exits=1,
        stdin=mistyped,
    )
    show(
        "3. A plan changes nothing. This drain would be abandoned, because three pods stop it.",
        "editor",
        f"drainage plan {seed.FIRST}",
        exits=1,
    )
    show(
        "4. The file has force: true, so the drain goes ahead, with a warning for each harm.",
        "editor",
        f"create -f {FILE}",
        f"wait drainage/{NAME} --for=jsonpath={{.status.phase}}=Succeeded --timeout=90s",
        "get drainages",
    )
    show("5. Only the DaemonSet's pod is left on the node.", "admin", PODS_LEFT)
    show(
        "6. Surge starts each replacement before it evicts a pod. Only app=api is moved.",
        "editor",
        f"drainage start {seed.SECOND} --strategy=Surge --pod-selector=app=api",
    )
    show(
        "7. A roll drains, reboots and uncordons a pool, one node at a time and zone by zone.",
        "editor",
        f"drainage {seed.ROLL} --yes",
    )
    show(
        "8. A policy does the same unattended, whenever a node asks for a reboot. Here web-2 asks.",
        "rebooter",
        "apply -f examples/unattended/demo.yaml",
        "sandbox-reboot --required web-2",
        f"wait {POLICY} --for=jsonpath={{.status.nodes[0].state}}=Done --timeout=90s",
        f"get {POLICY}",
        "drainage history policy/reboots",
    )


if __name__ == "__main__":
    os.chdir(Path(__file__).parents[1])
    print(
        "Starting etcd, Kubernetes and Drainage on loopback. The kubelets are simulated.",
        flush=True,
    )
    with Sandbox(start_seconds=0.5, stop_seconds=0.5, surge=True, agent=True) as running:
        seed.seed(running.admin)
        demo(running)
    print("\nThe cluster is gone. To try it yourself, run `make sandbox` (docs/tutorial.md).")
