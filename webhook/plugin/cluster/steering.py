"""Steers a roll: `pause`, `resume`, `skip`, `set` and `cancel`. Each waits for the answer."""

import time
from collections.abc import Callable, Sequence

from webhook.kube import rolls
from webhook.kube.client import Client
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.outage import State
from webhook.model.roll import Roll
from webhook.model.roll_status import RollPhase
from webhook.model.task import Step
from webhook.model.text import some
from webhook.model.wait import WaitReason
from webhook.plugin import spec_flags
from webhook.plugin.cluster import lookups, targets, uncordoning
from webhook.plugin.cluster.sidecar import await_answer
from webhook.plugin.errors import Declined, Problem
from webhook.plugin.flags import kubectl_line
from webhook.plugin.parsing.name import TypedName
from webhook.plugin.show import advice
from webhook.plugin.show.plan import window_line
from webhook.plugin.show.screen import err, out, suggest, text, warning
from webhook.plugin.show.wording import headline, roll_prospect, unstopped_task
from webhook.plugin.work import runner
from webhook.policy import cordons
from webhook.policy.rolls.entries import is_behind

# How long to wait for a node to change after a request. A node that fails again at once may never
# be seen to change.
CHANGE_SECONDS = 10


def pause(client: Client, typed: TypedName) -> int:
    """Pauses a roll, and returns once its status says so."""
    asked = rolls.pause(client, _unfinished(targets.roll(client, typed)), warn=_warn)
    return _show(_answer(client, asked, lambda now: now.status.phase is RollPhase.PAUSED))


def resume(client: Client, typed: TypedName, rerun: Sequence[TypedName] = ()) -> int:
    """Resumes a roll. Returns 1 if it stays paused because failed work needs `--rerun`."""
    roll = _unfinished(targets.roll(client, typed))
    if rerun:
        roll = rerun_tasks(client, roll, _nodes_of(client, roll, rerun))
        if roll.status.phase.ended:
            return _show(roll)
    failed = {each.node for each in roll.status.waiting_for if each.reason is WaitReason.FAILED}
    before = {(e.name, e.drainage) for e in roll.status.in_state(State.FAILED) if e.name in failed}

    # The roll's status follows the outages a moment later, and would still say `Stalled`.
    def is_retried(now: Roll) -> bool:
        return before.isdisjoint((e.name, e.drainage) for e in now.status.in_state(State.FAILED))

    now = _answer(client, rolls.resume(client, roll, warn=_warn), _soon(is_retried))
    unasked = advice.awaiting_rerun(roll) & advice.awaiting_rerun(now)
    if is_held := bool(unasked) and now.status.phase is RollPhase.PAUSED:
        err.print(text(f"Not resumed: the failed work on {some(unasked)} needs --rerun or a skip"))
    return max(_show(now), int(is_held))


def check_can_rerun(roll: Roll) -> None:
    """Raises a `Problem` if the roll has ended or is being cancelled, so that no work can start."""
    if roll.status.phase.ended or roll.cancel:
        raise Problem(f"{roll.ref} has ended, so it runs nothing again; start a new `roll`")


def rerun_tasks(client: Client, roll: Roll, nodes: Sequence[str]) -> Roll:
    """Asks for these failed nodes' `run` tasks to run again, and returns the roll's answer."""
    check_can_rerun(roll)
    failed = [_failed_task(client, roll, node) for node in nodes]
    for each in failed:
        runner.ask_rerun(client, *each)
    old = {drainage.name for drainage, _ in failed}

    def has_answered(now: Roll) -> bool:
        return old.isdisjoint(each.drainage for each in now.status.in_state(State.FAILED))

    return await_answer(client, roll, has_answered)


def _failed_task(client: Client, roll: Roll, node: str) -> tuple[Drainage, str]:
    """Returns the node's Drainage, and the name of the pod of the `run` task to repeat."""
    drainage = lookups.drainage_of(client, roll, node)
    if drainage and (outage := drainage.outage) and (run := outage.task(Step.RUN)):
        if outage.repeatable_task:
            return drainage, run.pod
        if run.is_open:
            raise Problem(f"the task on {node} has not ended; wait, or delete {run.pod_ref}")
    raise Problem(
        f"{node!r} has not failed in or after a task of {roll.ref}; leave it out of --rerun"
    )


def skip(client: Client, typed: TypedName, nodes: Sequence[TypedName]) -> int:
    """Skips nodes, and says whether each stays cordoned and whether the roll goes on."""
    roll = _unfinished(targets.roll(client, typed))
    chosen = _nodes_of(client, roll, nodes)

    def is_skipped(now: Roll) -> bool:
        return all(has_answered_skip(client, now, each) for each in chosen)

    now = _answer(client, rolls.skip(client, roll, chosen, warn=_warn), _soon(is_skipped))
    states = {each.name: each.state for each in now.status.nodes}
    known = lookups.all_drainages(client)
    for name in chosen:
        node = lookups.read_node(client, name)
        if node and node.unschedulable:
            cordon = f"it stays cordoned, as {uncordoning.why_cordoned(node, known)}"
        else:
            cordon = "it is not cordoned" if node else "the node does not exist"
        out.print(text(f"{name}: {states.get(name, State.SKIPPED)}; {cordon}"), soft_wrap=True)
    out.print(text(roll_prospect(now)))
    return _show(now)


def unskip(client: Client, typed: TypedName, nodes: Sequence[TypedName]) -> int:
    """Takes nodes out of `spec.skip`, or changes nothing if one of them is not in it."""
    roll = Roll.parse(body := targets.roll(client, typed))
    chosen = _nodes_of(client, roll, nodes)
    if roll.status.phase.ended:
        err.print(text(f"{_ended(roll)}, so its skips cannot be undone."))
        same = spec_flags.flags_to_repeat(body["spec"])
        suggest("To start a new roll instead", kubectl_line("drainage", "roll", *chosen, *same))
        return 1
    if others := [each for each in chosen if each not in roll.spec.skip]:
        raise Declined(f"{roll.ref} was not asked to skip {others[0]}, so nothing was changed")
    now = _answer(client, rolls.unskip(client, roll, chosen, warn=_warn))
    states = {each.name: each.state for each in now.status.nodes}
    for name in chosen:
        state = f"; its state is {states[name]}" if name in states else ""
        out.print(text(f"{name} is no longer on the list of nodes to skip{state}"))
    return _show(now)


def change(client: Client, typed: TypedName, spec: Json) -> int:
    """Changes a roll's spec, and says what has changed."""
    roll = _unfinished(body := targets.roll(client, typed))
    stored = body["spec"].get("window", {})
    spec = spec_flags.with_window(spec, stored)
    if window := spec.get("window"):  # a merge patch keeps each key that it does not set to null
        spec["window"] = {**dict.fromkeys(stored), **window}
    asked = rolls.change(client, roll, spec, warn=_warn)
    answer = _answer(client, asked)
    new = Roll.parse(asked).steered[-1:] if asked["spec"] != body["spec"] else ()
    details = ", ".join(detail for each in new for detail in each.details)
    out.print(text(f"Changed: {details}" if details else "Nothing was changed."))
    if window:
        out.print(text(window_line(window, client.clock.now())))
    kept = asked["spec"].get("window", {}).get("except", ())
    if dropped := [each for each in stored.get("except", ()) if each not in kept]:
        _warn(f"--except replaces the dates, so these are no longer frozen: {', '.join(dropped)}")
    return _show(answer)


def cancel(client: Client, bodies: Sequence[Json], uncordon: bool) -> int:
    """Cancels Maintenances. Returns 1 if one had ended, or `uncordon` leaves a node cordoned."""
    found = list(map(Roll.parse, bodies))
    if policy := next((each.name for each in found if each.is_policy), None):
        pause_it = kubectl_line("drainage", "pause", f"policy/{policy}")
        raise Problem(f"a policy cannot be cancelled; delete it, or run `{pause_it}`")
    for each in found:
        if each.status.phase.ended:
            out.print(text(_ended(each)))
    wanted = [each for each in found if not each.status.phase.ended]
    for asked in [rolls.cancel(client, each, uncordon) for each in wanted]:
        _show(answer := _answer(client, asked, lambda now: False))
        if answer.spec.for_node("").tasks.run:
            stored = lookups.stored_drainages(client, lookups.made_by(answer))
            for message in filter(None, (unstopped_task(each) for each, _ in stored)):
                _warn(message)
    code = int(len(wanted) < len(found))
    if uncordon:
        known, uids = lookups.all_drainages(client), {each.uid for each in found}
        made = [each for each in known if each.roll and each.roll.uid in uids]
        holders = cordons.owners(lookups.cordoned_nodes(client) or ())
        # A node that was done and has been cordoned again since is none of this roll's business.
        nodes = [d.spec.node_name for d in made if d.uid in holders or not _is_done(d)]
        code = max(code, uncordoning.report_cordoned(client, nodes, known))
    return code


def _is_done(drainage: Drainage) -> bool:
    return drainage.outage is not None and drainage.outage.state is State.DONE


def _nodes_of(client: Client, roll: Roll, nodes: Sequence[TypedName]) -> list[str]:
    """Returns the nodes' names. A node that the roll knows need not exist any more."""
    own = {*roll.spec.node_names, *roll.spec.skip, *(each.name for each in roll.status.nodes)}
    chosen = [n.name if n.name in own else targets.resolve(client, n, ()).node for n in nodes]
    if not roll.is_policy and (others := [each for each in chosen if each not in own]):
        raise Problem(f"{roll.ref} has no node {others[0]!r}; `status` lists those that it has")
    return chosen


def has_answered_skip(client: Client, roll: Roll, node: str) -> bool:
    """Whether the sidecar has stopped a skipped node, and has uncordoned it if it is going to."""
    states = (each.state for each in roll.status.nodes if each.name == node)
    if any(state.active or state is State.FAILED for state in states):
        return False
    drainage = lookups.drainage_of(client, roll, node)
    return not (drainage and is_behind(drainage, roll))


def _unfinished(body: Json) -> Roll:
    if (roll := Roll.parse(body)).status.phase.ended:
        raise Declined(_ended(roll))
    return roll


def _ended(roll: Roll) -> str:
    return f"{roll.ref} has already ended: {roll.status.phase}"


def _warn(message: str) -> None:
    err.print(warning(message))


def _soon(has_changed: Callable[[Roll], bool]) -> Callable[[Roll], bool]:
    """Returns a test for an answer that waits up to `CHANGE_SECONDS` for `has_changed`."""
    deadline = time.monotonic() + CHANGE_SECONDS
    return lambda now: now.is_current and (has_changed(now) or time.monotonic() > deadline)


def _answer(
    client: Client, asked: Json, is_answered: Callable[[Roll], bool] = lambda now: now.is_current
) -> Roll:
    """Returns the roll once the sidecar has answered the request, or the roll has ended."""
    return await_answer(client, Roll.parse(asked), lambda r: r.status.phase.ended or is_answered(r))


def _show(roll: Roll) -> int:
    out.print(text(headline(roll)))
    for step in advice.next_steps(roll):
        suggest(*step)
    return 0
