"""A Maintenance: a pool of nodes that is drained a few at a time."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from webhook.model import maintenance_names
from webhook.model.maintenance_status import MaintenanceStatus
from webhook.model.meta import Json, Resource, identity
from webhook.model.node import Node
from webhook.model.request import is_set, request_fields
from webhook.model.spec import Then as Then
from webhook.model.window import Window

MAX_NODES = 1000


class OnFailure(StrEnum):
    PAUSE = "Pause"
    CONTINUE = "Continue"


@dataclass(frozen=True, slots=True)
class MaintenanceSpec:
    node_names: tuple[str, ...]
    node_selector: str
    drain: Json  # as it goes into each Drainage
    max_unavailable: int
    topology_key: str
    window: Window | None
    then: Then
    recover_seconds: int
    soak_seconds: int
    on_failure: OnFailure

    @classmethod
    def parse(cls, obj: Json) -> Self:
        node_names = tuple(obj.get("nodeNames", ()))
        return cls(
            node_names,
            obj.get("nodeSelector", "").strip(),
            obj.get("drain", {}),
            parse_limit(obj.get("maxUnavailable", 1), len(node_names)),
            obj.get("topologyKey", "").strip(),
            Window.parse(obj["window"]) if "window" in obj else None,
            Then(obj.get("then", Then.AWAIT_RELEASE)),
            obj.get("recoverSeconds", 900),
            obj.get("soakSeconds", 0),
            OnFailure(obj.get("onFailure", OnFailure.PAUSE)),
        )


def parse_limit(given: int | str, nodes: int) -> int:
    """`maxUnavailable` as a number of nodes."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*(%?)\s*", str(given), re.ASCII)
    number, is_share = (int(match[1]), bool(match[2])) if match else (0, False)
    if number < 1 or (is_share and number > 100):
        raise ValueError("write a number from 1, or a percentage from 1% to 100%")
    return max(1, nodes * number // 100) if is_share else number


@dataclass(frozen=True, slots=True)
class Maintenance(Resource):
    created: float
    spec: MaintenanceSpec
    status: MaintenanceStatus
    requested_by: str
    cancelled_by: str
    cancel: bool  # also when it is deleted but someone's finalizer keeps it in view
    paused: bool
    resumes: int

    @classmethod
    def parse(cls, obj: Json) -> Self:
        meta = obj["metadata"]
        annotations = meta.get("annotations") or {}
        return cls(
            *identity(obj),
            **{k: v for k, v in request_fields(obj).items() if k not in ("uncordon", "restored")},
            spec=MaintenanceSpec.parse(obj["spec"]),
            status=MaintenanceStatus.parse(obj.get("status") or {}),
            paused=is_set(annotations, maintenance_names.PAUSED),
            resumes=int(annotations.get(maintenance_names.RESUMES, 0)),
        )

    def is_for(self, node: Node) -> bool:
        """A node that registered again under the same name is another node."""
        return node.created <= self.created
