"""The sandbox's control plane with three real nodes, and the product installed from its image."""

import json
import os
from datetime import UTC, datetime, timedelta

from tests.image.building import PRODUCT
from tests.real import cgroups, isolate, network
from tests.real.nodes import Node
from webhook.kube import drainages, paths
from webhook.model.meta import conditions_of
from webhook.model.pod import Pod
from webhook.sandbox import objects
from webhook.sandbox.cluster import Sandbox
from webhook.sandbox.control_plane import ControlPlane
from webhook.sandbox.processes import Processes
from webhook.tls.issuing import issue

# The same image under the second name that node.sh gives it, to upgrade to.
NEXT = "localhost/drainage:next"
# The longest wait. A whole cluster shares the machine's cores, perhaps with other work.
PATIENCE = 300
# Where a control plane for real nodes differs from the sandbox's. None leaves the default.
FLAGS = {
    "kube-apiserver": {
        "--bind-address": network.API_SERVER,
        "--advertise-address": network.API_SERVER,
        "--service-cluster-ip-range": network.SERVICES,
        "--endpoint-reconciler-type": None,
        "--disable-admission-plugins": None,
    },
    "kube-controller-manager": {"--controllers": None},
}


class RealControlPlane(ControlPlane):
    def start(self):
        self.server = f"https://{network.API_SERVER}:{self.port}"
        # Pods know the API server by its Service, and the kubeconfigs expect that name too.
        self.tls = issue(network.API_SERVICE, datetime.now(UTC), timedelta(days=365))
        self._write_files()
        self.etcd_url = "http://127.0.0.1:2379"  # its default, which is free in our own network
        self._run("etcd")
        self.start_api_server()

    def kubeconfig(self, user):
        path = self._folder / f"{user}.kubeconfig"
        if not path.exists():
            config = json.loads(super().kubeconfig(user).read_text())
            config["clusters"][0]["cluster"]["tls-server-name"] = network.API_SERVICE
            path.write_text(json.dumps(config))
        return path

    def _run(self, program, *flags):
        changes = FLAGS.get(program, {})
        kept = [flag for flag in flags if flag.partition("=")[0] not in changes]
        super()._run(program, *kept, *(f"{k}={v}" for k, v in changes.items() if v))


class RealCluster(Sandbox):
    def __enter__(self):
        network.set_up()
        self.processes = Processes()
        try:
            self.plane = RealControlPlane(self.binaries, self.processes)
            self.plane.start()
            self.admin = self.plane.client("admin")
            self._start_nodes(json.loads(os.environ[isolate.VARIABLE]))
            self.install()
            editor = {"kind": "User", "name": "editor"}
            objects.create(self.admin, objects.binding("editor", "drainage-editor", editor))
            self.wait_until_whole()
        except BaseException:
            self.processes.close()
            raise
        return self

    def wait_for(self, what, look):
        return self.processes.wait_for(what, look, PATIENCE)

    def install(self, image=PRODUCT, flags=()):
        """As the README says, with Surge."""
        manifests = self.kubectl("drainage", "manifests", "--image", image, "--surge", *flags)
        self.kubectl("apply", "-f", "-", stdin=manifests.stdout)

    def wait_until_whole(self):
        """Every node is Ready, both replicas serve, one leads, and the webhook answers."""
        self._wait_for_nodes()
        self.wait_for(
            "the product's pods",
            lambda: [pod.serving for pod in self.product_pods()] == [True, True],
        )
        self.wait_for("a leader", self.leader)
        editor, spec = self.plane.client("editor"), {"nodeName": next(iter(self.nodes))}
        self.wait_for("the webhook", lambda: drainages.create(editor, spec, dry_run=True))

    def is_ready(self, node):
        ready = conditions_of(self.admin.get(paths.named(paths.NODES, node))).get("Ready")
        return bool(ready) and ready["status"] == "True"

    def product_pods(self):
        return list(map(Pod.parse, self.admin.items(paths.within(self.namespace, "pods"))))

    def leader(self):
        """The pod that holds the Lease, or None."""
        leases = self.admin.items(paths.within(self.namespace, "leases", "coordination.k8s.io/v1"))
        holders = [lease["spec"].get("holderIdentity", "").partition("_")[0] for lease in leases]
        return next((pod for pod in self.product_pods() if pod.name in holders), None)

    def _start_nodes(self, given):
        kubeconfig = self.plane.kubeconfig("kubelets")
        kube_proxy = {
            "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
            "kind": "KubeProxyConfiguration",
            "clientConnection": {"kubeconfig": str(kubeconfig)},
            "clusterCIDR": network.PODS,
            "conntrack": {"maxPerCore": 0},  # or it would set the machine's limit
            "oomScoreAdj": 0,
        }
        (self.processes.folder / "kube-proxy.json").write_text(json.dumps(kube_proxy))
        # The scheduler weighs a cgroup as one process, and this one holds three machines' worth.
        for group in cgroups.create(given["cgroup"]):
            if (shares := group / "cpu.shares").exists():
                shares.write_text(str(4 * 1024))
        nodes = [Node(number, self.processes, kubeconfig, given) for number in (1, 2, 3)]
        self.nodes = {node.name: node for node in nodes}
        for node in nodes:
            node.power_on()
        self._wait_for_nodes()
        # For the API server's calls to the webhook, and the tests' to Services. It wants a Node.
        command = ["kube-proxy", "--config=kube-proxy.json", f"--hostname-override={nodes[0].name}"]
        self.processes.start("kube-proxy", command)

    def _wait_for_nodes(self):
        self.wait_for("the nodes to be Ready", lambda: all(map(self.is_ready, self.nodes)))
