"""What `--exec` may do for one node of a Maintenance. No I/O."""

from collections.abc import Set
from enum import Enum, auto
from typing import NamedTuple

from webhook.model.drainage import Drainage
from webhook.model.maintenance import Maintenance, Then
from webhook.model.maintenance_status import MaintenancePhase, NodeStatus, State
from webhook.model.node import Node
from webhook.plugin.rolls.claims import Claim
from webhook.plugin.work.node_command import has_ended_well
from webhook.policy.marks import is_drained
from webhook.policy.outcome import is_fully_drained


class Step(Enum):
    RUN = auto()
    FINISH = auto()  # the command has ended well: see the node return, and release it
    HOLD = auto()  # not now
    CLAIMED = auto()  # not unless `--rerun` asks for it
    NOTHING = auto()  # nothing is left to do for this Drainage


class Ruling(NamedTuple):
    step: Step
    why: str = ""


class Situation(NamedTuple):
    maintenance: Maintenance
    drainage: Drainage
    claim: Claim | None
    node: Node | None


def due(maintenance: Maintenance) -> list[NodeStatus]:
    """The nodes that may have a command to run or to finish."""
    if maintenance.cancel:
        return []
    states = [State.DRAINED]
    if maintenance.spec.then is Then.STAY_CORDONED:  # these pass through Drained at once
        states += [State.RECOVERING, State.DONE, State.FAILED]
    return [each for each in maintenance.status.in_state(*states) if each.drainage]


def rule(situation: Situation, overridden: Set[str], heeds_pause: bool = True) -> Ruling:
    """A claim whose ID is in `overridden` counts as none."""
    maintenance, drainage, claim, node = situation
    then = maintenance.spec.then
    entry = next((each for each in due(maintenance) if each.drainage == drainage.name), None)
    if entry is None or not is_fully_drained(drainage.spec, drainage.status):
        return Ruling(Step.NOTHING)
    if node is None or not drainage.is_for(node):
        return Ruling(Step.NOTHING, "" if claim else "the command was not run, as the node is gone")
    if claim and claim.id not in overridden:
        return _of_claimed(claim, then)
    if heeds_pause and (maintenance.paused or maintenance.status.phase is MaintenancePhase.PAUSED):
        return Ruling(Step.HOLD, "the command is not run while the Maintenance is paused")
    if drainage.uncordon or not is_drained(node) or node.marked_by != drainage.uid:
        why = f"Drainage {drainage.name} no longer holds the node drained"
        return Ruling(Step.HOLD, f"the command is not run, as {why}; see its conditions")
    if then is Then.AWAIT_REBOOT and node.boot_id != entry.checkpoint.boot_id:
        # The sidecar is about to uncordon it.
        return Ruling(Step.NOTHING, "the command was not run, as the node has rebooted already")
    return Ruling(Step.RUN)


def _of_claimed(claim: Claim, then: Then) -> Ruling:
    if claim.exit_code is None:
        return Ruling(Step.CLAIMED, f"claimed by {claim.whose}, whose command has not ended")
    if not has_ended_well(claim.exit_code, reboots=then is Then.AWAIT_REBOOT):
        why = f"claimed by {claim.whose}, whose command exited with {claim.exit_code}"
        return Ruling(Step.CLAIMED, why)
    return Ruling(Step.NOTHING if then is Then.STAY_CORDONED else Step.FINISH)
