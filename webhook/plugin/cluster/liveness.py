"""Whether a sidecar is at work, by its Lease. A status is only as true as that."""

import time

from webhook.kube.client import Client
from webhook.model import names
from webhook.model.meta import Json, parse_time
from webhook.plugin.cluster import lookups

# A new leader has caught up with the cluster after this long.
CATCH_UP_SECONDS = 5
POLL_SECONDS = 0.25


def is_absent(client: Client) -> bool:
    """False also for a user who may not look."""
    return bool(lookups.unless_forbidden(lambda: _held_lease(client) is None))


def vouches(client: Client) -> bool:
    """Whether a leader that has caught up is at work after this moment. It takes a few seconds."""
    first = lease = _held_lease(client)
    while first and lease:
        acquired, renewed = (parse_time(lease["spec"][key]) for key in ("acquireTime", "renewTime"))
        if lease["spec"] != first["spec"] and renewed > acquired + CATCH_UP_SECONDS:
            return True
        time.sleep(POLL_SECONDS)
        lease = _held_lease(client)
    return False


def _held_lease(client: Client) -> Json | None:
    """Asked for by name alone, since the plugin does not know where the servers run."""
    params = {"fieldSelector": f"metadata.name={names.SIDECAR}"}
    for lease in client.items("/apis/coordination.k8s.io/v1/leases", params):
        spec = lease.get("spec", {})
        if spec.get("holderIdentity"):
            # By the API server's clock, which the sidecar's need not agree with.
            written = max(parse_time(each["time"]) for each in lease["metadata"]["managedFields"])
            if client.clock.now() < written + spec["leaseDurationSeconds"] + 1:
                return lease
    return None
