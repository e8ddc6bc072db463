"""A scene on the three real nodes. It leaves them running, schedulable and empty."""

from tests.real import traffic
from tests.real.cluster import PATIENCE
from tests.real.isolate import APP
from tests.support.scene import Scene
from webhook.kube import paths
from webhook.sandbox import objects


class RealScene(Scene):
    def __enter__(self):
        self.nodes, self.wait_for = list(self.sandbox.nodes), self.sandbox.wait_for
        return super().__enter__()

    def __exit__(self, *_):
        super().__exit__()
        for node in self.sandbox.nodes.values():
            if not node.is_on:
                node.power_on()
            self.cordon(node.name, False)
        # The namespace's controller would get to them only after 5 s.
        for plural in ("deployments", "statefulsets"):
            self.delete(paths.within(self.name, plural, "apps/v1"))
        self.delete(paths.named("/api/v1/namespaces", self.name))
        self.wait_for("the scene's pods to go", lambda: not self.pods())
        self.sandbox.wait_until_whole()

    def template(self, app, annotations=None, serves_on=0, **spec):
        """`serves_on` is the seconds for which the application still answers after SIGTERM."""
        container = {
            "name": "app",
            "image": APP,
            "args": [str(serves_on)],
            "resources": {"requests": {"cpu": "10m"}},
        }
        return objects.template(app, annotations, containers=[container], **spec)

    def ready(self, app, replicas):
        def serving():
            return sum(pod.serving for pod in self.pods(app=app))

        self.wait_for(f"{replicas} Ready pods of {app}", lambda: serving() == replicas)
        return super().ready(app, replicas)

    def status_when(self, name, what, test, seconds=None):
        return super().status_when(name, what, test, PATIENCE)

    def service(self, app):
        """Returns its address, once that answers."""
        spec = {"selector": {"app": app}, "ports": [{"port": traffic.PORT}]}
        named = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": app}}
        address = self.create({**named, "spec": spec})["spec"]["clusterIP"]
        self.wait_for(f"the Service {app}", lambda: traffic.answers(address))
        return address

    def address_of(self, pod):
        return self.admin.get(self.path("pods", pod))["status"]["podIP"]

    def every_pod_on(self, node):
        """The names, from all namespaces."""
        pods = self.admin.items("/api/v1/pods", {"fieldSelector": f"spec.nodeName={node}"})
        return [pod["metadata"]["name"] for pod in pods]

    def boot_id(self, node):
        return self.get_node(node)["status"]["nodeInfo"]["bootID"]

    def spare_node(self):
        """One that holds none of the product's pods."""
        taken = {pod.node for pod in self.sandbox.product_pods()}
        return next(node for node in self.nodes if node not in taken)

    def leaders_node(self):
        """The node of the leader, and not of the other replica."""
        leader = self.wait_for("a leader", self.sandbox.leader)
        self.move_product(off=[leader.node], but=leader.name)
        return leader.node

    def move_product(self, off, but=None):
        """Has its pods on these nodes replaced elsewhere."""
        for node in off:
            self.cordon(node)
        while astray := [p for p in self.sandbox.product_pods() if p.node in off and p.name != but]:
            self.sandbox.kubectl("delete", "pod", "-n", self.sandbox.namespace, astray[0].name)
            self.sandbox.wait_until_whole()
        for node in off:
            self.cordon(node, False)
