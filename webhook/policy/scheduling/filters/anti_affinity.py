"""InterPodAffinity: the pods that a pod must keep away from, and those that keep it away."""

from collections.abc import Iterator

from webhook.model.pod import Pod
from webhook.model.topology import HOSTNAME, PodTerm
from webhook.policy.scheduling.rule import Census, Censuses, PodRule
from webhook.policy.scheduling.snapshot import Snapshot


def rules(pod: Pod, snapshot: Snapshot, censuses: Censuses) -> Iterator[PodRule]:
    for term in pod.placement.anti_affinity:
        if (key := ("selected by", term)) not in censuses:
            selected = dict.fromkeys(snapshot.selected_by(term), 1)
            censuses[key] = Census(snapshot.domains(term.topology_key), selected)
        yield _rule("its anti-affinity", term, censuses[key])
    for term in snapshot.anti_affinities_against(pod):
        if (key := ("holders of", term)) not in censuses:
            holders = dict.fromkeys(snapshot.with_anti_affinity[term], 1)
            censuses[key] = Census(snapshot.domains(term.topology_key), holders)
        yield _rule("other pods' anti-affinity", term, censuses[key])


def _rule(whose: str, term: PodTerm, census: Census) -> PodRule:
    key = term.topology_key
    return PodRule(f"{whose} by {key}", census, census.is_clear, is_local=key == HOSTNAME)
