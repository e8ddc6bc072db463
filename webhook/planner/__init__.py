"""Reads what a plan needs from the cluster, within a time limit. Both servers use it."""

from webhook.planner.planner import Planner

__all__ = ["Planner"]
