"""A Pod, reduced to what a drain asks of it."""

import json
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from webhook.model import names
from webhook.model.meta import Json, Resource, conditions_of, identity, labels_of, parse_time
from webhook.model.placement import Placement
from webhook.model.pod_marks import PodMarks
from webhook.model.workload import WorkloadId

# The priority of system-cluster-critical; system-node-critical is higher still.
_SYSTEM_CRITICAL = 2_000_000_000
_EVICTED = "EvictionByEvictionAPI"
# Inline volumes that attach to one node at a time.
_DISKS = frozenset(
    {"awsElasticBlockStore", "azureDisk", "cinder", "fc", "gcePersistentDisk", "iscsi", "rbd"}
    | {"portworxVolume", "vsphereVolume"}
)


class Owner(NamedTuple):
    group: str
    kind: str
    name: str
    uid: str
    version: str = "v1"


class Release(NamedTuple):
    """The record of how to give a released pod back to its ReplicaSet."""

    drainage_uid: str
    replica_set: str
    replica_set_uid: str
    template_hash: str

    def annotation(self, pod_uid: str) -> str:
        return json.dumps(
            {
                "podUID": pod_uid,
                "replicaSet": self.replica_set,
                "replicaSetUID": self.replica_set_uid,
                "podTemplateHash": self.template_hash,
            }
        )


@dataclass(frozen=True, slots=True)
class Pod(Resource):
    node: str
    created: float
    labels: Mapping[str, str]
    owner: Owner | None  # for a released pod, its former controller
    workload: WorkloadId  # the pod itself if it has no controller
    release: Release | None
    adopted: bool  # whether a controller holds it now
    phase: str
    ready: bool
    ready_since: float
    evicted_at: float  # 0 unless the API server has noted an eviction on it
    marks: PodMarks
    gone_by: float | None  # the end of its grace period, once it is terminating
    finalizers: tuple[str, ...]
    mirror: bool
    own: bool  # the product's own pod
    critical: bool
    empty_dirs: tuple[str, ...]  # their names
    claims: tuple[str, ...]
    ephemeral_claims: tuple[str, ...]  # those that are made with the pod, and go with it
    has_disk: bool
    placement: Placement
    unschedulable: bool
    trouble: str  # the scheduler's or the kubelet's words on why it is not Ready
    runs_to_completion: bool = False
    started_at: float = 0  # of the container that has run longest, by its node's clock

    @property
    def token(self) -> str:
        """48 random bits: enough to tell a node's pods apart, at a third of the UID's size."""
        return self.uid[-12:]

    @property
    def owner_name(self) -> str:
        return f"{self.workload.kind}/{self.workload.name}" if self.owner else ""

    @property
    def all_claims(self) -> tuple[str, ...]:
        return self.claims + self.ephemeral_claims

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def terminating(self) -> bool:
        return self.gone_by is not None

    @property
    def daemon(self) -> bool:
        return self.owner is not None and self.owner.kind == "DaemonSet"  # of any API group

    @property
    def serving(self) -> bool:
        return self.ready and not self.terminating and not self.finished

    def is_released_by(self, drainage_uids: Container[str]) -> bool:
        """False again once it is being given back, though it still has the marks."""
        return (
            self.release is not None
            and self.release.drainage_uid in drainage_uids
            and names.TEMPLATE_HASH not in self.labels
        )

    @classmethod
    def parse(cls, obj: Json) -> Self:
        meta, spec, status = obj["metadata"], obj["spec"], obj.get("status", {})
        labels, conditions = labels_of(obj), conditions_of(obj)
        volumes = spec.get("volumes") or ()
        release, controller = _release(meta), _controller(meta)
        if controller and controller.kind != "ReplicaSet":
            release = None  # Surge releases no such pod, so the marks are someone else's
        owner = controller or (
            release and Owner("apps", "ReplicaSet", release.replica_set, release.replica_set_uid)
        )
        template_hash = release.template_hash if release else labels.get(names.TEMPLATE_HASH)
        disruption = conditions.get("DisruptionTarget", {})
        deleted = meta.get("deletionTimestamp")
        return cls(
            *identity(obj),
            node=spec.get("nodeName", ""),
            created=parse_time(meta["creationTimestamp"]),
            labels=labels,
            owner=owner,
            workload=_workload(meta, owner, template_hash),
            release=release,
            adopted=controller is not None,
            phase=status.get("phase", "Pending"),
            ready=conditions.get("Ready", {}).get("status") == "True",
            ready_since=_since(conditions.get("Ready", {})),
            evicted_at=_since(disruption) if disruption.get("reason") == _EVICTED else 0,
            marks=PodMarks.parse(obj),
            gone_by=parse_time(deleted) if deleted else None,
            finalizers=tuple(meta.get("finalizers") or ()),
            mirror="kubernetes.io/config.mirror" in meta.get("annotations", {}),
            own=meta["namespace"] == names.NAMESPACE
            and spec.get("serviceAccountName") == names.SERVICE_ACCOUNT,
            critical=spec.get("priority", 0) >= _SYSTEM_CRITICAL,
            empty_dirs=tuple(each.get("name", "") for each in volumes if "emptyDir" in each),
            ephemeral_claims=tuple(
                f"{meta['name']}-{each['name']}" for each in volumes if "ephemeral" in each
            ),
            claims=tuple(
                volume["persistentVolumeClaim"]["claimName"]
                for volume in volumes
                if "persistentVolumeClaim" in volume
            ),
            has_disk=any(not _DISKS.isdisjoint(volume) for volume in volumes),
            placement=Placement.parse(obj),
            unschedulable=conditions.get("PodScheduled", {}).get("reason") == "Unschedulable",
            trouble=_trouble(status, conditions),
            runs_to_completion=spec.get("restartPolicy", "Always") != "Always",
            started_at=_started_at(status),
        )


def _controller(meta: Json) -> Owner | None:
    for ref in meta.get("ownerReferences") or ():
        if ref.get("controller"):
            group, _, version = ref["apiVersion"].rpartition("/")
            return Owner(group, ref["kind"], ref["name"], ref["uid"], version)
    return None


def _since(condition: Json) -> float:
    time = condition.get("lastTransitionTime")
    return parse_time(time) if time else 0


def _release(meta: Json) -> Release | None:
    """Anyone who may edit the pod can write the mark, so one that is not ours counts as none."""
    drainage_uid = meta.get("labels", {}).get(names.RELEASED_BY)
    if drainage_uid is None:
        return None
    try:
        mark = json.loads(meta["annotations"][names.RELEASED_FROM])
        undo = (str(mark[key]) for key in ("replicaSet", "replicaSetUID", "podTemplateHash"))
        return Release(drainage_uid, *undo) if mark["podUID"] == meta["uid"] else None
    except (KeyError, TypeError, ValueError, RecursionError):
        return None


def _workload(meta: Json, owner: Owner | None, template_hash: str | None) -> WorkloadId:
    namespace = meta["namespace"]
    if owner is None:
        return WorkloadId(namespace, "Pod", meta["name"])
    if owner.group not in ("", "apps", "batch"):
        return WorkloadId(namespace, f"{owner.kind}.{owner.group}", owner.name)
    # A Deployment names each ReplicaSet after itself and the hash, so none has to be read.
    if owner.kind == "ReplicaSet" and template_hash and owner.name.endswith(f"-{template_hash}"):
        return WorkloadId(namespace, "Deployment", owner.name.removesuffix(f"-{template_hash}"))
    return WorkloadId(namespace, owner.kind, owner.name)


def _started_at(status: Json) -> float:
    states = (each.get("state", {}) for each in status.get("containerStatuses", ()))
    first = min((each.get("running", {}).get("startedAt") or "" for each in states), default="")
    return parse_time(first) if first else 0


def _trouble(status: Json, conditions: dict[str, Json]) -> str:
    containers = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
    sources = [
        *(each.get("state", {}).get("waiting") for each in containers),
        *(
            c
            for k in ("PodScheduled", "Ready")
            if (c := conditions.get(k)) and c["status"] != "True"
        ),
    ]
    words = (": ".join(filter(None, (s.get("reason"), s.get("message")))) for s in sources if s)
    return next(filter(None, words), "")
