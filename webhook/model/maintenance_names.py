"""How a Drainage names the Maintenance that made it."""

from webhook.model.names import GROUP

# A label to find its Drainages by, and an annotation, since a name may be too long for a label.
MAINTENANCE_UID = f"{GROUP}/maintenance-uid"
MAINTENANCE = f"{GROUP}/maintenance"
