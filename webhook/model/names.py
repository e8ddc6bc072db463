"""The names that the product uses in a cluster."""

import os

GROUP = "node.cce.io"
API_VERSION = f"{GROUP}/v1"

DEFAULT_NAMESPACE = "drainage-system"
# The Deployment tells the servers where they were installed. That is fixed for a process's life.
NAMESPACE_VARIABLE = "DRAINAGE_NAMESPACE"
NAMESPACE = os.environ.get(NAMESPACE_VARIABLE) or DEFAULT_NAMESPACE
SERVICE_ACCOUNT = "drainage"
SERVICE = "drainage-webhook"
OWN_PODS = "app.kubernetes.io/name=drainage"
# The API server records this against each field that the sidecar writes.
SIDECAR = "drainage-sidecar"
OWN_USER = f"system:serviceaccount:{NAMESPACE}:{SERVICE_ACCOUNT}"

# Annotations on a Drainage.
CANCEL = f"{GROUP}/drainage-disable"
UNCORDON = f"{GROUP}/drainage-uncordon"
REQUESTED_BY = f"{GROUP}/requested-by"
CANCELLED_BY = f"{GROUP}/cancelled-by"
UNCORDONED_BY = f"{GROUP}/uncordoned-by"
PLAN = f"{GROUP}/plan"

# Marks on a Node: a label, two conditions, and the annotation that says whose they are.
CORDONED_BY = f"{GROUP}/cordoned-by"
DRAIN_IN_PROGRESS = "DrainInProgress"
DRAINED = "Drained"
MARKED_BY = f"{GROUP}/marked-by"
# Load balancers go by the presence of this label, which leaves its value to say that it is ours.
EXCLUDED, EXCLUDED_BY_US = "node.kubernetes.io/exclude-from-external-load-balancers", GROUP
# The pods that Surge may have released, in a place that a pod's owner cannot write.
RELEASED_PODS = f"{GROUP}/released-pods"

# Marks on a pod that Surge has released: a label to find it by, an annotation to undo it with.
RELEASED_BY = f"{GROUP}/released-by"
RELEASED_FROM = f"{GROUP}/released-from"
TEMPLATE_HASH = "pod-template-hash"
