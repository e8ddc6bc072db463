"""Finding, creating, steering and following things in the cluster."""
