"""NodePorts."""

from collections.abc import Iterator

from webhook.model.pod import Pod
from webhook.policy.scheduling.rule import Census, Censuses, PodRule
from webhook.policy.scheduling.snapshot import Snapshot


def rules(pod: Pod, snapshot: Snapshot, censuses: Censuses) -> Iterator[PodRule]:
    for port in pod.placement.host_ports:
        if port not in censuses:
            holders = {
                each: 1
                for each in snapshot.with_host_ports
                if any(map(port.clashes_with, each.pod.placement.host_ports))
            }
            censuses[port] = Census(snapshot.each_node_alone(), holders)
        census = censuses[port]
        yield PodRule(f"its host port {port.number}", census, census.is_clear, is_local=True)
