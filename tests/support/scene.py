"""A test's own corner of a sandbox: a namespace, and nodes that only its pods go to."""

import contextlib
import threading
import uuid
from functools import partial

from webhook.kube import drainages, paths
from webhook.kube.client import STRATEGIC, Client
from webhook.kube.errors import ApiError
from webhook.kube.informer import Informer
from webhook.model import names
from webhook.model.meta import Raw, conditions_of
from webhook.model.node import CORDON_TAINT, Node
from webhook.model.pod import Pod
from webhook.sandbox import objects
from webhook.sandbox.waiting import wait_for

PRODUCT = f"system:serviceaccount:{names.NAMESPACE}:{names.SERVICE_ACCOUNT}"
ENDED = ("Succeeded", "Failed", "Cancelled")
EMPTY_DIR = [{"name": "scratch", "emptyDir": {}}]
TOLERATES_CORDON = [{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}]
POLL_SECONDS = 0.03  # a run of many scenes at once sets more


def until(what, look, seconds=30):
    return wait_for(what, look, seconds, every=POLL_SECONDS)


def until_status(read, what, test, seconds):
    """The first status that passes. A failure shows the last one that was read."""
    last = {}

    def look():
        last.update(status=read())
        return last["status"] if test(last["status"]) else None

    try:
        return until(what, look, seconds)
    except Exception as error:
        error.add_note(f"the status was {last.get('status')}")
        raise


def refusal(call, *args, **kwargs):
    """The error with which the API server refuses a call."""
    try:
        call(*args, **kwargs)
    except ApiError as error:
        return error
    raise AssertionError("it was allowed")


class Scene:
    def __init__(self, sandbox):
        self.sandbox, self.admin = sandbox, sandbox.admin
        self.editor = sandbox.plane.client("editor")
        self.name = f"t{uuid.uuid4().hex[:7]}"
        self.nodes = []
        self._cleanup = contextlib.ExitStack()
        self._audit_from = sandbox.plane.audit_log.stat().st_size

    def __enter__(self):
        objects.create_namespace(self.admin, self.name)
        return self

    def __exit__(self, *_):
        self._cleanup.close()
        for each in self.admin.items(paths.DRAINAGES):
            if each["spec"]["nodeName"] in self.nodes:
                self.admin.call("DELETE", paths.named(paths.DRAINAGES, each["metadata"]["name"]))

    def defer(self, undo, *args, **kwargs):
        self._cleanup.callback(undo, *args, **kwargs)

    def clear_away(self):
        """For long runs, which would otherwise slow down as the cluster fills."""
        delete_all = partial(self.admin.call, "DELETE", timeout=120)
        delete_all(paths.NODES, params={"labelSelector": f"scene={self.name}"})
        for plural in ("deployments", "statefulsets", "replicasets"):
            delete_all(paths.within(self.name, plural, "apps/v1"))
        delete_all(paths.within(self.name, "poddisruptionbudgets", "policy/v1"))
        delete_all(paths.within(self.name, "pods"), {"gracePeriodSeconds": 0})

    # Setting the scene

    def node(self, name=None, labels=None, **spec):
        name = name or f"{self.name}-{len(self.nodes)}"
        objects.create(
            self.admin, objects.node(name, {"scene": self.name, **(labels or {})}, **spec)
        )
        self.nodes.append(name)
        return name

    def create(self, obj):
        return objects.create(self.admin, obj, self.name)

    def template(self, app, annotations=None, **spec):
        return objects.template(app, annotations, **{"nodeSelector": {"scene": self.name}, **spec})

    def deploy(
        self, app, replicas=1, on=None, kind="Deployment", annotations=None, spec=None, **pod
    ):
        """Returns the pods once they are Ready, all of them on the node `on` if that is given."""
        others = [n for n in self.nodes if on not in (None, n) and not self.is_cordoned(n)]
        for node in others:
            self.cordon(node)
        size = {} if kind == "DaemonSet" else {"replicas": replicas}
        template = self.template(app, annotations, **pod)
        self.create(objects.workload(kind, template, **size, **(spec or {})))
        # The scheduler may not have seen a cordon yet.
        while astray := [pod for pod in self.ready(app, replicas) if on not in (None, pod.node)]:
            for pod in astray:
                self.admin.call("DELETE", self.path("pods", pod.name), {"gracePeriodSeconds": 0})
        for node in others:
            self.cordon(node, False)
        return self.ready(app, replicas)

    def pod(self, name, on, owner=None, annotations=None, metadata=None, wait=True, **spec):
        """A pod made directly. `owner` is the (apiVersion, kind) of an idle controller."""
        metadata = dict(metadata or {})
        if owner:
            ref = {"apiVersion": owner[0], "kind": owner[1], "name": "owner", "uid": self.name}
            metadata["ownerReferences"] = [{**ref, "controller": True}]
        self.create(
            objects.pod(name, self.template(name, annotations, nodeName=on, **spec), **metadata)
        )
        if wait:
            until(f"{name} to run", lambda: self.get_pod(name).phase == "Running")
        return name

    def budget(self, app, name=None, **spec):
        self.create(objects.budget(name or app, app, **spec))
        path = self.path("poddisruptionbudgets", name or app, "policy/v1")
        until(
            "the budget's status", lambda: self.admin.get(path)["status"].get("observedGeneration")
        )
        return path

    def volume(self, access_mode):
        """A pod's volume, on a claim that is bound."""
        size, modes = {"storage": "1Gi"}, {"accessModes": [access_mode]}
        named = {"apiVersion": "v1", "metadata": {"name": self.name}}
        spec = {**modes, "resources": {"requests": size}}
        claim = self.create({**named, "kind": "PersistentVolumeClaim", "spec": spec})["metadata"]
        ref = {key: claim[key] for key in ("namespace", "name", "uid")}
        spec = {**modes, "capacity": size, "hostPath": {"path": "/data"}, "claimRef": ref}
        objects.create(self.admin, {**named, "kind": "PersistentVolume", "spec": spec})
        return {"name": "data", "persistentVolumeClaim": {"claimName": self.name}}

    def attach(self, node, volume):
        """A VolumeAttachment, which stays until the returned path is deleted."""
        name, source = f"{node}-{volume}", {"persistentVolumeName": volume}
        spec = {"attacher": "example.com", "nodeName": node, "source": source}
        self.admin.post(paths.ATTACHMENTS, {"metadata": {"name": name}, "spec": spec})
        return paths.named(paths.ATTACHMENTS, name)

    def job(self, app, **spec):
        """Returns its one pod, once that is Ready."""
        spec = {"template": self.template(app, restartPolicy="Never"), **spec}
        self.create(
            {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": app}, "spec": spec}
        )
        return self.ready(app, 1)

    def held(self, on, app="held"):
        """A pod that no drain can move until the budget at the returned path is deleted."""
        self.deploy(app, on=on)
        return self.budget(app, minAvailable=1)

    def crowd(self, on):
        """More pods than a plan can list. Long names get there with few."""
        self.defer(self.clear_away)
        owner, metadata = ("example.com/v1", "K" * 250), {"labels": {}}
        for number in range(250):
            self.pod(f"{number}-{'p' * 240}", on, owner, metadata=metadata, wait=False)

    def cordon(self, node, unschedulable=True):
        self.admin.patch(
            paths.named(paths.NODES, node), {"spec": {"unschedulable": unschedulable or None}}
        )
        self.await_taint(node)

    def await_taint(self, node):
        """Until the cordon's taint has come or gone with it."""

        def follows():
            seen = Node.parse(self.get_node(node))
            return (CORDON_TAINT in seen.taints) == seen.unschedulable

        until(f"the taint to follow the cordon of {node}", follows)

    def set_conditions(self, node, **statuses):
        conditions = [{"type": kind, "status": status} for kind, status in statuses.items()]
        path = f"{paths.named(paths.NODES, node)}/status"
        self.admin.patch(path, {"status": {"conditions": conditions}}, STRATEGIC)

    def set_phase(self, pod, phase):
        self.admin.patch(
            f"{self.path('pods', pod)}/status", {"status": {"phase": phase}}, STRATEGIC
        )

    def annotate_pod(self, pod, key, value):
        self.admin.patch(self.path("pods", pod), {"metadata": {"annotations": {key: value}}})

    def delete(self, path, **options):
        self.admin.call("DELETE", path, options or None)

    def user(self, name, rules):
        """A real user with just these cluster-wide rules. Returns the name of its kubeconfig."""
        user = f"{self.name}-{name}"
        self.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": rules}
        objects.create(self.admin, {**role, "metadata": {"name": user}})
        subject = {"kind": "ServiceAccount", "name": name, "namespace": self.name}
        objects.create(self.admin, objects.binding(user, user, subject))
        self.sandbox.plane.kubeconfig(user, self.sandbox.token_of(self.name, name))
        review = {"spec": {"namespace": "default"}}
        path, client = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", self.client(user)
        until(
            "the binding to take effect",
            lambda: all(r in client.post(path, review)["status"]["resourceRules"] for r in rules),
        )
        return user

    def client(self, user) -> Client:
        return self.sandbox.plane.client(user)

    # Acting as drainage-editor

    def drain(self, node, name=None, **spec):
        return drainages.create(self.editor, {"nodeName": node, **spec}, name)["metadata"]["name"]

    def plan(self, node, **spec):
        return drainages.plan(self.editor, {"nodeName": node, **spec})

    def cancel(self, drainage):
        drainages.annotate(self.editor, drainage, names.CANCEL)

    def uncordon(self, drainage, user="editor"):
        """Returns the sidecar's answer."""
        drainages.annotate(self.client(user), drainage, names.UNCORDON)
        return until("an answer", lambda: conditions_of(self.drainage(drainage)).get("Uncordoned"))

    # Looking

    def path(self, plural, name, group_version="v1"):
        return paths.named(paths.within(self.name, plural, group_version), name)

    def drainage(self, name):
        return self.admin.get(paths.named(paths.DRAINAGES, name))

    def status(self, name):
        return self.drainage(name).get("status", {})

    def status_when(self, name, what, test, seconds=30):
        return until_status(lambda: self.status(name), what, test, seconds)

    def reaches(self, name, phase, seconds=30):
        """Fails at once if it ends otherwise."""
        stops = {phase} if phase == "Cancelled" else {phase, *ENDED}
        status = self.status_when(name, phase, lambda s: s.get("phase") in stops, seconds)
        assert status["phase"] == phase, status
        return status

    def fails(self, name, reason):
        """Returns the message."""
        finished = self.reaches(name, "Failed")["conditions"][-1]
        assert (finished["type"], finished["reason"]) == ("Finished", reason), finished
        return finished["message"]

    def blocker(self, name, reason, saying=""):
        def found(status):
            blockers = status.get("blockers", ())
            return [b for b in blockers if b["reason"] == reason and saying in b["message"]]

        return found(self.status_when(name, f"a blocker {reason} that says {saying!r}", found))[0]

    def get_node(self, name):
        return self.admin.get(paths.named(paths.NODES, name))

    def is_cordoned(self, node):
        return self.get_node(node)["spec"].get("unschedulable", False)

    def marks(self, node):
        """The product's label and conditions on a node."""
        obj = self.get_node(node)
        found = {k: c["status"] for k, c in conditions_of(obj).items() if k != "Ready"}
        label = obj["metadata"]["labels"].get(names.CORDONED_BY)
        return {**found, **({"cordoned-by": label} if label else {})}

    def get_pod(self, name):
        obj = self.admin.find(self.path("pods", name))
        return obj and Pod.parse(obj)

    def pods(self, on=None, app=None):
        pods = map(Pod.parse, self.admin.items(paths.within(self.name, "pods")))
        return [p for p in pods if on in (None, p.node) and app in (None, p.labels.get("app"))]

    def ready(self, app, replicas):
        def look():
            serving = [pod for pod in self.pods(app=app) if pod.serving]
            return serving if len(serving) == replicas else None

        return until(f"{replicas} Ready pods of {app}", look, 60)

    def requests(self):
        """The audit log's entries for the product since the scene began."""
        entries = self.sandbox.plane.audit(self._audit_from)
        return [each for each in entries if each["user"].get("username") == PRODUCT]

    def evictions(self, code=None):
        """The names of the pods that the product has tried to evict here, in order."""
        return [
            ref["name"]
            for each in self.requests()
            if (ref := each.get("objectRef", {})).get("subresource") == "eviction"
            and ref["namespace"] == self.name
            and code in (None, each["responseStatus"]["code"])
        ]

    def events(self, drainage):
        params = {"fieldSelector": f"involvedObject.name={drainage}"}
        found = self.admin.items(paths.within("default", "events"), params)
        return [each["reason"] for each in sorted(found, key=lambda e: e["metadata"]["name"])]

    def states(self, path):
        """A list that grows with every state of the collection's objects from now on."""
        seen = []
        informer = Informer(
            self.admin, path, Raw.parse, None, lambda _, new: new and seen.append(new.body)
        )
        self.defer(informer.start().stop)
        assert informer.synced.wait(30)
        return seen

    def ready_counts(self, app):
        """A list that grows with the number of serving pods after each change from now on."""
        counts, lock = [], threading.Lock()

        def note(old, new):
            with lock:
                counts.append(sum(Pod.parse(each.body).serving for each in informer.values()))

        params = {"labelSelector": f"app={app}"}
        informer = Informer(self.admin, paths.within(self.name, "pods"), Raw.parse, params, note)
        self.defer(informer.start().stop)
        until("the watch", lambda: counts)
        return counts
