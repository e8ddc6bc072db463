"""The names that a Maintenance uses in a cluster."""

from webhook.model.names import GROUP

# On its Drainages: a label to find them by, and an annotation, as a name may not fit in a label.
MAINTENANCE_UID = f"{GROUP}/maintenance-uid"
MAINTENANCE = f"{GROUP}/maintenance"

# Annotations on a Maintenance. The webhook turns `PAUSED: false` into one more of `RESUMES`.
PAUSED = f"{GROUP}/paused"
RESUMES = f"{GROUP}/resumes"
# The requester's groups and extras, with which each node's permission is asked again.
REQUESTER = f"{GROUP}/requester"

# The PreferNoSchedule taint on a node that is to be retired. Its value is the Maintenance's UID.
RETIRING = f"{GROUP}/retiring"
