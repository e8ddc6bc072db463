"""`cancel` and `uncordon`: find the right Drainage, annotate it, and wait for the answer."""

import time

from webhook.kube import drainages, paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.plugin.connection import drainages_of, is_passing, read_node
from webhook.plugin.errors import NO_SIDECAR, Problem, explain
from webhook.plugin.screen import out, text
from webhook.policy.cordons import Uncordon, may_uncordon, owner_of

# Longer than a change of leader takes.
ANSWER_SECONDS = 30
POLL_SECONDS = 0.2


def cancel(client: Client, node: str) -> int:
    active = [each for each in drainages_of(client, node) if not each.status.phase.ended]
    if not active:
        out.print(text(f"no drain of {node} is under way; see `kubectl drainage status {node}`"))
        return 1
    # Newest first, so that none in the queue starts when the running one stops.
    for each in reversed(active):
        drainages.annotate(client, each.name, names.CANCEL)
    for each in active:
        _settled(client, each)
        out.print(text(f"Drainage {each.name} is cancelled"))
    if (found := read_node(client, node)) and found.cordon_owner:
        out.print(text(f"{node} stays cordoned; to undo that: kubectl drainage uncordon {node}"))
    return 0


def uncordon(client: Client, name: str) -> int:
    node = read_node(client, name)
    if node is None:
        raise Problem(f"there is no node {name!r}; use a name from `kubectl get nodes`")
    own = drainages_of(client, name)
    owner = owner_of(node, own)
    ruling = may_uncordon(name, node, owner, own)
    done, words = ruling.ends_schedulable, ruling.message
    if ruling.result is Uncordon.NOT_ENDED:
        words += f"; wait, or run `kubectl drainage cancel {name}` first"
    elif owner and ruling.result is Uncordon.ALLOWED:
        done, words = lift_cordon(client, owner)
    out.print(text(words))
    return int(not done)


def lift_cordon(client: Client, drainage: Drainage) -> tuple[bool, str]:
    drainages.annotate(client, drainage.name, names.UNCORDON)
    answer = _settled(client, drainage).status.condition("Uncordoned")
    assert answer  # it is settled
    return answer.true, answer.message


def _settled(client: Client, asked: Drainage) -> Drainage:
    deadline, why = time.monotonic() + ANSWER_SECONDS, NO_SIDECAR
    while time.monotonic() < deadline:
        try:
            obj = client.find(paths.named(paths.DRAINAGES, asked.name))
            if obj is None or (now := Drainage.parse(obj)).uid != asked.uid:
                raise Problem(f"Drainage {asked.name} was deleted; see `kubectl get nodes`")
            if now.settled:
                return now
            why = NO_SIDECAR
        except ApiError as error:
            if not is_passing(error):
                raise
            why = explain(error)
        time.sleep(POLL_SECONDS)
    raise Problem(f"the request stands on Drainage {asked.name}, but {why}")
