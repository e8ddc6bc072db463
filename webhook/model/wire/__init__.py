"""Kubernetes' objects as the API server sends them, with only the fields that are read.

The rest is skipped undecoded. It is most of an object: `managedFields`, `env`, a node's images.
"""
