"""A VolumeAttachment, and a PersistentVolumeClaim as far as a drain asks about it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from webhook.model.meta import Json, Resource, identity


@dataclass(frozen=True, slots=True)
class Attachment(Resource):
    node: str
    volume: str  # the PersistentVolume; empty for a disk that is written into a pod's spec

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec = obj["spec"]
        return cls(*identity(obj), spec["nodeName"], spec["source"].get("persistentVolumeName", ""))


class Claim(NamedTuple):
    volume: str = ""
    shared: bool = False  # it can be mounted on several nodes at once

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec = obj["spec"]
        shared = all(mode.endswith("Many") for mode in spec["accessModes"])
        return cls(spec.get("volumeName", ""), shared)
