"""NodeVolumeLimits: how many volumes a CSI driver can attach to one node."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping

from webhook.model.pod import Pod
from webhook.policy.scheduling.rule import Census, Censuses, PodRule
from webhook.policy.scheduling.snapshot import Mount, Occupant, Snapshot, mounts_of


def rules(pod: Pod, snapshot: Snapshot, censuses: Censuses) -> Iterator[PodRule]:
    for driver in sorted(drivers_of(pod, snapshot)):
        yield _rule(pod, driver, snapshot, censuses)


def drivers_of(pod: Pod, snapshot: Snapshot) -> set[str]:
    return {driver for mount in mounts_of(pod) if (driver := _driver(mount, snapshot))}


def _rule(pod: Pod, driver: str, snapshot: Snapshot, censuses: Censuses) -> PodRule:
    def counts(mount: Mount) -> bool:
        """A claim that has not been read may be this driver's."""
        return _driver(mount, snapshot) in (driver, None)

    def count(key: Hashable, weights: Mapping[Occupant, int]) -> Census:
        return censuses.setdefault(key, Census(snapshot.each_node_alone(), weights))

    if (key := ("volumes", driver)) not in censuses:
        mounting = (holders for mount, holders in snapshot.mounting.items() if counts(mount))
        count(key, Counter(each for holders in mounting for each in holders))
    census, own = censuses[key], set(filter(counts, mounts_of(pod)))
    shared = {
        mount: censuses.get((key, mount)) or count((key, mount), Counter(snapshot.mounting[mount]))
        for mount in filter(counts, snapshot.shared_mounts)
    }

    def allows(node: str) -> bool:
        limit = snapshot.volume_limits.get(node, {}).get(driver)
        if limit is None or census.around(node) + len(own) <= limit:
            return True
        # A volume counts once, however many pods on the node mount it.
        users = {mount: n for mount, each in shared.items() if (n := each.around(node))}
        attached, new = census.around(node) - sum(users.values()) + len(users), own - users.keys()
        return not new or attached + len(new) <= limit

    return PodRule(f"the limit on volumes of {driver}", census, allows, is_local=True)


def _driver(mount: Mount, snapshot: Snapshot) -> str | None:
    if mount.is_inline:
        return mount.scope
    volume = snapshot.volumes.get((mount.scope, mount.name))
    return volume.driver if volume else None
