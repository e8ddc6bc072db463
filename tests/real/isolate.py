"""Runs a Python module where it can have real nodes: `python -m tests.real.isolate pytest ...`.

It first fetches and builds what the nodes need. The module then runs in new network, mount and PID
namespaces, with its files in memory, so that the kernel takes all of it away however it ends.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.image.building import BASE, PRODUCT, UNSHARE, Builder
from tests.real import cgroups
from tests.support import debian
from webhook.sandbox import binaries

APP, ETCD, PATRONI = "localhost/app:test", "localhost/etcd:test", "localhost/patroni:test"
# How the module hears of the images, the CNI plugins and the name of the nodes' cgroup.
VARIABLE = "DRAINAGE_REAL_NODES"
PACKAGES = ["containerd", "runc", "containernetworking-plugins", "iptables", "conntrack"]
# The shell stays as the first process, which has to collect orphans.
INSIDE = """
mount -t tmpfs tmpfs "$TMPDIR"
mount -t tmpfs tmpfs /run
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
"$@"
exit
"""


def check_machine():
    if sys.platform != "linux" or os.geteuid() != 0:
        sys.exit("Real nodes need root on Linux; use sudo, in a Linux VM if need be.")
    if not cgroups.own():
        sys.exit("Real nodes need cgroup v1; boot a VM with systemd.unified_cgroup_hierarchy=0.")
    needed = ("apt-get", "gcc", "ip", "setpriv", "unshare", "dbus-daemon")
    if missing := [name for name in needed if not shutil.which(name)]:
        sys.exit(f"Real nodes need {', '.join(missing)} on PATH; see docs/development.md.")


def build_images():
    """Returns the archives that every node imports, and those of Patroni and plain Debian."""
    print("Building the images. The first time takes some minutes.", file=sys.stderr)
    builder = Builder()
    builder.product()
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("app.c")
        builder.run("gcc", "-static", "-O2", "-o", f"{folder}/entrypoint", source)
        builder.from_folder(APP, Path(folder))
        shutil.copy(binaries.fetch() / "etcd", f"{folder}/entrypoint")
        builder.from_folder(ETCD, Path(folder))
    builder.debian_image(PATRONI, ["patroni", "postgresql-15"])
    builder.base()
    archives = [str(builder.export(name)) for name in (APP, ETCD, PRODUCT)]
    patroni, base = (str(builder.export(name)) for name in (PATRONI, BASE))
    return {"images": archives, "patroni": patroni, "debian": base}


def prepare(cgroup):
    """Returns the module's environment."""
    root = debian.unpack("containerd", PACKAGES)
    # Installing the package would make these links.
    for name in ("iptables", "iptables-save", "iptables-restore"):
        if not (link := root / "usr/sbin" / name).exists():
            link.symlink_to("xtables-nft-multi")
    environment = debian.environment(root)
    environment["PATH"] = os.pathsep.join([str(binaries.fetch()), environment["PATH"]])
    mount_point = binaries.cache() / "real-nodes"
    mount_point.mkdir(exist_ok=True)
    given = {**build_images(), "cni": f"{root}/usr/lib/cni", "cgroup": cgroup}
    return {
        **{k: v for k, v in environment.items() if not k.lower().endswith("_proxy")},
        "XTABLES_LIBDIR": str(debian.libraries(root) / "xtables"),
        "TMPDIR": str(mount_point),
        VARIABLE: json.dumps(given),
    }


def main(arguments):
    check_machine()
    cgroup = f"drainage-{os.getpid()}"
    environment = prepare(cgroup)
    # Cgroups outlive namespaces. This removes them, even after a SIGKILL to us.
    remover = [sys.executable, "-m", cgroups.__name__, cgroup]
    with subprocess.Popen(remover, stdin=subprocess.PIPE, start_new_session=True):
        module = [sys.executable, "-m", *arguments]
        command = [*UNSHARE, "--net", "bash", "-ec", INSIDE, "-", *module]
        return subprocess.call(command, env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
