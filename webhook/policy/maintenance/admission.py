"""The admission of a Maintenance: who asked, and who may pause, resume and cancel it."""

import json
from collections.abc import Iterator, Sequence

from webhook.model import maintenance_names, names
from webhook.model.maintenance import Maintenance
from webhook.model.maintenance_status import MaintenanceStatus
from webhook.model.meta import Json
from webhook.model.request import is_set
from webhook.model.text import one_line
from webhook.policy.admission import checks, record
from webhook.policy.admission.request import Cause, Change, Facts
from webhook.policy.maintenance.spec_checks import Pool, check_spec

_PAUSED, _RESUMES = maintenance_names.PAUSED, maintenance_names.RESUMES


def forbidden(change: Change) -> Cause:
    message = (
        f"user {change.user!r} may not drain every node of this Maintenance; ask an admin for the "
        "drainage-editor ClusterRole, or for the verb drain on each node"
    )
    return Cause("Forbidden", "spec.nodeNames", message)


def needs_permission(change: Change) -> bool:
    steering = (_PAUSED, _RESUMES)
    new, old = change.annotations, change.old_annotations
    return change.needs_permission or any(new.get(key) != old.get(key) for key in steering)


def stamped_annotations(change: Change, user_info: Json) -> dict[str, str]:
    """Also takes a resume in: `paused` goes, and the count that the sidecar acts on grows."""
    kept = _recorded(change, user_info)
    annotations = {**kept, **record.stamped_annotations(change)}
    given = annotations.get(_PAUSED)
    was_dropped = given is None and is_set(change.old_annotations, _PAUSED)
    if was_dropped or (given or "").lower() == "false":
        annotations.pop(_PAUSED, None)
        if change.old:
            annotations[_RESUMES] = str(int(kept.get(_RESUMES, 0)) + 1)
    return annotations


def check(
    change: Change,
    user_info: Json,
    pool: Pool,
    others: Sequence[Maintenance],
    facts: Facts,
    enforce_gates: bool,
) -> list[Cause]:
    causes = [*record.check_record(change, facts), *_steering(change, user_info)]
    if change.old is None:
        causes += check_spec(change.new["spec"], pool, others, facts)
        causes += checks.check_drain_gate(facts.version, enforce_gates)
    return causes


def _recorded(change: Change, user_info: Json) -> dict[str, str]:
    if change.old is None:
        identity = {key: user_info[key] for key in ("uid", "groups", "extra") if key in user_info}
        return {maintenance_names.REQUESTER: json.dumps(identity, sort_keys=True)}
    old = change.old_annotations
    return {key: old[key] for key in (maintenance_names.REQUESTER, _RESUMES) if key in old}


def _steering(change: Change, user_info: Json) -> Iterator[Cause]:
    new, kept = change.annotations, _recorded(change, user_info)

    def cause(reason: str, key: str, words: str) -> Cause:
        return Cause(reason, f"metadata.annotations[{key}]", f"annotation {key} {words}")

    by_us = "is set by the webhook alone; leave it as it is, or leave it out"
    if new.get(maintenance_names.REQUESTER) != kept.get(maintenance_names.REQUESTER):
        yield cause("RecordedUser", maintenance_names.REQUESTER, by_us)
    resumes = change.old is not None and new.get(_RESUMES) == str(int(kept.get(_RESUMES, 0)) + 1)
    if new.get(_RESUMES) != kept.get(_RESUMES) and not resumes:
        yield cause("InvalidAnnotation", _RESUMES, by_us)
    if _PAUSED in new and not is_set(new, _PAUSED):
        value = one_line(repr(new[_PAUSED]), 40)
        yield cause("InvalidAnnotation", _PAUSED, f'is {value}; set it to "true" or "false"')
    if change.asks(names.UNCORDON):
        yield cause(
            "InvalidAnnotation", names.UNCORDON, "has no meaning here; set it on a Drainage"
        )
    phase = MaintenanceStatus.parse((change.old or {}).get("status") or {}).phase
    if phase.ended and (resumes or change.asks(_PAUSED)):
        yield cause(
            "Ended", _PAUSED, f"cannot change, as this Maintenance is {phase}; create another"
        )
