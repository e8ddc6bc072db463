"""Every failure as a sentence with a remedy."""

from webhook.kube.errors import ApiError, ConfigError, Unreachable
from webhook.model import names
from webhook.shipped import RenderError

NO_SIDECAR = (
    f"no sidecar has answered yet; ask an admin to look at `kubectl -n {names.NAMESPACE} get pods`"
)


class Problem(Exception):
    """Its message has the remedy already."""


def explain(error: Exception) -> str:
    match error:
        case Problem() | RenderError():
            return str(error)
        case ConfigError():
            return f"{error}; set KUBECONFIG or --kubeconfig, and check --context"
        case Unreachable():
            return f"{error}; check the network and `kubectl config current-context`"
        case ApiError():
            return _refusal(error)
    return f"unexpected {type(error).__name__}: {error}; please report this"


def _refusal(error: ApiError) -> str:
    words = error.message
    if "denied the request: " in words:
        return words.partition("denied the request: ")[2]
    if "failed calling webhook" in words:
        return (
            "the Drainage webhook does not answer; ask an admin to look at "
            f"`kubectl -n {names.NAMESPACE} get pods` ({words})"
        )
    if error.code == 401 or "system:anonymous" in words:
        return "the cluster did not accept your credentials; log in again, or check the kubeconfig"
    if error.code == 403 and "impersonate" in words:
        return f"{words}; leave out --as and --as-group, or ask for that right"
    if error.code == 403:
        reads = "cannot list" in words or "cannot get" in words
        role = "auditor" if "rbac.authorization" in words else "viewer" if reads else "editor"
        return f"{words}; ask an admin for the drainage-{role} ClusterRole"
    if error.code == 404 and "page not found" in words:
        return (
            "Drainage is not installed in this cluster; an admin can run "
            "`kubectl drainage manifests --image IMAGE | kubectl apply -f -`"
        )
    return f"{words}; {'correct it and ' * (error.code in (400, 422))}try again"
