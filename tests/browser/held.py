"""A Maintenance that a budget holds. Admission refuses one that it can see would be."""

import time

from tests.support.maintenances import PLAIN, Roll


def closed_window():
    hour = (time.gmtime().tm_hour + 3) % 24
    return {"start": f"{hour}:00", "end": f"{hour}:30"}


def two_hours_to(end):
    start, end = (time.strftime("%H:%M", time.gmtime(at)) for at in (end - 7200, end))
    return {"start": start, "end": end, "timeZone": "UTC"}


def held_roll(scene, nodes, drain=None, **spec):
    """One of the nodes has the pod of the Deployment `held`, which could go to a spare node."""
    scene.node()
    drain = PLAIN | (drain or {})
    roll = Roll(scene, nodeNames=nodes, window=closed_window(), drain=drain, **spec)
    scene.budget("held", minAvailable=1)
    roll.change(window=None)
    return roll
