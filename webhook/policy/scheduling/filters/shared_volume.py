"""No filter of the scheduler: it places such a pod anywhere, and there its volume never mounts."""

from collections.abc import Iterator

from webhook.model.explanation import Explanation
from webhook.model.pod import Pod
from webhook.policy.scheduling.rule import Census, Censuses, PodRule
from webhook.policy.scheduling.snapshot import Mount, Snapshot

_WHY = Explanation("other pods still mount it", "have them leave together, or give each its own")


def rules(pod: Pod, snapshot: Snapshot, censuses: Censuses) -> Iterator[PodRule]:
    for claim in shared_claims(pod, snapshot):
        if (key := ("mounts", pod.namespace, claim)) not in censuses:
            holders = dict.fromkeys(snapshot.mounting[Mount(pod.namespace, claim)], 1)
            censuses[key] = Census(snapshot.each_node_alone(), holders)
        census = censuses[key]

        def allows(node: str, census: Census = census) -> bool:
            return not census.counts or node in census.counts

        name = f"its ReadWriteOnce volume {claim}"
        yield PodRule(name, census, allows, is_local=False, explain=lambda: _WHY, attracts=True)


def shared_claims(pod: Pod, snapshot: Snapshot) -> Iterator[str]:
    """Those that only one node can mount, and that other pods use too."""
    for claim in pod.claims:
        volume = snapshot.volumes.get((pod.namespace, claim))
        if volume and volume.exclusive and Mount(pod.namespace, claim) in snapshot.shared_mounts:
            yield claim
