"""Nodes and Drainages as the page gets them."""

from collections.abc import Sequence

from webhook.console.states import node_state, state_of
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.node import Node


def node_row(node: Node, drainages: Sequence[Drainage]) -> Json:
    state, drainage = node_state(node, drainages)
    return {
        "name": node.name,
        "ready": node.ready,
        "cordoned": node.unschedulable,
        "state": state,
        "drainage": drainage and drainage.name,
        "cordonedBy": next((d.name for d in drainages if d.uid == node.cordon_owner), None),
    }


def drainage_row(drainage: Drainage) -> Json:
    spec, status = drainage.spec, drainage.status
    return {
        "name": drainage.name,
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
        "options": {
            "strategy": spec.strategy,
            "timeout": spec.timeout,
            "force": spec.force,
            "ignoreDaemonSets": spec.ignore_daemon_sets,
            "deleteEmptyDirData": spec.delete_empty_dir_data,
            "gracePeriodSeconds": spec.grace_period_seconds,
            "podSelector": spec.pod_selector,
        },
        "message": status.message,
        "pods": status.pods and status.pods._asdict(),
        "blockers": [each.to_json() for each in status.blockers],
        "leftBehind": [each.to_json() for each in status.left_behind],
        "timeline": [
            {"reason": each.reason, "message": each.message, "time": each.since}
            for each in status.conditions
        ],
    }
