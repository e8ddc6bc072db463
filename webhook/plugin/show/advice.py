"""Suggests the commands that a person can run next, each with its purpose. It does no I/O."""

from collections.abc import Iterable, Iterator, Sequence

from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.roll import Roll
from webhook.model.spec import FIELDS
from webhook.model.task import TaskPhase
from webhook.model.wait import WaitReason
from webhook.plugin.flags import kubectl_line
from webhook.plugin.spec_flags import ExecCommand, as_flag

Advice = Iterator[tuple[str, str]]

# `resume` leaves such a node as it is, since its command may have done half its work.
AWAIT_RERUN = (WaitReason.COMMAND_FAILED, WaitReason.COMMAND_OPEN)


def next_steps(roll: Roll, command: ExecCommand | None = None) -> Advice:
    """Yields the commands that get a stuck or paused roll going again."""
    if roll.status.phase.ended:
        return
    name, stuck = _name(roll), [each for each in roll.status.waiting_for if each.stuck]
    nodes = list(dict.fromkeys(each.node for each in stuck if each.node))
    rerun = [each.node for each in stuck if each.reason in AWAIT_RERUN]
    if rerun and not roll.is_policy:
        yield "To run the command again", _attach(roll, command or ExecCommand("CMD"), rerun)
    if tasks := [each.node for each in stuck if each.reason is WaitReason.TASK_FAILED]:
        again = (f"--rerun={node}" for node in tasks)
        yield "To run the task again", kubectl_line("drainage", "resume", name, *again)
    nodes += (each.object.name for each in stuck if each.reason is WaitReason.CONTROL_PLANE)
    nodes = list(dict.fromkeys(nodes))
    # A change of settings does not reach a node that has started.
    started = (each.name for each in roll.status.nodes if each.state.active)
    if set(nodes) - {*rerun, *tasks, *started}:
        yield from _settings(roll)
    if nodes:
        node = "NODE" if nodes[1:] else nodes[0]
        yield "To give up on a node", kubectl_line("drainage", "skip", name, node)
    if roll.paused or any(each.reason is WaitReason.FAILED for each in stuck):
        yield "To go on", kubectl_line("drainage", "resume", name)


def failed_task_logs(drainages: Iterable[Drainage]) -> Advice:
    """Yields the command that shows the log of the task that failed last, if one has failed."""
    runs = (run for each in drainages if each.is_open and each.outage for run in each.outage.tasks)
    if failed := [each for each in runs if each.phase is TaskPhase.FAILED]:
        pod = max(failed, key=lambda run: run.ended_at or 0).pod
        yield (
            "To read the failed task's log",
            kubectl_line("logs", "-n", names.TASKS_NAMESPACE, pod),
        )


def awaiting_rerun(roll: Roll) -> set[str]:
    """Returns the nodes whose failed command or task a plain resume does not run again."""
    reasons = (*AWAIT_RERUN, WaitReason.TASK_FAILED)
    return {each.node for each in roll.status.waiting_for if each.reason in reasons}


def _settings(roll: Roll) -> Advice:
    """Yields a `set` with the flags of the roll's remedy, and none if no setting would help."""
    blocked, name = roll.status.blocked, _name(roll)
    known = [each for each in (blocked.remedies if blocked else ()) if each["field"] in FIELDS]
    if flags := [word for each in known for word in as_flag(each["field"], each["value"])]:
        yield "If the harm is acceptable", kubectl_line("drainage", "set", name, *flags)
    elif not (blocked and blocked.unresolved):
        yield (
            "To change its settings (`set --help` lists the FLAGS)",
            kubectl_line("drainage", "set", name, "FLAGS"),
        )


def after_leaving(subject: Drainage | Roll, command: ExecCommand | None) -> Advice:
    """Yields the commands for something that goes on after the plugin has exited."""
    if isinstance(subject, Roll) and (subject.is_policy or subject.status.phase.ended):
        return
    if isinstance(subject, Roll) or subject.spec.then:
        yield "To follow again", _attach(subject, command)
    yield "To cancel", kubectl_line("drainage", "cancel", _name(subject))


def _attach(
    subject: Drainage | Roll, command: ExecCommand | None, rerun: Sequence[str] = ()
) -> str:
    words = [f"--rerun={node}" for node in rerun] + (["--exec", command.line] if command else [])
    return kubectl_line("drainage", "roll", "--attach", _name(subject), *words)


def _name(subject: Drainage | Roll) -> str:
    return f"{subject.kind.short if isinstance(subject, Roll) else 'drainage'}/{subject.name}"
