"""Builds the `View` of a Maintenance."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from webhook.kube.cluster import pods_on
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import MaintenancePhase, State
from webhook.model.workload import Workload, WorkloadId
from webhook.policy.maintenance.view import View
from webhook.sidecar.controllers import Shared


def observe(shared: Shared, maintenance: Maintenance, every: Informer[Maintenance]) -> View:
    node_names, entries = maintenance.spec.node_names, maintenance.status.nodes
    nodes = filter(None, map(shared.cluster.nodes.get, node_names))
    if maintenance.status.phase is MaintenancePhase.NEW:  # one may have joined a moment ago
        cache = shared.cluster.nodes
        nodes = filter(None, [cache.get(name) or cache.reread(name) for name in node_names])
    return View(
        maintenance,
        shared.now(),
        {node.name: node for node in nodes if maintenance.is_for(node)},
        _drainages(shared, maintenance),
        _workloads(shared, (key for each in entries for key in each.checkpoint.baseline)),
        overlap=_overlap(maintenance, every.values()),
    )


def with_pods(shared: Shared, view: View, node_names: Sequence[str]) -> View:
    pods = {name: pods_on(shared.client, name, "0") for name in node_names}
    workloads = _workloads(shared, (pod.workload for each in pods.values() for pod in each))
    return replace(view, pods=pods, workloads={**view.workloads, **workloads})


def _drainages(shared: Shared, maintenance: Maintenance) -> dict[str, list[Drainage]]:
    """One that the status names is missing only if the API server says so."""
    found = {name: shared.drainages.group(name) for name in maintenance.spec.node_names}
    for entry in maintenance.status.in_state(State.DRAINING):
        is_cached = any(each.name == entry.drainage for each in found[entry.name])
        if not is_cached and (drainage := shared.drainages.reread(entry.drainage)):
            found[entry.name].append(drainage)
    return found


def _workloads(shared: Shared, keys: Iterable[WorkloadId]) -> dict[WorkloadId, Workload]:
    return {key: workload for key in set(keys) if (workload := shared.cluster.workload(key))}


def _overlap(maintenance: Maintenance, others: Iterable[Maintenance]) -> str:
    """Admission cannot see a Maintenance that is being created at the same moment."""
    if maintenance.status.phase is not MaintenancePhase.NEW:
        return ""
    own = set(maintenance.spec.node_names)
    for other in others:
        phase = other.status.phase
        is_older = (other.created, other.version) < (maintenance.created, maintenance.version)
        is_ahead = is_older if phase is MaintenancePhase.NEW else not phase.ended
        if is_ahead and not own.isdisjoint(other.spec.node_names):
            return other.name
    return ""
