"""The loop that drains: observe, decide, act, report."""
