"""Counting pods and rounds from the stored status, so that a restart forgets nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.status import Arrivals, Counts, Status
from webhook.model.surroundings import Surroundings
from webhook.policy.placement import may_return
from webhook.policy.rules import Action, Verdict

WORKLOAD_ROUNDS = 3
# For pods that come back as a new workload each time: an operator's bare pods, or its Jobs.
KIND_ROUNDS = 10


def token(pod: Pod) -> str:
    """48 random bits: enough to tell a node's pods apart, at a third of the size."""
    return pod.uid[-12:]


def tally(
    status: Status, verdicts: Sequence[Verdict], node: Node, surroundings: Surroundings
) -> Status:
    """Brings `pods` and the checkpoint up to date with the pods that are on the node now."""
    before = status.checkpoint
    present = {token(each.pod): each.pod for each in verdicts if each.action is not Action.IGNORE}
    gone = before.pods - {token(each.pod) for each in verdicts}
    arrived = [pod for key, pod in present.items() if key not in before.pods]
    started = status.conditions[0].since if status.conditions else 0
    landings, out_of_rounds = _land(before.landings, arrived, present.values(), started)

    removed = (status.pods.removed if status.pods else 0) + len(gone)
    checkpoint = replace(
        before,
        pods=frozenset(present),
        returned=before.returned.intersection(present) | out_of_rounds,
        landings=landings,
        expects_returns=before.expects_returns
        or any(may_return(p, node, surroundings) for p in arrived),
    )
    counts = Counts(removed, len(present), len(verdicts) - len(present))
    return replace(status, pods=counts, checkpoint=checkpoint)


def _land(
    before: Mapping[str, Arrivals], arrived: Iterable[Pod], present: Iterable[Pod], started: float
) -> tuple[dict[str, Arrivals], set[str]]:
    """A round is as many pods as the group has had on the node at once, so growth is no return."""
    landings, out_of_rounds = dict(before), set[str]()
    if not (arrived := [pod for pod in arrived if _stands(pod)]):
        return landings, out_of_rounds
    standing = Counter(key for pod in present if _stands(pod) for key in _groups(pod))
    for pod in sorted(arrived, key=lambda pod: (pod.created, pod.name)):
        for key, rounds in _groups(pod).items():
            seen, at_once = landings.get(key, (0, 0))
            # A pod from before the start replaces nothing: it was bound just as the cordon came.
            at_once = max(min(at_once + (pod.created < started), seen + 1), standing[key])
            landings[key] = Arrivals(seen + 1, at_once)
            if seen >= rounds * at_once:
                out_of_rounds.add(token(pod))
    return landings, out_of_rounds


def _stands(pod: Pod) -> bool:
    return not (pod.finished or pod.terminating or pod.release)


def _groups(pod: Pod) -> dict[str, int]:
    """The tokens of its workload and of its kind in the namespace, with the rounds of each."""
    limits = {str(pod.workload): WORKLOAD_ROUNDS, str(pod.workload._replace(name="")): KIND_ROUNDS}
    return {hashlib.blake2s(k.encode(), digest_size=5).hexdigest(): n for k, n in limits.items()}
