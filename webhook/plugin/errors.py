"""Turns every failure into a sentence with a remedy, and an exit code."""

from webhook.kube.errors import (
    ApiError,
    ConfigError,
    FieldCause,
    NotAdmitted,
    Overtaken,
    Unreachable,
)
from webhook.model import names
from webhook.model.roll_spec import ROLL_FIELDS, RollKind
from webhook.model.spec import FIELDS
from webhook.shipped import RenderError

_ASK_AN_ADMIN = f"ask an admin to look at `kubectl get pods -A -l {names.OWN_PODS}`"
NO_SIDECAR = f"no sidecar is running, so nothing moves and any status may be old; {_ASK_AN_ADMIN}"
# The webhook's reasons for a request that is valid, but must not be carried out.
_OBJECTIONS = {"NotSafe", "Blocked", "Abandoned", "AllSkipped"}
_IMPERSONATED = ("users", "groups", "serviceaccounts", "uids", "userextras")


class Problem(Exception):
    """An error whose message is ready for the user, with its remedy. The exit code is 2."""


class Declined(Problem):
    """A command that is valid, but whose answer is no. The exit code is 1."""


def exit_code(error: Exception) -> int:
    is_objection = isinstance(error, ApiError) and not _OBJECTIONS.isdisjoint(error.causes)
    return 1 if is_objection or isinstance(error, Declined) else 2


def explain(error: Exception) -> str:
    """Returns the cause of an error and its remedy, in one line."""
    match error:
        case Problem() | RenderError() | NotAdmitted():
            return str(error)
        case ConfigError():
            return f"{error}; set KUBECONFIG or --kubeconfig, and check --context"
        case Unreachable():
            return (
                f"{error}; it answered earlier, so it may be slow or restarting. Check the "
                "network only if this lasts"
            )
        case ApiError():
            return _refusal(error)
    return (
        f"unexpected {type(error).__name__}: {error}; if the cluster has a newer Drainage, "
        "upgrade this plugin, and otherwise please report this"
    )


def _refusal(error: ApiError) -> str:
    if error.is_webhook_down:
        return f"the Drainage webhook does not answer; {_ASK_AN_ADMIN} ({error.message})"
    if error.is_denial:
        return "; ".join(map(_with_flag, error.field_causes))
    if error.code == 401:
        return "the cluster did not accept your credentials; log in again, or check the kubeconfig"
    if error.code == 403 and error.resource in _IMPERSONATED:
        return f"{error.message}; leave out --as and --as-group, or ask for that right"
    if error.code == 403 and error.resource:
        return f"{error.message}; ask an admin for the {_role_for(error)} ClusterRole"
    if error.code == 403:  # not about a resource: discovery, which only the anonymous are refused
        return f"{error.message}; log in again, or check the kubeconfig"
    if error.code == 422 and error.field_causes:
        causes = (f"{_flag_for(each.field)}: {each.message}" for each in error.field_causes)
        return f"{'; '.join(causes)}; correct it and try again"
    if error.code in (400, 422):
        return f"{error.message}; correct it and try again"
    return f"{error.message}; try again"


def _with_flag(cause: FieldCause) -> str:
    """Returns the webhook's message, with the flag in the place of the field's path."""
    if cause.field in ("spec.nodeName", "spec.nodeNames"):
        return cause.message.replace(f"{cause.field}: ", "")
    return cause.message.replace(cause.field, _flag_for(cause.field))


def _flag_for(path: str) -> str:
    if path.startswith("spec.window.except"):
        return "--except"
    name = path.removeprefix("spec.").removeprefix("drain.").partition("[")[0].partition(".")[0]
    field = (FIELDS | ROLL_FIELDS[RollKind.MAINTENANCE]).get(name)
    return "--selector" if name == "nodeSelector" else (field and field.flag) or path


def _role_for(error: ApiError) -> str:
    if error.group == "rbac.authorization.k8s.io":
        return "drainage-auditor"
    roles = {"GET": "drainage-viewer", "DELETE": "drainage-cluster-admin"}
    return roles.get(error.method, "drainage-editor")


def is_transient(error: ApiError) -> bool:
    """Whether another try may succeed.

    An API server that is starting also answers 401, 403 and 404 for a moment.
    """
    is_final = error.is_denial or isinstance(error, Overtaken | NotAdmitted)
    return not (is_final or error.code in (400, 422) or (error.code == 404 and error.resource))
