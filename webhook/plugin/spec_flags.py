"""Makes a flag for each field of a spec, and a spec from the flags that were given."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import click

from webhook.model.duration import parse_duration
from webhook.model.fields import Field, Kind
from webhook.model.meta import Json, without_empty
from webhook.model.roll_spec import ROLL_DEFAULTS, ROLL_FIELDS, RollKind, drain_defaults
from webhook.model.spec import DRAIN_FIELDS, FIELDS, Then
from webhook.model.task import Step
from webhook.plugin import flags
from webhook.plugin.errors import Problem
from webhook.plugin.parsing.times import parse_dates, parse_window

OF_A_ROLL = ROLL_FIELDS[RollKind.MAINTENANCE] | DRAIN_FIELDS
# This word empties a list. An empty argument does not, as it may be a variable that was not set.
NONE = "none"
_EXCEPT = flags.remembered(
    "--except",
    type=parse_dates,
    multiple=True,
    metavar="DATE,...|none",
    help="Dates on which no work starts, in the window's time zone. A range such as "
    "2027-12-20..2028-01-03 includes both ends.",
)
_TASK_FLAGS = {
    Step.BEFORE: (
        "--before-task",
        "A task that must pass before each node is cordoned. It is retried if it fails. "
        "Exit code 77 means that there is nothing to do, so the node is not drained.",
    ),
    Step.RUN: (
        "--task",
        "A task to run once on each drained node. A task is a PodTemplate in the namespace "
        "drainage-tasks.",
    ),
    Step.AFTER: ("--after-task", "A task that must pass once the node and its workloads are back."),
}
# click keeps the lines of a paragraph that starts with \b.
_THEN_HELP = """\b
What follows the drain.
AwaitRelease: wait for an uncordon, or for
  the task or command to succeed.
AwaitReboot: wait until you reboot the node.
Reboot: Drainage's agent reboots the node.
StayCordoned: the node does not come back."""
TASK_FLAGS = " ".join(flag for flag, _ in _TASK_FLAGS.values())


class ExecCommand(NamedTuple):
    """The values of `--exec` and `--settle`."""

    line: str
    settle_seconds: int = 0


class Request(NamedTuple):
    """What `start` or `roll` is asked to do, apart from which nodes."""

    spec: Json  # flat: a roll's fields are not yet sorted into `drain`
    name: str | None
    dry_run: bool
    no_wait: bool
    yes: bool
    output: str | None
    command: ExecCommand | None = None
    parallel: int = 1


def given_spec() -> Json:
    """Returns the fields that the command line sets, as in the API. None stands for the default."""
    given = click.get_current_context().meta
    spec: Json = given.get("spec", {})
    if given.get("reboots") and spec.setdefault("then", Then.AWAIT_REBOOT.value) != "AwaitReboot":
        raise Problem("--reboots means --then AwaitReboot; give only one of the two")
    return spec


def with_window(spec: Json, stored: Json | None = None) -> Json:
    """Returns the spec with `--window` and `--except` merged into one window.

    `stored` is the roll's window so far. Each of the two flags leaves the other's part of it alone.
    """
    typed = click.get_current_context().meta.get("except")
    if typed is None and "window" not in spec:
        return spec
    old = dict(stored or {})
    dates = old.pop("except", [])
    if typed is not None:
        dates = list(dict.fromkeys(d for each in typed for d in each if d.lower() != NONE))
    hours = spec.get("window", old)
    if dates and not hours:
        hours = without_empty(timeZone=old.get("timeZone"))
    window = {**(hours or {}), **({"except": dates} if dates else {})}
    return {**spec, "window": window if dates or "start" in window else None}


def as_roll(spec: Json) -> Json:
    """Returns a flat spec as a roll has it, with the fields of the drain under `drain`."""
    drain = {name: value for name, value in spec.items() if name in DRAIN_FIELDS}
    rest = {name: value for name, value in spec.items() if name not in drain}
    return {**rest, "drain": drain} if drain else rest


def as_flag(name: str, value: Any) -> list[str]:
    """Returns the arguments that set a field of a drain to this value."""
    flag = FIELDS[name].flag
    if isinstance(value, bool):
        return [flag if value else f"{flag}=false"]
    return [flag, (",".join(value) or NONE) if isinstance(value, list) else str(value)]


def flags_to_repeat(spec: Json) -> list[str]:
    """Returns the arguments of a new `roll` that treats a node as this roll's spec does."""
    words: list[str] = []
    # `strategy` is always given, as its default depends on what is installed.
    usual = {**ROLL_DEFAULTS, **drain_defaults(has_surge=False), "strategy": None}
    for name, value in {**spec, **spec.get("drain", {})}.items():
        if name in FIELDS and FIELDS[name].flag and value != usual.get(name):
            words += as_flag(name, value)
    for step, task in spec.get("tasks", {}).items():
        words += [_TASK_FLAGS[Step(step)][0], task] if task else []
    if "start" in (window := spec.get("window", {})):
        hours = f"{window['start']}-{window['end']}"
        parts = ",".join(window.get("days", ())), hours, window.get("timeZone")
        words += ["--window", " ".join(filter(None, parts))]
    if dates := window.get("except"):
        words += ["--except", ",".join(dates)]
    words += (word for query in spec.get("holdWhile", ()) for word in ("--hold-while", query))
    return [*words, "--exec", "CMD"] if spec.get("awaitCommand") else words


def options(fields: Iterable[Field]) -> flags.Decorator:
    """Returns a decorator that gives a command the flags of these fields."""
    fields = list(fields)
    chosen = [each for each in fields if each.flag]
    steps = Step if any(each.kind is Kind.TASKS for each in fields) else ()
    dates = [_EXCEPT] if any(each.kind is Kind.WINDOW for each in chosen) else []
    return flags.together(*map(_option, chosen), *dates, *map(_task_option, steps))


def _task_option(step: Step) -> flags.Decorator:
    def keep(ctx: click.Context, param: click.Parameter, name: str | None) -> None:
        if name is not None:
            ctx.meta.setdefault("spec", {}).setdefault("tasks", {})[step.value] = name

    flag, about = _TASK_FLAGS[step]
    settings: Json = {"type": _task_name, "metavar": "NAME|none", "help": about}
    return click.option(flag, expose_value=False, callback=keep, **settings)


def _task_name(text: str) -> str:
    """Reads a PodTemplate's name, also as `kubectl get -o name` prints it."""
    if not (name := text.strip().removeprefix("podtemplate/")):
        raise ValueError(f"the name is empty; give one, or {NONE}")
    return "" if name == NONE else name


def _option(field: Field) -> flags.Decorator:
    def keep(ctx: click.Context, param: click.Parameter, value: Any) -> None:
        if field.is_list:
            if not (items := list(dict.fromkeys(item for each in value for item in each))):
                return
            value = [each for each in items if each != NONE]
        if any(name == field.flag for name, _ in ctx.meta["typed"]):
            ctx.meta.setdefault("spec", {})[field.name] = value

    about = _THEN_HELP if field.name == "then" else field.help
    settings = {"multiple": field.is_list, "help": about, **_settings(field)}
    return click.option(field.flag, expose_value=False, callback=keep, **settings)


def _settings(field: Field) -> Json:
    match field.kind:
        case Kind.BOOLEAN:
            return {"is_flag": True}
        case Kind.SECONDS:
            parse = _grace_period if field.name == "gracePeriodSeconds" else parse_duration
            return {"type": parse, "metavar": "DURATION"}
        case Kind.CHOICE:
            choice = click.Choice(field.values, case_sensitive=False)
            return {"type": choice, "metavar": "|".join(field.values)}
        case Kind.CHOICES:
            choice = click.Choice([*field.values, NONE], case_sensitive=False)
            shown = ",".join(field.values[:2]) + (",..." if field.values[2:] else "")
            return {"type": _list_of(choice), "metavar": f"{shown}|none"}
        case Kind.NAMES:
            return {"type": _list_of(str), "metavar": "NAME,...|none"}
        case Kind.TEXTS:
            return {"type": lambda text: [text.strip()], "metavar": "QUERY|none"}
        case Kind.LIMIT:
            return {"type": _limit, "metavar": "N|N%"}
        case Kind.WINDOW:
            return {"type": _window, "metavar": "WINDOW|always"}
    return {"metavar": {"topologyKey": "LABEL", "podSelector": "LABELS"}.get(field.name)}


def _list_of(convert: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    return lambda text: [convert(item.strip()) for item in text.split(",") if item.strip()]


def _limit(text: str) -> int | str:
    return int(text) if text.strip().isdecimal() and len(text) < 10 else text.strip()


def _window(text: str) -> Json | None:
    return None if text.strip().lower() in ("always", NONE) else parse_window(text)


def _grace_period(text: str) -> int | None:
    """Reads `--grace-period`. As in kubectl, -1 asks for each pod's own."""
    if text == "-1":
        return None
    if seconds := parse_duration(text):
        return seconds
    raise ValueError("0 would drop a pod before it has stopped; give 1, or -1 for the pod's own")
