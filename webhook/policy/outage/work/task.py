"""`tasks.run`. A pod does the work on the drained node, once."""

from webhook.model.outage import Outage, OutageState
from webhook.model.spec import Spec
from webhook.model.stored import replace
from webhook.model.task import Step, TaskPhase, TaskRun
from webhook.model.wait import Wait, WaitReason
from webhook.policy.outage import tasks
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.work.interface import (
    SUCCEEDED,
    Rerun,
    Work,
    WorkPhase,
    WorkStatus,
    failed,
)

# A kubelet reports a start a moment late. So a bound pod's go-ahead is taken back only once it has
# failed to start for this long, or the eviction could kill a task that has just begun.
SLOW_START_SECONDS = 10


class TaskWork(Work):
    """Only `--rerun` repeats a task that may have run. One that never started is simply retried."""

    def applies_to(self, spec: Spec) -> bool:
        return bool(spec.tasks.run)

    def observe(self, context: OutageContext) -> OutageContext:
        if (run := context.outage.task(Step.RUN)) is None:
            return context
        pod = tasks.pod_of(run, context)
        if run.phase is TaskPhase.PENDING and pod and (pod.trouble or not pod.is_bound):
            # A reboot from before the task is not the one that must follow it.
            boot_id = context.node.boot_id if context.node else context.before.boot_id
            before = replace(context.before, boot_id=boot_id)
            context = context.with_checkpoint(replace(context.checkpoint, before=before))
        if run.ended_well and run.ended_at and context.timers.returning < run.ended_at:
            # However long the task took, the node gets its whole time to return.
            context = context.with_timers(replace(context.timers, returning=0))
        is_asked = context.drainage.rerun == run.pod and context.state is OutageState.FAILED
        if is_asked and _is_over(run):
            context = context.with_outage(context.outage.with_task(replace(run, rerun=True)))
        return context

    def status(self, context: OutageContext) -> WorkStatus:
        run = context.outage.task(Step.RUN)
        if run is None or _is_taken_back(run, context):
            return _before_start(context)
        if run.ended_well:
            return SUCCEEDED
        if run.phase in (TaskPhase.FAILED, TaskPhase.LOST):
            return failed(tasks.failure(run))
        if context.node is None:
            return failed(f"it was deleted before the task {run.name} had ended")
        wait = tasks.waiting_for(run, context)
        if run.phase is not TaskPhase.PENDING:
            return WorkStatus(WorkPhase.RUNNING, wait)
        if context.now >= (deadline := tasks.start_deadline(run)):
            return failed(f"the task {run.name} failed: {tasks.not_started(run, context)}")
        until = deadline if wait.reason is WaitReason.TASK_PENDING else None
        wake_at = run.asked_at + SLOW_START_SECONDS
        wake_at = wake_at if context.now < wake_at else deadline
        return WorkStatus(WorkPhase.RUNNING, replace(wait, until=until), wake_at=wake_at)

    def can_start(self, context: OutageContext) -> bool:
        return True

    def start(self, context: OutageContext) -> Outage:
        return tasks.with_go_ahead(context, Step.RUN)

    def can_withdraw(self, context: OutageContext) -> bool:
        run = context.outage.task(Step.RUN)
        if run is None or run.phase is not TaskPhase.PENDING:
            return False
        pod = tasks.pod_of(run, context)
        may_be_starting = pod is not None and pod.is_bound and not pod.trouble
        return not may_be_starting or context.now >= run.asked_at + SLOW_START_SECONDS

    def withdraw(self, context: OutageContext) -> Outage:
        run = context.outage.task(Step.RUN)
        assert run is not None
        return context.outage.with_task(
            tasks.withdrawn(run, context.now, tasks.trouble(run, context))
        )

    def rerun(self, outage: Outage) -> Rerun | None:
        run = outage.task(Step.RUN)
        if run is None or run.phase in (TaskPhase.PENDING, TaskPhase.WITHDRAWN):
            return None
        # A task that ended well may still have done the wrong thing, so a person may repeat it.
        if run.ended_well and not run.rerun:
            return None
        if not _is_over(run):
            advice = f"resume once {run.pod_ref} has ended well, or delete that pod"
            return Rerun(WaitReason.TASK_RUNNING, advice, False)
        advice = "resume with --rerun {node} to run the task again"
        return Rerun(WaitReason.TASK_FAILED, advice, run.rerun)

    def repeat_advice(self, outage: Outage) -> str:
        run = outage.task(Step.RUN)
        if run is None or not run.ended_well:
            return ""
        return f"add --rerun {{node}} to run the task {run.name} again"


def _is_over(run: TaskRun) -> bool:
    """Whether the task's pod has stopped, even if a reboot may yet make that a success."""
    return not run.is_open or run.exit_code is not None


def _is_taken_back(run: TaskRun, context: OutageContext) -> bool:
    """Whether the attempt was withdrawn, and its pod is known to be gone."""
    is_gone = context.task_pods is not None and tasks.pod_of(run, context) is None
    return run.phase is TaskPhase.WITHDRAWN and (is_gone or not run.pod_uid)


def _before_start(context: OutageContext) -> WorkStatus:
    name = context.spec.tasks.run
    if context.node is None:
        return failed(f"it was deleted before the task {name} ran")
    if context.is_uncordoned:
        return failed(f"someone uncordoned it before the task {name} ran")
    message = f"waiting to start the task {name} on {context.node_name}"
    return WorkStatus(WorkPhase.NOT_STARTED, Wait(WaitReason.TASK, context.node_ref, message))
