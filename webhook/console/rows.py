"""Nodes, Drainages and plans as the page gets them. Pure."""

from collections.abc import Sequence

from webhook.console.states import node_state, state_of
from webhook.model.drainage import Drainage
from webhook.model.explanation import Explanation
from webhook.model.meta import Json
from webhook.model.node import Node
from webhook.policy import cordons


def node_row(node: Node, drainages: Sequence[Drainage]) -> Json:
    state, _, drainage = node_state(node, drainages)
    owner = cordons.owner_of(node, drainages)
    ruling = cordons.may_uncordon(node.name, node, owner, drainages)
    return {
        "name": node.name,
        "ready": node.ready,
        "cordoned": node.unschedulable,
        "state": state,
        "drainage": drainage and drainage.name,
        "uncordonThrough": owner.name if owner and ruling.ends_schedulable else None,
    }


def drainage_row(drainage: Drainage) -> Json:
    spec, status = drainage.spec, drainage.status
    return {
        "name": drainage.name,
        "uid": drainage.uid,
        "node": spec.node_name,
        "state": state_of(drainage),
        "ended": status.phase.ended,
        "created": drainage.created,
        "order": drainage.age_order[1],
        "requestedBy": drainage.requested_by,
        "cancelledBy": drainage.cancelled_by,
        "cancelAsked": drainage.cancel,
        "uncordonAsked": drainage.uncordon,
        "reason": spec.reason,
        "options": spec.options(),
        "message": status.message,
        "pods": status.pods and status.pods._asdict(),
        "blockers": [each.to_json() for each in status.blockers],
        "leftBehind": [each.to_json() for each in status.left_behind],
        "timeline": [
            {"reason": each.reason, "message": each.message, "time": each.since}
            for each in status.conditions
        ],
    }


def plan_row(plan: Json) -> Json:
    findings = [{**each, **_explained(Explanation.parse(each))} for each in plan["findings"]]
    return {**plan, "findings": findings}


def _explained(why: Explanation) -> Json:
    """The page has a button for each remedy."""
    return {"message": why.without_remedies, "remedies": [each.to_json() for each in why.remedies]}
