"""Counting pods and rounds from the stored status, so that a restart forgets nothing."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from webhook.model.node import Node
from webhook.model.pod import Pod
from webhook.model.status import Counts, Status
from webhook.model.surroundings import Surroundings
from webhook.policy.leftovers import ROUNDS
from webhook.policy.placement import may_return
from webhook.policy.rules import Action, Verdict


def token(pod: Pod) -> str:
    """48 random bits: enough to tell a node's pods apart, at a third of the size."""
    return pod.uid[-12:]


def tally(status: Status, verdicts: Sequence[Verdict], node: Node, around: Surroundings) -> Status:
    """Brings `pods` and the checkpoint up to date with the pods that are on the node now."""
    before = status.checkpoint
    present = {token(each.pod): each.pod for each in verdicts if each.action is not Action.IGNORE}
    gone = before.pods - {token(each.pod) for each in verdicts}
    arrived = [pod for key, pod in present.items() if key not in before.pods]
    started = status.conditions[0].since if status.conditions else 0

    quota, returned = dict(before.quota), set(before.returned & present.keys())
    for pod in sorted(arrived, key=lambda pod: (pod.created, pod.name)):
        key = hashlib.blake2s(str(pod.workload).encode(), digest_size=5).hexdigest()
        # A pod from before the start replaces nothing: it was bound just as the cordon came.
        if key not in before.quota or pod.created < started:
            quota[key] = quota.get(key, 0) + ROUNDS - 1
        elif pod.finished or pod.terminating:
            continue
        elif quota[key] > 0:
            quota[key] -= 1
        else:
            returned.add(token(pod))

    removed = (status.pods.removed if status.pods else 0) + len(gone)
    checkpoint = replace(
        before,
        pods=frozenset(present),
        returned=frozenset(returned),
        quota=quota,
        expects_returns=before.expects_returns or any(may_return(p, node, around) for p in arrived),
    )
    counts = Counts(removed, len(present), len(verdicts) - len(present))
    return replace(status, pods=counts, checkpoint=checkpoint)
