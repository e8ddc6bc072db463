"""Choosing nodes, for a Maintenance or a policy, and summing up their outages."""
