"""NodeVolumeLimits: how many volumes a CSI driver can attach to one node."""

from collections.abc import Iterator

from webhook.model.pod import Pod
from webhook.policy.scheduling.rule import Census, Censuses, PodRule
from webhook.policy.scheduling.snapshot import Snapshot


def rules(pod: Pod, snapshot: Snapshot, censuses: Censuses) -> Iterator[PodRule]:
    for driver in sorted(drivers_of(pod, snapshot)):
        yield _rule(pod, driver, snapshot, censuses)


def drivers_of(pod: Pod, snapshot: Snapshot) -> set[str]:
    volumes = (snapshot.volumes.get((pod.namespace, claim)) for claim in pod.claims)
    return {volume.driver for volume in volumes if volume and volume.driver}


def _rule(pod: Pod, driver: str, snapshot: Snapshot, censuses: Censuses) -> PodRule:
    key = ("volumes", driver)
    if key not in censuses:
        counts = ((each, _count(each.pod, driver, snapshot)) for each in snapshot.with_claims)
        censuses[key] = Census(snapshot.each_node_alone(), {each: n for each, n in counts if n})
    census, needed = censuses[key], _count(pod, driver, snapshot)

    def allows(node: str) -> bool:
        limit = snapshot.volume_limits.get(node, {}).get(driver)
        return limit is None or census.around(node) + needed <= limit

    return PodRule(f"the limit on volumes of {driver}", census, allows, is_local=True)


def _count(pod: Pod, driver: str, snapshot: Snapshot) -> int:
    """A claim that has not been read may be this driver's."""
    volumes = (snapshot.volumes.get((pod.namespace, claim)) for claim in pod.claims)
    return sum(volume is None or volume.driver == driver for volume in volumes)
