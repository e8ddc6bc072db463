"""The admission of what is asked of a roll: who may steer it, and the record of who did."""

import json
from collections.abc import Iterator

from webhook.model import names
from webhook.model.meta import Json, parse_time
from webhook.model.request import is_set
from webhook.model.roll import Steering
from webhook.model.roll_spec import FIXED, RollKind
from webhook.model.roll_status import RollStatus
from webhook.model.stored import Time
from webhook.model.text import one_line
from webhook.policy.admission import record
from webhook.policy.admission.request import Cause, Change

# A quarter of what all the annotations of one object may take. The oldest entries go first.
MAX_RECORD_BYTES, MAX_NAMED = 64 * 1024, 100


def forbidden(change: Change, verb: str) -> Cause:
    role = "drainage-rebooter" if verb == "reboot" else "drainage-editor"
    message = (
        f"user {change.user!r} may not {verb} every node of this {change.kind}; ask an admin for "
        f"the {role} ClusterRole, or for the verb {verb} on each node"
    )
    return Cause("Forbidden", "spec.nodeNames", message)


def needs_permission(change: Change) -> bool:
    new, old = change.annotations, change.old_annotations
    steers = any(new.get(key) != old.get(key) for key in (names.PAUSED, names.RESUMES))
    return change.needs_permission or steers or bool(change.changed_fields)


def stamped_annotations(change: Change, user_info: Json, now: float) -> dict[str, str]:
    """Also takes a resume in: `paused` goes, and the count that the sidecar acts on grows.

    An update that merely leaves `paused` out, as `kubectl replace` does, resumes nothing.
    """
    annotations = record.stamped_annotations(change, now)
    if change.is_restore:
        return annotations
    old = change.old_annotations
    kept = {key: old[key] for key in (names.PAUSED, names.RESUMES, names.STEERED) if key in old}
    if change.old is None:  # a policy that was exported brings these along
        annotations = {
            k: v for k, v in annotations.items() if k not in (names.RESUMES, names.STEERED)
        }
    annotations = kept | annotations
    if change.names_requester or names.REQUESTER not in annotations:
        annotations[names.REQUESTER] = _requester(change, user_info)
    if annotations.get(names.PAUSED, "").strip().lower() == "false":
        del annotations[names.PAUSED]
        if change.old:
            annotations[names.RESUMES] = str(int(old.get(names.RESUMES, 0)) + 1)
    if steered := _steered(change.with_annotations(annotations), now):
        annotations[names.STEERED] = steered
    return annotations


def check(change: Change, user_info: Json) -> Iterator[Cause]:
    new, old = change.annotations, change.old_annotations

    def cause(reason: str, key: str, words: str) -> Cause:
        return Cause(reason, f"metadata.annotations[{key}]", f"annotation {key} {words}")

    by_us = "is set by the webhook alone; leave it as it is, or leave it out"
    if new.get(names.REQUESTER, "") != _requester(change, user_info):
        yield cause("RecordedUser", names.REQUESTER, by_us)
    if new.get(names.STEERED, "") != _steered(change, _last_time(new.get(names.STEERED, ""))):
        yield cause("RecordedUser", names.STEERED, by_us)
    next_count = str(int(old.get(names.RESUMES, 0)) + 1) if change.old else None
    if new.get(names.RESUMES) not in (old.get(names.RESUMES), next_count):
        yield cause("InvalidAnnotation", names.RESUMES, by_us)
    if names.PAUSED in new and not is_set(new, names.PAUSED):
        value = one_line(repr(new[names.PAUSED]), 40)
        yield cause("InvalidAnnotation", names.PAUSED, f'is {value}; set it to "true" or "false"')
    if change.kind == RollKind.POLICY:
        for key in filter(change.asks, (names.CANCEL, names.UNCORDON)):
            yield cause("InvalidAnnotation", key, "has no meaning on a policy; pause or delete it")
        return
    if change.asks(names.UNCORDON) and not is_set(new, names.CANCEL):
        yield cause("InvalidAnnotation", names.UNCORDON, f"goes only with {names.CANCEL}=true")
    if fixed := [f"spec.{name}" for name in FIXED if name in change.changed_fields]:
        words = f"{', '.join(fixed)} cannot change; cancel this Maintenance and create another"
        yield Cause("Immutable", "spec", words)
    elif (phase := _status(change).phase).ended and any(_actions(change, 0)):
        yield Cause(
            "Ended", "spec", f"this Maintenance is {phase}, so it cannot be steered; create another"
        )


def _status(change: Change) -> RollStatus:
    return RollStatus.parse((change.old or {}).get("status") or {})


def _requester(change: Change, user_info: Json) -> str:
    if not change.names_requester:
        return change.old_annotations.get(names.REQUESTER, "")
    identity = {key: user_info[key] for key in ("uid", "groups", "extra") if key in user_info}
    return json.dumps(identity, sort_keys=True)


def _actions(change: Change, now: float) -> Iterator[Steering]:
    def step(action: str, what: list[str]) -> Steering:
        return Steering(Time(now), change.user, action, tuple(what[:MAX_NAMED]))

    if change.asks(names.PAUSED):
        yield step("Paused", [])
    if change.old is None:
        return
    if change.annotations.get(names.RESUMES) != change.old_annotations.get(names.RESUMES):
        yield step("Resumed", [])
    before, after = (each["spec"].get("skip", ()) for each in (change.old, change.new))
    if skipped := [name for name in after if name not in before]:
        yield step("Skipped", skipped)
    if fields := change.reshaped_fields:
        yield step("Changed", fields)


def _steered(change: Change, now: float) -> str:
    before = change.old_annotations.get(names.STEERED, "")
    if not (new := [each.to_json() for each in _actions(change, now)]):
        return before
    entries = [*json.loads(before or "[]"), *new]
    while (
        len(text := json.dumps(entries, separators=(",", ":"))) > MAX_RECORD_BYTES and entries[1:]
    ):
        del entries[0]
    return text


def _last_time(steered: str) -> float:
    try:
        return parse_time(json.loads(steered)[-1]["time"])
    except (LookupError, TypeError, ValueError):
        return 0
