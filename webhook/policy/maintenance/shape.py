"""Hints for a spec of the wrong shape, which the schema refuses without saying what to write."""

from webhook.model.meta import Json

_SECONDS = "write whole seconds, such as 900"
_FIELDS: dict[str, tuple[tuple[type, ...], str]] = {
    "nodeSelector": ((str,), "write one string, such as pool=web"),
    "nodeNames": ((list,), "write a list of names, each in quotes if it is like 1.10 or no"),
    "drain": ((dict,), "write the fields of a Drainage's spec under it"),
    "maxUnavailable": ((int, str), "write a number such as 2, or a percentage such as 10%"),
    "topologyKey": ((str,), "write a node label's key, such as topology.kubernetes.io/zone"),
    "window": ((dict,), "write days, start, end and timeZone under it"),
    "window.days": ((list,), "write a list, such as [Sat, Sun]"),
    "window.start": ((str,), 'write it in quotes, such as "22:00"'),
    "window.end": ((str,), 'write it in quotes, such as "05:00"'),
    "window.timeZone": ((str,), "write one such as Europe/Berlin"),
    "then": ((str,), "write AwaitRelease, AwaitReboot or StayCordoned"),
    "recoverSeconds": ((int,), _SECONDS),
    "soakSeconds": ((int,), _SECONDS),
    "onFailure": ((str,), "write Pause or Continue"),
}


def hints(spec: object) -> list[str]:
    """Empty if each field has its type."""
    if not isinstance(spec, dict):
        return ["spec: add one, with spec.nodeSelector or spec.nodeNames"]
    given = dict(spec)
    if isinstance(window := spec.get("window"), dict):
        given |= {f"window.{key}": value for key, value in window.items()}
    return [
        f"spec.{name}: {hint}"
        for name, (types, hint) in _FIELDS.items()
        if name in given and not _fits(given[name], types)
    ]


def as_before(spec: Json, stored: Json) -> Json:
    """For an update: the file that made it still applies, though its nodes were fixed since."""
    named, fixed = spec.get("nodeNames"), stored.get("nodeNames")
    is_same = named is None or list(dict.fromkeys(named)) == fixed
    return {**spec, "nodeNames": fixed} if fixed and is_same else spec


def _fits(value: object, types: tuple[type, ...]) -> bool:
    items = value if isinstance(value, list) else ()
    return type(value) in types and all(isinstance(each, str) for each in items)
