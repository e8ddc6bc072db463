"""The controller that rolls each Maintenance over its nodes, through Drainages."""
