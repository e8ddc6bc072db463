"""Every failure as a sentence with a remedy."""

from webhook.kube.errors import (
    ApiError,
    ConfigError,
    CredentialsFailed,
    FieldCause,
    Unreachable,
)
from webhook.model import names
from webhook.model.spec import FIELDS
from webhook.shipped import RenderError

_ASK_AN_ADMIN = f"ask an admin to look at `kubectl get pods -A -l {names.OWN_PODS}`"
NO_SIDECAR = f"no sidecar has answered yet; {_ASK_AN_ADMIN}"
# The flags of `roll`, by the field of a Maintenance's spec that each sets.
ROLL_FLAGS = {
    "nodeSelector": "--selector",
    "maxUnavailable": "--max-unavailable",
    "topologyKey": "--by",
    "window": "--window",
    "then": "--then",
    "recoverSeconds": "--recover-seconds",
    "soakSeconds": "--soak-seconds",
    "onFailure": "--on-failure",
}
_IMPERSONATED = ("users", "groups", "serviceaccounts", "uids", "userextras")


class Problem(Exception):
    """Its message has the remedy already."""


def explain(error: Exception) -> str:
    match error:
        case Problem() | RenderError():
            return str(error)
        case ConfigError():
            return f"{error}; set KUBECONFIG or --kubeconfig, and check --context"
        case CredentialsFailed():
            return f"{error}; log in again"
        case Unreachable():
            return f"{error}; check the network and `kubectl config current-context`"
        case ApiError():
            return _refusal(error)
    return f"unexpected {type(error).__name__}: {error}; please report this"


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
    if ("FieldValueRequired", "metadata.name") in (each[:2] for each in error.field_causes):
        # The webhook would have given it a name.
        return (
            "the cluster has Drainage's resources but not its webhook; ask an admin to install it"
        )
    if error.code == 422 and error.field_causes:
        causes = (f"{_flag_for(each.field)}: {each.message}" for each in error.field_causes)
        return f"{'; '.join(causes)}; correct it and try again"
    if error.code in (400, 422):
        return f"{error.message}; correct it and try again"
    return f"{error.message}; try again"


def _with_flag(cause: FieldCause) -> str:
    """The webhook begins a message with the field that it is about."""
    if cause.field in ("spec.nodeName", "spec.nodeNames"):
        return cause.message.removeprefix(f"{cause.field}: ")
    if cause.message.startswith(cause.field):
        return _flag_for(cause.field) + cause.message.removeprefix(cause.field)
    return cause.message


def _flag_for(path: str) -> str:
    name = path.removeprefix("spec.").removeprefix("drain.").partition("[")[0]
    if (field := FIELDS.get(name)) and field.flag:
        return field.flag
    return ROLL_FLAGS.get(name.partition(".")[0], path)


def _role_for(error: ApiError) -> str:
    if error.group == "rbac.authorization.k8s.io":
        return "drainage-auditor"
    roles = {"GET": "drainage-viewer", "DELETE": "drainage-cluster-admin"}
    return roles.get(error.method, "drainage-editor")
