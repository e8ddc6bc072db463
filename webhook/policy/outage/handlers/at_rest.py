"""The handlers of the states in which the outage has nothing to do, and waits to be closed."""

from webhook.model.roll_spec import OnFailure
from webhook.model.stored import Time, replace
from webhook.model.wait import Wait, WaitReason
from webhook.policy.drain.result import ReconcileResult
from webhook.policy.outage import resuming, tasks, work
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.handlers.working import offer_optional_work
from webhook.policy.outage.results import wait_for
from webhook.policy.outage.transitions import OutageEvent, transition


def handle_cordoned(context: OutageContext) -> ReconcileResult:
    """Keeps a plain drain's outage open for as long as its cordon stands."""
    return wait_for(context) if context.holds_cordon else transition(context, OutageEvent.FINISHED)


def handle_done(context: OutageContext) -> ReconcileResult:
    offered = offer_optional_work(context)
    return offered if isinstance(offered, ReconcileResult) else close_with_cordon(offered)


def handle_failed(context: OutageContext) -> ReconcileResult:
    """Tells a person how to go on. The outage stays open while a resume could still reach it."""
    roll = context.roll
    if context.spec.then is None:
        return close_with_cordon(context)
    # Such a policy tries the node again by itself, with a new Drainage.
    moves_on = roll is not None and roll.is_policy and roll.spec.on_failure is OnFailure.CONTINUE
    moves_on &= work.rerun_of(context.outage) is None  # that would repeat the work unasked
    if not context.holds_cordon and (moves_on or not context.has_live_roll):
        return close_with_cordon(context)
    if roll:  # any resume so far could not help, and has now been answered
        answered = replace(context.checkpoint, resumes=roll.resumes, resumes_of=roll.uid)
        context = context.with_checkpoint(answered)
    return wait_for(_note_return(context), [_ways_on(context)])


def close_with_cordon(context: OutageContext) -> ReconcileResult:
    """Closes the outage once its drain has ended, and the node's cordon is no longer its own."""
    context = _note_return(context)
    if context.holds_cordon or not context.drainage.status.phase.ended:
        return wait_for(context)
    if running := tasks.still_running(context):  # a closed record could never show its result
        return wait_for(context, [tasks.waiting_for(running, context)])
    return transition(context, OutageEvent.NOTHING_IS_LEFT)


def _note_return(context: OutageContext) -> OutageContext:
    node, outage = context.node, context.outage
    if node is None or node.unschedulable or not outage.cordoned_at or outage.returned_at:
        return context
    return context.with_outage(replace(outage, returned_at=Time(context.now)))


def _ways_on(context: OutageContext) -> Wait:
    name, rerun = context.node_name, work.rerun_of(context.outage)
    ways = []
    if event := resuming.event_of_resume(context):
        ways.append(f"resume to {'check again' if event is OutageEvent.RESUMED else 'try again'}")
    if context.node:
        repeats = [rerun.advice] if rerun else [w.repeat_advice(context.outage) for w in work.KINDS]
        ways += [each.format(node=name) for each in repeats if each]
    advice = ", or ".join([*ways, "skip it"])
    if not context.has_live_roll:
        advice = "it stays cordoned until you uncordon it"
    message = f"{name} has failed: {context.outage.message}; {advice}"
    return Wait(rerun.reason if rerun else WaitReason.FAILED, context.node_ref, message, stuck=True)
