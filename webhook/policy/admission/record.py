"""What keeps a Drainage or a Maintenance a true record."""

from collections.abc import Iterator

from webhook.model import names
from webhook.model.meta import Json
from webhook.model.request import is_set
from webhook.model.text import one_line
from webhook.policy.admission.request import Cause, Change, Facts


def stamped_annotations(change: Change) -> dict[str, str]:
    """Adds the recorded users where they are missing. A wrong one is left for `check` to refuse."""
    users = {key: user for key, user in change.recorded_users().items() if user is not None}
    return {
        key: value for key, value in {**users, **change.annotations}.items() if key != names.PLAN
    }


def check_record(change: Change, facts: Facts) -> Iterator[Cause]:
    yield from _annotations(change)
    yield from _users(change)
    if change.old and (changed := _changed_fields(change.old["spec"], change.new["spec"])):
        kind = change.new.get("kind", "Drainage")
        yield Cause(
            "Immutable", "spec", f"{changed} cannot change; cancel this {kind} and create another"
        )
    if change.adds_owners and not facts.may_delete:
        message = (
            "metadata.ownerReferences would let the garbage collector delete this record; leave "
            "it out, or ask for the drainage-cluster-admin ClusterRole"
        )
        yield Cause("OwnerReferences", "metadata.ownerReferences", message)


def _annotations(change: Change) -> Iterator[Cause]:
    new, old = change.annotations, change.old_annotations
    for key in (names.CANCEL, names.UNCORDON):
        value, field = new.get(key), f"metadata.annotations[{key}]"
        if value not in (None, old.get(key)) and new[key].lower() not in ("true", "false"):
            message = (
                f'annotation {key} is {one_line(repr(value), 40)}; set it to "true" or "false"'
            )
            yield Cause("InvalidAnnotation", field, message)
        elif is_set(old, key) and not is_set(new, key):
            message = f"annotation {key} cannot be taken back; create a new Drainage to drain again"
            yield Cause("Immutable", field, message)
    for key in sorted(new.keys() - old.keys() - {names.CANCEL, names.UNCORDON}):
        if key.rpartition("/")[2].lower().startswith("drainage-"):
            message = f"annotation {key} has no effect; to cancel, set {names.CANCEL}=true"
            yield Cause("UnknownAnnotation", f"metadata.annotations[{key}]", message, refuses=False)


def _users(change: Change) -> Iterator[Cause]:
    for key, user in change.recorded_users().items():
        if change.annotations.get(key) == user:
            continue
        if change.old is None:
            message = (
                f"annotation {key} does not name you, so this is a forgery or a restored backup, "
                "which would drain the node again; remove the annotation to drain it now"
            )
        else:
            message = f"annotation {key} is set by the webhook alone; leave it as it is"
        yield Cause("RecordedUser", f"metadata.annotations[{key}]", message)


def _changed_fields(old: Json, new: Json) -> str:
    return ", ".join(f"spec.{key}" for key in sorted(old | new) if old.get(key) != new.get(key))
