"""Reads the few facts that only some findings need."""

from collections.abc import Callable, Iterable, Set

from webhook.kube import paths
from webhook.kube.errors import ApiError
from webhook.model.job import Job
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.model.node_marks import cordoning_clients
from webhook.model.pod import Pod
from webhook.model.text import one_line
from webhook.model.workload import WorkloadId
from webhook.planner.reader import Reader
from webhook.policy.plan.case import Case, Details
from webhook.policy.plan.finders.availability import has_unknown_controller
from webhook.policy.scheduling.snapshot import Occupant

SURGE_BINDING = f"{paths.ADMISSION}/validatingadmissionpolicybindings/drainage-surge"
_RUNNING = {"fieldSelector": "status.phase=Running"}


def read_details(
    reader: Reader, case: Case, leaving: Set[str], known: Iterable[Occupant]
) -> Details:
    """`leaving` has the UIDs of all the pods that go at the same time."""
    of_jobs = {pod.workload for pod in case.going if pod.workload.kind == "Job"}
    of_unknown = {
        pod.workload
        for pod in case.going
        if pod.serving and has_unknown_controller(pod, case.surroundings)
    }
    jobs: dict[WorkloadId, Job] = {}
    served = _served((each.pod for each in known), of_unknown, leaving) if of_unknown else set()
    done = set(served)
    why = ""
    try:
        for name, job in reader.each(lambda name: _job(reader, name), of_jobs):
            done.add(name)
            if job:
                jobs[name] = job
        # We do not know these controllers' selectors, so it takes their namespaces' pods.
        for namespace in {name.namespace for name in of_unknown - served}:
            wanted = {name for name in of_unknown - served if name.namespace == namespace}
            running = reader.paged(paths.within(namespace, "pods"), _RUNNING)
            served |= _served(map(Pod.parse, running), wanted, leaving)
            done |= wanted
    except ApiError as error:
        why = one_line(error.message, 120)
    unread = dict.fromkeys((of_jobs | of_unknown) - done, why)
    return Details(jobs, served, unread, _cordoned_by(reader, case.node))


def is_surge_installed(find: Callable[[str], Json | None]) -> bool:
    """The right to read the binding comes with the grant, so one read shows both."""
    try:
        return find(SURGE_BINDING) is not None
    except ApiError as error:
        if error.code != 403:
            raise
        return False


def _job(reader: Reader, name: WorkloadId) -> Job | None:
    obj = reader.find(paths.named(paths.within(name.namespace, "jobs", "batch/v1"), name.name))
    return Job.parse(obj) if obj else None


def _served(pods: Iterable[Pod], wanted: set[WorkloadId], leaving: Set[str]) -> set[WorkloadId]:
    """Those of the workloads that have a Ready pod which stays."""
    found: set[WorkloadId] = set()
    for pod in pods:
        if pod.workload in wanted and pod.serving and pod.uid not in leaving:
            found.add(pod.workload)
            if found == wanted:
                break
    return found


def _cordoned_by(reader: Reader, node: Node) -> list[str]:
    if not node.unschedulable or node.cordon_owner:
        return []
    try:
        obj = reader.find(paths.named(paths.NODES, node.name))
    except ApiError:
        return []  # the finding stands without the names
    return sorted(filter(None, cordoning_clients(obj))) if obj else []
