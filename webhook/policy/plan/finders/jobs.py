"""Jobs that an eviction would fail."""

from collections.abc import Iterator

from webhook.model.explanation import Explanation, Remedy
from webhook.model.job import Job
from webhook.model.pod import Pod
from webhook.model.spec import WaitFor
from webhook.model.text import count
from webhook.policy import budgets
from webhook.policy.plan.case import Case, Finding, by_workload


def job_fails(case: Case) -> Iterator[Finding]:
    for name, pods in by_workload(pod for pod in case.going if not _is_held(pod, case)):
        job = case.details.jobs.get(name)
        if job is None:
            continue
        evictions = len(pods) + sum(pod.workload == name for pod in case.alongside)
        if why := _why_it_fails(job, evictions):
            # With `waitSeconds` the pod may be evicted after all.
            waiting = Remedy("waitFor", tuple(dict.fromkeys((*case.spec.wait_for, WaitFor.JOBS))))
            remedies = (waiting,) if case.spec.wait_seconds is None else ()
            explanation = Explanation(
                f"{name} would fail, as {why}", "let it finish first", remedies
            )
            yield Finding("JobFails", False, pods, explanation, harm=True)


def _is_held(pod: Pod, case: Case) -> bool:
    """By a budget that can spare no pod, which leaves the Job to finish."""
    covering = budgets.binding(pod, case.surroundings)
    return any(not budgets.is_open(b, pod) and b.expected <= b.needed for b in covering)


def _why_it_fails(job: Job, evictions: int) -> str:
    if job.on_eviction == "Ignore":
        return ""
    if job.on_eviction != "Count":
        return f"its podFailurePolicy answers an eviction with {job.on_eviction}"
    if job.failed + evictions > job.backoff_limit:
        limit = f"its backoffLimit is {job.backoff_limit}"
    elif job.backoff_limit_per_index is not None and job.failed >= job.backoff_limit_per_index:
        limit = f"its backoffLimitPerIndex is {job.backoff_limit_per_index}"
    else:
        return ""
    so_far = f", with {count(job.failed, 'failure')} so far" if job.failed else ""
    return f"an eviction counts as a failure and {limit}{so_far}"
