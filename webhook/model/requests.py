"""What a pod asks of a node. Quantities stay as written: only a plan needs them as numbers."""

from typing import NamedTuple, Self

from webhook.model.meta import Json

Quantities = tuple[tuple[str, str], ...]  # by resource


class InitContainer(NamedTuple):
    requests: Quantities
    is_sidecar: bool  # it runs on beside those that follow


class Requests(NamedTuple):
    containers: tuple[Quantities, ...]
    init_containers: tuple[InitContainer, ...]
    whole_pod: Quantities
    overhead: Quantities
    # What the running containers hold. During a resize in place it may be more than the spec's.
    held: tuple[Quantities, ...]

    @classmethod
    def parse(cls, pod: Json) -> Self:
        spec, status = pod["spec"], pod.get("status", {})
        statuses = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
        return cls(
            tuple(map(_requests, spec.get("containers", ()))),
            tuple(
                InitContainer(_requests(each), is_sidecar(each))
                for each in spec.get("initContainers", ())
            ),
            _requests(spec),
            tuple(spec.get("overhead", {}).items()),
            tuple(_requests(each) for each in statuses if "running" in each.get("state", ())),
        )


def is_sidecar(init_container: Json) -> bool:
    return init_container.get("restartPolicy") == "Always"


def _requests(holder: Json) -> Quantities:
    return tuple(holder.get("resources", {}).get("requests", {}).items())
