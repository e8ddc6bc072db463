"""Drainage: a node drain as a Kubernetes resource. Every module here is internal."""

__version__ = "1.0.0"
