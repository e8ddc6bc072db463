"""Following one Drainage to its end."""

import time
from collections.abc import Generator
from typing import NamedTuple

from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.informer import Informer
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, Raw
from webhook.model.status import Phase
from webhook.plugin.errors import NO_SIDECAR, Problem, explain
from webhook.plugin.show.display import Row

FRAME_SECONDS = 0.1
# A sidecar that is up answers within a second.
SILENCE_SECONDS = 5


class Snapshot(NamedTuple):
    body: Json
    drainage: Drainage
    row: Row


def follow(client: Client, body: Json) -> Generator[Snapshot, None, None]:
    """One for each frame, and last the one in which it has ended."""
    first, began = Drainage.parse(body), time.monotonic()
    params = {"fieldSelector": f"metadata.name={first.name}"}
    informer = Informer(client, paths.DRAINAGES, Raw.parse, params).start()
    now = first
    try:
        while not now.status.phase.ended:
            remark = ""
            if error := informer.error:
                remark = f"cannot follow, and will keep trying: {explain(error)}"
            elif now.status.phase is Phase.NEW and time.monotonic() > began + SILENCE_SECONDS:
                remark = NO_SIDECAR
            yield Snapshot(body, now, Row(now.spec.node_name, now.status, remark))
            time.sleep(FRAME_SECONDS)
            if informer.synced.is_set():
                seen = informer.get(first.name)
                if seen is None or seen.uid != first.uid:
                    raise Problem(
                        f"Drainage {first.name} was deleted, which stops the drain; "
                        "see `kubectl get nodes` for whether the node is still cordoned"
                    )
                if seen.version != now.version:
                    body, now = seen.body, Drainage.parse(seen.body)
        yield Snapshot(body, now, Row(now.spec.node_name, now.status))
    finally:
        informer.stop()
